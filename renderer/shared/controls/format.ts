/** Each formatter shows this for a figure that is not known, which is never the same as zero. */
const UNKNOWN = '—';

type Figure = number | null | undefined;

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

export function formatDuration(ms: Figure): string {
  if (ms == null) return UNKNOWN;
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${Number((ms / 1000).toFixed(1))} s`;
  const seconds = Math.round(ms / 1000);
  const parts: [number, string][] = [
    [Math.floor(seconds / 86_400), 'd'],
    [Math.floor(seconds / 3600) % 24, 'h'],
    [Math.floor(seconds / 60) % 60, 'min'],
    [seconds % 60, 's'],
  ];
  const largest = parts.findIndex(([amount]) => amount > 0);
  return parts
    .slice(largest, largest + 2)
    .filter(([amount]) => amount > 0)
    .map((part) => part.join(' '))
    .join(' ');
}

export function formatBytes(bytes: Figure): string {
  if (bytes == null) return UNKNOWN;
  const units = ['B', 'kB', 'MB', 'GB', 'TB'];
  const power = Math.max(
    0,
    units.findLastIndex((_, index) => bytes >= 0.99995 * 1000 ** index),
  );
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${units[power]}`;
}

/** `12.3K`, without the word. */
export function formatTokens(tokens: Figure): string {
  return tokens == null ? UNKNOWN : compact.format(tokens);
}

export function formatCost(usd: Figure): string {
  if (usd == null) return UNKNOWN;
  if (usd > 0 && usd < 0.0001) return '<$0.0001';
  return usd.toLocaleString('en', { style: 'currency', currency: 'USD', maximumFractionDigits: usd < 1 ? 4 : 2 });
}

/** `1 state`, `1,200 states`. */
export function formatCount(count: number, singular: string, plural: string = `${singular}s`): string {
  return `${count.toLocaleString('en')} ${count === 1 ? singular : plural}`;
}

/** A time, as epoch milliseconds or ISO text, in the user's zone and locale. */
export function formatDateTime(time: number | string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
}

/** `5 min ago`, `in 2 h`. */
export function formatRelative(time: number | string, now: number): string {
  const ahead = new Date(time).getTime() - now;
  const minutes = Math.floor(Math.abs(ahead) / 60_000);
  if (minutes === 0) return ahead > 1000 ? 'in a moment' : 'just now';
  if (minutes >= 30 * 1440) return new Date(time).toLocaleDateString(undefined, { dateStyle: 'medium' });
  const span =
    minutes < 60
      ? `${minutes} min`
      : minutes < 1440
        ? `${Math.floor(minutes / 60)} h`
        : `${Math.floor(minutes / 1440)} d`;
  return ahead > 0 ? `in ${span}` : `${span} ago`;
}
