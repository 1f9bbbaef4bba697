import { codeOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import { rootOf } from '#core/domain/session/session.ts';
import type { Statements } from '#core/platform/storage/sql.ts';
import { type AppendOptions, type Commit, unknownSession } from '../journal.ts';
import { extractLargeTexts } from '../large-texts.ts';
import { evidenceOf, foldersFor, type Refusal, refusal } from '../rows.ts';
import { namesOfSession, tokensSaidIn } from '../search.ts';
import { dayAt } from './figures.ts';
import { bytesOf, plain } from './values.ts';

/** An entry's words must fit in a megabyte to be indexed. */
const MAX_SAID_CHARS = 250_000;

const APPEND = 'SELECT new_epoch AS epoch, decided FROM append($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)';

/** Most appends, for half the server's work. It changes nothing unless all is as expected, and `APPEND` then says why. */
const STEP = `WITH session AS (
    UPDATE sessions SET seq = $2, updated_at = $3, names = $4, summary = $5, is_by_hand = $6, is_stopped = $7, owner = $13,
      own_cost = own_cost + $15
    WHERE id = $1 AND seq = $2 - 1 AND epoch = $12 AND rested_at IS NULL RETURNING key, workflow
  ) INSERT INTO entries (session, seq, at, events, said, children) SELECT key, $2, $8, $9, $10, $11 FROM session
    RETURNING (SELECT add_to_ledger($14, workflow, 0, $15, $16) FROM session WHERE $15 <> 0 OR $16::integer > 0)`;

export interface Appended {
  epoch: number;
  /** The request that was answered, which has yet to join the chain. */
  decided: string | null;
}

export interface PreparedAppend {
  /** All that it names, by hash. */
  contents: Map<string, Uint8Array>;
  /** The one statement. It takes `sent` along, and the database must have the rest. */
  run(on: Statements, sent: ReadonlyMap<string, Uint8Array>): Promise<Appended>;
}

/** Does the work that needs no database, so that no lock waits for it. */
export function prepareAppend(
  commits: readonly Commit[],
  lease: AppendOptions['lease'],
  owner: string,
): PreparedAppend {
  const { sessionId, updatedAt } = commits[0]!.summary;
  const contents = new Map<string, Uint8Array>();
  const rows = commits.map((commit) => rowOf(commit, contents));
  const evidence = commits.flatMap(({ inbox }) => (inbox?.decided ? evidenceOf(inbox.decided) : []));
  const charge = [
    dayAt(updatedAt),
    commits.reduce((sum, { charge }) => sum + (charge?.costUsd ?? 0), 0),
    commits.reduce((sum, { charge }) => sum + (charge?.unpriced ?? 0), 0),
  ];
  const epoch = typeof lease === 'number' ? lease : null;
  const step = epoch !== null && rows.length === 1 ? stepIn(rows[0]!) : undefined;
  return {
    contents,
    async run(on, sent) {
      if (step && (await on.run(STEP, [...step, epoch, owner, ...charge])) > 0) return { epoch: epoch!, decided: null };
      const values = [plain(rootOf(sessionId)), epoch, lease === 'seize', owner, JSON.stringify(rows)];
      const named = [
        evidence.length > 0 ? evidence.map(bytesOf) : null,
        [...sent.keys()].map(bytesOf),
        [...sent.values()],
      ];
      return (await on.first<Appended>(APPEND, [...values, ...charge, ...named]))!;
    },
  };
}

/** The first values of `STEP`, for a commit that only adds an entry to a session which goes on running. */
function stepIn(row: CommitRow): unknown[] | undefined {
  const [entry, second] = row.entries;
  if (
    !entry ||
    second ||
    row.status !== 'running' ||
    row.inbox ||
    row.blobs ||
    row.folders ||
    row.id !== rootOf(row.id)
  )
    return undefined;
  const { id, updated_at: at, names, summary, is_by_hand: isByHand, is_stopped: isStopped } = row;
  return [id, entry.seq, at, names, summary, isByHand, isStopped, entry.at, entry.events, entry.said, entry.children];
}

type Refused = { message: Refusal | 'unknown' | 'collected'; detail: string };

const refusedBy = (error: unknown): Refused | undefined => (codeOf(error) === 'SB001' ? (error as Refused) : undefined);

/** Whether content that an append counted on was deleted first. It then has to be sent again. */
export function wasCollected(error: unknown): boolean {
  return refusedBy(error)?.message === 'collected';
}

/** Turns what `refuse` raised into the journal's own error. */
export function explainRefusal(error: unknown): unknown {
  const { message: why, detail: id = '' } = refusedBy(error) ?? {};
  if (!why) return error;
  if (why === 'collected')
    return new SignalboxError('storage', 'Content was deleted again and again while it was being stored.');
  return why === 'unknown' ? unknownSession(id) : refusal(why, id);
}

type CommitRow = ReturnType<typeof rowOf>;

/** A `journal_commit`. The content that it names is added to `contents`. */
function rowOf(commit: Commit, contents: Map<string, Uint8Array>) {
  const { summary, charge, tallies, copyOf, inbox } = commit;
  const blobs = new Map(commit.blobs);
  const entries = commit.entries.map(({ seq, at, events }) => {
    const { json, large } = extractLargeTexts(JSON.stringify(events), blobs);
    return { seq, at, events: json, large: large && JSON.stringify(large), ...columnsOfEntry(events) };
  });
  for (const [hash, content] of blobs) contents.set(hash, content);
  const before = entries[0]!.seq - 1;
  return {
    ...columnsOfSession(summary),
    before,
    seq: before + entries.length,
    cost: charge?.costUsd,
    folders: before === 0 || copyOf !== undefined ? foldersFor(summary.sessionId) : undefined,
    copy_of: copyOf && plain(copyOf),
    entries,
    tally: tallies && {
      started_at: summary.createdAt,
      version: summary.specHash ?? '',
      states: JSON.stringify(tallies),
    },
    blobs: blobs.size > 0 ? [...blobs.keys()].map((hash) => `\\x${hash}`) : undefined,
    inbox: inbox && inboxOf(summary, inbox),
  };
}

type SessionColumns = Record<'id' | 'workflow' | 'status' | 'names' | 'summary', string> &
  Record<`is_${'case' | 'fork' | 'by_hand' | 'stopped'}`, boolean> & { updated_at: number };

/** The columns that follow from a summary. */
export function columnsOfSession(summary: Summary): SessionColumns {
  const { sessionId, status, origin, forkedFrom } = summary;
  const isRoot = sessionId === rootOf(sessionId);
  return {
    id: plain(sessionId),
    workflow: plain(summary.workflow),
    status,
    updated_at: summary.updatedAt,
    is_case: origin === 'case',
    is_fork: forkedFrom !== undefined,
    is_by_hand: isRoot && origin === 'app' && forkedFrom === undefined && summary.workflowState !== '',
    is_stopped: summary.stop !== undefined && (status === 'failed' || (status === 'running' && isRoot)),
    names: plain(namesOfSession(summary)),
    summary: JSON.stringify(summary),
  };
}

/** The columns that follow from an entry's events. */
export function columnsOfEntry(events: readonly SessionEvent[]): { said?: string; children?: string[] } {
  const said = tokensSaidIn(events).slice(0, MAX_SAID_CHARS).match(/[^ ]+/g);
  const children = events.flatMap((event) => (event.type === 'child.started' ? plain(event.child) : []));
  return { said: said ? plain(said.join(' ')) : undefined, children: children.length > 0 ? children : undefined };
}

function inboxOf(
  { about, title = about }: Summary,
  { decided, opened, others = [] }: NonNullable<Commit['inbox']>,
): object {
  return {
    title: JSON.stringify(title?.toWellFormed()),
    answer: JSON.stringify(decided),
    others: others.map(({ id }) => plain(id)),
    open: (opened ? [opened, ...others] : others).map((park) => ({
      id: plain(park.id),
      workflow: plain(park.workflow ?? ''),
      park: JSON.stringify(park),
    })),
  };
}
