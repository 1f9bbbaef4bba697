import { type ReactNode, useSyncExternalStore } from 'react';
import { formatDateTime, formatRelative } from './format.ts';

function everyHalfMinute(listener: () => void): () => void {
  const timer = setInterval(listener, 30_000);
  return () => clearInterval(timer);
}

/** "5 min ago", kept current, with the exact time on hover. `time` is epoch milliseconds or ISO text. */
export function RelativeTime({ time }: { time: number | string }): ReactNode {
  const text = useSyncExternalStore(everyHalfMinute, () => formatRelative(time, Date.now()));
  return (
    <time dateTime={new Date(time).toJSON()} title={formatDateTime(time)}>
      {text}
    </time>
  );
}
