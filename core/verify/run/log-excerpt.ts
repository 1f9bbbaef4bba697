import { setImmediate as breathe } from 'node:timers/promises';
import type { Stream } from '#core/platform/process/output.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { type LogPage, readLog } from './logs.ts';

export const MAX_LINES = 200;
const MAX_LINE_LENGTH = 2000;
const PAGE_BYTES = 512 * 1024;

/** The last `tail` lines, or with `start` or `end` a range of line numbers. `search` keeps the lines that hold it. */
export interface ExcerptQuery {
  tail?: number;
  start?: number;
  end?: number;
  search?: string;
  ignoreCase?: boolean;
}

export interface Excerpt {
  lines: { number: number; text: string }[];
  totalLines: number;
  /** How many bytes the log held when it was read. */
  size: number;
  /** How many lines the query matched, of which `lines` may be a part. */
  matched: number;
  /** `audit` is only the first 128 KiB, kept with the result. */
  source: LogPage['source'];
  live: boolean;
}

/** Reads a log of any size a page at a time, keeping only the lines asked for. */
export async function excerptOf(
  workspace: Workspace,
  requestId: string,
  stream: Stream,
  { tail = 50, start, end, search, ignoreCase }: ExcerptQuery,
): Promise<Excerpt> {
  const ranged = (start ?? end) !== undefined;
  let lines: Excerpt['lines'] = [];
  let totalLines = 0;
  let matched = 0;
  const pattern = search && new RegExp(RegExp.escape(search), ignoreCase ? 'iu' : '');
  const take = (text: string): void => {
    const number = ++totalLines;
    const at = pattern ? text.search(pattern) : 0;
    if (at === -1 || number < (start ?? 1) || number > (end ?? Infinity)) return;
    if (++matched > MAX_LINES && ranged) return;
    lines.push({ number, text: around(text.replace(/\r$/, ''), at) });
    if (lines.length > 2 * MAX_LINES) lines = lines.slice(-tail);
  };

  let page = readLog(workspace, requestId, { stream, offset: 0, length: PAGE_BYTES });
  // A live log is read only as far as it had got, or this might never end.
  const { size, source, live } = page;
  let unfinished = '';
  for (;;) {
    const texts = (unfinished + page.text).split('\n');
    // Of a line that spans pages, only the start and the page at hand are held.
    unfinished = texts.pop()?.slice(0, 2 * PAGE_BYTES) ?? '';
    texts.forEach(take);
    if (page.nextOffset >= size || page.nextOffset === page.offset) break;
    await breathe(undefined, { signal: workspace.closing });
    page = readLog(workspace, requestId, { stream, offset: page.nextOffset, length: PAGE_BYTES });
  }
  if (unfinished !== '') take(unfinished);
  return { lines: ranged ? lines : lines.slice(-tail), totalLines, size, matched, source, live };
}

function around(line: string, at: number): string {
  if (line.length <= MAX_LINE_LENGTH) return line;
  const from = Math.max(0, at - MAX_LINE_LENGTH / 2);
  return `${from > 0 ? '…' : ''}${line.slice(from, from + MAX_LINE_LENGTH)}…`;
}
