import { SignalboxError } from '#core/domain/basics/errors.ts';
import { jsonOrNothing, parseJson } from '#core/domain/basics/json.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import type { Answer } from '#core/domain/session/parks.ts';
import { earlierVersions } from '#core/domain/session/progress.ts';
import { rootOf } from '#core/domain/session/session.ts';
import { pace } from '#core/platform/pace.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { Journal, RequestRecord, ShownEntry, Spending } from './journal.ts';
import type { LargeText } from './large-texts.ts';

// What both databases make of their rows.

/** This many sessions or records hold the thread, and a lock, only briefly. */
const BATCH = 100;

export async function* batchesOf<T>(items: readonly T[]): AsyncGenerator<T[]> {
  for (let start = 0; start < items.length; start += BATCH) {
    if (start > 0) await pace();
    yield items.slice(start, start + BATCH);
  }
}

const REFUSALS = {
  changed: ['conflict', 'was changed by another process'],
  gone: ['conflict', 'was deleted, or its workspace was moved'],
  overtaken: ['conflict', 'was taken over by another process'],
  busy: ['session-busy', 'is running in another process'],
} as const;

export type Refusal = keyof typeof REFUSALS;

/** Why an append is refused. */
export function refusal(why: Refusal, id: string): SignalboxError {
  const [code, cause] = REFUSALS[why];
  return new SignalboxError(code, `Session ${id} ${cause}.`);
}

export function damagedChunk(place: string, id: number): SignalboxError {
  return new SignalboxError('storage', `${place} is damaged: chunk ${id} of a content cannot be read.`);
}

export function missingContent(place: string, hash: string): SignalboxError {
  return new SignalboxError('storage', `${place} has no content with the hash ${hash}.`);
}

/**
 * The name for a new session's folder, and the one for when another session has that in some letter case. An id is
 * anyone's text, and a disk may ignore case; no two sessions may ever share or nest a folder.
 */
export function foldersFor(id: string): [preferred: string, unique: string] {
  const plain = id
    .replaceAll(/^[._]|\.$|[^\w.~@+-]/g, '-')
    .replace(/^(con|prn|aux|nul|com\d|lpt\d)\b/i, '-')
    .slice(0, 100);
  const unique = `${plain}-${sha256(id).slice(0, 12)}`;
  return [plain === id ? plain : unique, unique];
}

export interface EntryRow {
  seq: number;
  at: number;
  events: string;
  large: string | null;
}

/** The entries from `after` to `last`, still clipped, each with where its long texts belong. */
export function* entriesIn(
  rows: readonly EntryRow[],
  { place, id, after, last }: { place: string; id: string; after: number; last: number },
): Generator<[entry: ShownEntry, large?: LargeText[]]> {
  for (let seq = after + 1; seq <= last; seq++) {
    const row = rows[seq - after - 1];
    const events = row?.seq === seq ? parseEvents(row.events) : undefined;
    if (!row || !events) {
      throw new SignalboxError(
        'storage',
        `${place} is damaged: step ${seq} of session ${id} cannot be read. The steps before it are intact, and can be forked.`,
      );
    }
    yield [{ seq, at: row.at, events }, row.large ? JSON.parse(row.large) : undefined];
  }
}

export function parseEvents(json: string): SessionEvent[] | undefined {
  return jsonOrNothing(json);
}

export interface RequestRow {
  id: string;
  session: string;
  title: string | null;
  park: string;
  answer: string | null;
  answered_at: number | null;
}

export function recordOf(row: RequestRow): RequestRecord {
  return {
    session: row.session,
    sessionTitle: row.title ?? undefined,
    park: parseJson(row.park),
    ...(row.answer !== null && {
      answer: parseJson<RequestRecord['answer']>(row.answer),
      answeredAt: row.answered_at ?? undefined,
    }),
  };
}

/** A day on which no call had a known price has no cost to show. */
export function spendingOf(row: Spending): Spending {
  return row.costUsd === 0 && row.unpriced > 0 ? { ...row, costUsd: undefined } : row;
}

/** What `sessionsBehind` gives, from all that were found. */
export async function withSummaries(
  journal: Pick<Journal, 'session'>,
  found: readonly { id: string; amount: number }[],
  limit: number,
): ReturnType<Journal['sessionsBehind']> {
  const shown = found.slice(0, limit).map(async ({ id, amount }) => {
    const stored = await journal.session(id);
    return stored ? { ...stored.summary, amount } : [];
  });
  return { count: found.length, sessions: (await Promise.all(shown)).flat() };
}

/** Of `chosen`, newest first, those whose sub-workflows no fork needs that stays. */
export function unneeded(chosen: readonly string[], borrowed: readonly { fork: string; child: string }[]): string[] {
  const links = Map.groupBy(borrowed, ({ child }) => rootOf(child));
  const going = new Set<string>();
  for (const id of chosen) if ((links.get(id) ?? []).every(({ fork }) => fork === id || going.has(fork))) going.add(id);
  return [...going];
}

/** A long deletion asks only the forks that are newer than its list. An entry is dated before it is committed, by at most this long. */
export const COMMIT_MS = 60_000;

/** The hashes of the content that a decision record keeps when its session is deleted. */
export function evidenceOf(answer: Answer): string[] {
  return [...(answer.evidence ?? []), ...earlierVersions(answer)].flatMap(({ hash }) => hash || []);
}
