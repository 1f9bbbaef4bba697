import { useEffect, useState } from 'react';
import type { Stream } from '#core/platform/process/output.ts';
import type { LogPage } from '#core/verify/run/logs.ts';
import { call } from '../../api/call.ts';

const PAGE_BYTES = 32 * 1024;
/** However long the log, only this much of it is in the page. */
const WINDOW_BYTES = 4 * PAGE_BYTES;
const POLL_MS = 200;

export interface Log {
  /** Adjoining stretches of the log, in order. Unset until the first has come. */
  pages?: LogPage[];
  error?: unknown;
  /** Whether the window stays at the end as the log grows. */
  following: boolean;
  follow: (following: boolean) => void;
  showStart: () => void;
  showMore: (direction: 'earlier' | 'later') => void;
}

/** A window on one stream of a request's log. `running` keeps it asking for more. */
export function useLog(id: string, stream: Stream, running: boolean): Log {
  const [pages, setPages] = useState<LogPage[]>();
  const [error, setError] = useState<unknown>();
  const [following, follow] = useState(true);
  const read = (offset?: number, length = PAGE_BYTES): Promise<LogPage> =>
    call('runs.logs', { id, stream, offset, length });

  useEffect(() => {
    if (!following) return undefined;
    let timer: number | undefined;
    let active = true;
    async function poll(offset?: number): Promise<void> {
      let page = await call('runs.logs', { id, stream, offset, length: PAGE_BYTES });
      // Output that comes faster than anyone could read it is skipped, not queued.
      if (page.size - page.nextOffset > PAGE_BYTES) page = await call('runs.logs', { id, stream, length: PAGE_BYTES });
      if (!active) return;
      setError(undefined);
      setPages((known) => withLatest(known, page));
      const isBehind = page.nextOffset < page.size && page.text !== '';
      if (running || isBehind) timer = window.setTimeout(() => void poll(page.nextOffset).catch(setError), POLL_MS);
    }
    poll().catch(setError);
    return () => {
      active = false;
      clearTimeout(timer);
    };
  }, [id, stream, running, following]);

  async function readBefore({ offset: end }: LogPage): Promise<LogPage> {
    // A read ends after a whole line, so a short one finds where a line begins.
    const start = end > PAGE_BYTES ? (await read(end - PAGE_BYTES, 2048)).nextOffset : 0;
    return read(start, end - start);
  }

  return {
    pages,
    error,
    following,
    follow,
    showStart() {
      follow(false);
      read(0).then((page) => setPages([page]), setError);
    },
    showMore(direction) {
      const edge = pages?.at(direction === 'earlier' ? 0 : -1);
      if (!pages || !edge) return;
      follow(false);
      const extended =
        direction === 'earlier'
          ? readBefore(edge).then((page) => fitting([page, ...pages]))
          : read(edge.nextOffset).then((page) => fitting([page, ...pages.toReversed()]).reverse());
      extended.then((next) => setPages((known) => (known === pages ? next : known)), setError);
    },
  };
}

function withLatest(known: LogPage[] | undefined, page: LogPage): LogPage[] {
  const last = known?.at(-1);
  if (!known || last?.nextOffset !== page.offset) return [page];
  if (page.nextOffset === page.offset && page.source === last.source) return known;
  // A trickle of output grows the last page, so that the pages stay few.
  const grows = page.nextOffset - last.offset <= PAGE_BYTES;
  const latest = grows ? { ...page, offset: last.offset, text: last.text + page.text } : page;
  return fitting([latest, ...known.toReversed().slice(Number(grows))]).reverse();
}

function fitting(pages: LogPage[]): LogPage[] {
  let room = WINDOW_BYTES;
  return pages.filter(({ offset, nextOffset }) => (room -= nextOffset - offset) >= 0);
}
