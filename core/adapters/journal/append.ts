import { channel } from 'node:diagnostics_channel';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Entry, SessionEvent } from '#core/domain/session/events.ts';
import { apply } from '#core/domain/session/fold.ts';
import { summaryOf } from '#core/domain/session/outcome.ts';
import { rootOf, type Session } from '#core/domain/session/session.ts';
import { Emitter } from '#core/platform/events.ts';
import { maskedBytes } from '#core/platform/masks.ts';
import { service } from '#core/platform/scope.ts';
import { synced } from '#core/platform/storage/database.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { Blobs, extractLargeTexts, storeBlob } from './blobs.ts';
import { type Connection, journalFileOf } from './connection.ts';
import { updateRequests } from './requests.ts';

export interface Commit {
  session: Session;
  events: SessionEvent[];
  /** Content that the events name by hash. */
  blobs?: Blobs;
  /** For an entry that is copied or imported: when it first happened. */
  at?: number;
}

export interface AppendOptions {
  /** Wait for the disk. Needed for a decision, and before an outside effect. */
  sync?: boolean;
  /** Write even though a live process holds the lease, which that process then loses. */
  seize?: boolean;
}

/** Told just before and just after each commit. The crash tests kill the process at these points. */
const commitPoints = channel('signalbox:commit');

/** Every entry that this process appends, once it is committed. */
export const appendsOf = service((_workspace: Workspace) => new Emitter<{ session: Session; entry: Entry }>());

/**
 * Appends an entry to each session in one transaction, and applies it. An append that leaves a root running takes
 * its lease; one that leaves it parked or finished gives the lease up.
 *
 * Throws `conflict` if the journal has moved on since the session was read, and `session-busy` if another live
 * process holds the lease. After any throw, read the sessions again: they may be ahead of the journal.
 */
export function append(workspace: Workspace, commits: Commit[], { sync, seize }: AppendOptions = {}): void {
  const redact = redactorOf(workspace);
  commitPoints.publish({ phase: 'before', commits });
  const entries = journalFileOf(workspace).write((connection) => {
    const write = (): { session: Session; entry: Entry }[] =>
      connection.transaction(() =>
        commits.map((commit) => ({ session: commit.session, entry: appendOne(connection, commit, redact, seize) })),
      );
    return sync ? synced(connection.db, write) : write();
  });
  commitPoints.publish({ phase: 'after', commits });
  for (const appended of entries) appendsOf(workspace).emit(appended);
}

type Redact = (text: string) => string;

function appendOne(connection: Connection, commit: Commit, redact: Redact, seize = false): Entry {
  const { session, blobs = new Blobs() } = commit;
  const key = checkLease(connection, session, seize);

  // The session goes on from what was stored, so a secret that the journal masks never reaches a model either.
  const written = JSON.stringify(commit.events);
  const masked = redact(written);
  const events: SessionEvent[] = masked === written ? commit.events : JSON.parse(masked);
  const entry: Entry = { seq: session.seq + 1, at: commit.at ?? Date.now(), events };

  const { json, large } = extractLargeTexts(masked, blobs);
  for (const [hash, content] of blobs) storeBlob(connection, key, hash, () => maskedBytes(content, redact));
  connection
    .sql('INSERT INTO entries VALUES (?, ?, ?, ?, ?)')
    .run(key, entry.seq, entry.at, json, large && JSON.stringify(large));

  const parkBefore = session.park;
  apply(session, entry);
  const summary = summaryOf(session);
  const owner = session.status === 'running' && !session.parent ? connection.owner.claim() : null;
  connection
    .sql(
      'UPDATE sessions SET workflow = ?, status = ?, seq = ?, owner = ?, updated_at = ?, own_cost = ?, summary = ? WHERE key = ?',
    )
    .run(
      session.workflow,
      session.status,
      entry.seq,
      owner,
      entry.at,
      session.usage.costUsd,
      JSON.stringify(summary),
      key,
    );
  if (parkBefore !== session.park) updateRequests(connection, session, entry, parkBefore);
  return entry;
}

/** Gives the session's row key, making the row for a new session. */
function checkLease(connection: Connection, session: Session, seize: boolean): number {
  const select = connection.sql<{ key: number; seq: number; owner: string | null }>(
    'SELECT key, seq, owner FROM sessions WHERE id = ?',
  );
  const row = select.get(session.id);
  if ((row?.seq ?? 0) !== session.seq) {
    const cause = row ? 'was changed by another process' : 'was deleted, or its workspace was moved';
    throw new SignalboxError('conflict', `Session ${session.id} ${cause}.`);
  }
  const root = rootOf(session.id);
  const owner = (root === session.id ? row : select.get(root))?.owner;
  if (owner && owner !== connection.owner.id && !seize && connection.owner.isAlive(owner)) {
    throw new SignalboxError('session-busy', `Session ${root} is running in another process.`);
  }
  return row?.key ?? insertSession(connection, session.id);
}

export function insertSession(connection: Connection, id: string): number {
  // An id is anyone's text, and a disk may ignore case; no two sessions may ever share or nest a folder.
  const plain = id
    .replaceAll(/^[._]|\.$|[^\w.~@+-]/g, '-')
    .replace(/^(con|prn|aux|nul|com\d|lpt\d)\b/i, '-')
    .slice(0, 100);
  const usable = plain === id && !connection.sql('SELECT 1 FROM sessions WHERE folder = ?').get(plain);
  const folder = usable ? plain : `${plain}-${sha256(id).slice(0, 12)}`;
  const { lastInsertRowid } = connection
    .sql('INSERT INTO sessions (id, root, folder) VALUES (?, ?, ?)')
    .run(id, rootOf(id), folder);
  return Number(lastInsertRowid);
}

/** Gives up the lease on a session that is still running, which leaves it for any process to resume. */
export function releaseLease(workspace: Workspace, root: string): void {
  journalFileOf(workspace).read((connection) =>
    connection.sql('UPDATE sessions SET owner = NULL WHERE id = ? AND owner = ?').run(root, connection.owner.id),
  );
}
