export { formatBytes, formatCost, formatDuration, formatShare, formatTokens } from '#core/domain/basics/figures.ts';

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
