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

/** `67%`. Only all is 100%, and only none is 0%. */
export function formatShare(part: number, whole: number): string {
  if (whole === 0) return UNKNOWN;
  const percent = Math.round((100 * part) / whole);
  return `${part > 0 && part < whole ? Math.min(99, Math.max(1, percent)) : percent}%`;
}
