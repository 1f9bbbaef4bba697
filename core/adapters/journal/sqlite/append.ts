import type { Summary } from '#core/domain/session/outcome.ts';
import { rootOf } from '#core/domain/session/session.ts';
import type { Database } from '#core/platform/storage/database.ts';
import { type AppendOptions, type Charge, type Commit, unknownSession } from '../journal.ts';
import { extractLargeTexts } from '../large-texts.ts';
import { foldersFor, refusal } from '../rows.ts';
import { namesOfSession } from '../search.ts';
import { storeBlob } from './blobs.ts';
import { addToLedger } from './ledger.ts';
import { updateRequests } from './requests.ts';
import { indexSpeech } from './search.ts';
import { readEntries } from './sessions.ts';
import { storeTallies } from './tallies.ts';

interface Head {
  key: number;
  seq: number;
  owner: string | null;
  epoch: number;
}

/** Call it inside a transaction. */
export function append(db: Database, commits: readonly Commit[], lease: AppendOptions['lease']): number {
  const root = rootOf(commits[0]?.summary.sessionId ?? '');
  const rootHead = headOf(db, root);
  const { owner, epoch: current = 0 } = rootHead ?? {};
  for (const [index, commit] of commits.entries()) {
    const id = commit.summary.sessionId;
    appendOne(db, commit, index === 0 && id === root ? rootHead : headOf(db, id));
  }
  if (typeof lease === 'number' && lease !== current) throw refusal('overtaken', root);
  if (lease === 'take' && owner && db.owner.isAlive(owner) && owner !== db.owner.id) throw refusal('busy', root);
  if (typeof lease === 'number') return lease;
  db.sql('UPDATE sessions SET epoch = ? WHERE id = ?').run(current + 1, root);
  return current + 1;
}

function headOf(db: Database, id: string): Head | undefined {
  return db.sql<Head>('SELECT key, seq, owner, epoch FROM sessions WHERE id = ?').get(id);
}

function appendOne(db: Database, commit: Commit, head: Head | undefined): void {
  const { summary, entries, copyOf } = commit;
  const { sessionId: id, workflow, status, updatedAt } = summary;
  const before = (entries[0]?.seq ?? 0) - 1;
  if (head ? head.seq !== before : before > 0 && copyOf === undefined) throw refusal(head ? 'changed' : 'gone', id);
  const key = head?.key ?? insertSession(db, id);
  if (copyOf !== undefined) copyEntries(db, copyOf, key, before);

  const blobs = new Map(commit.blobs);
  for (const { seq, at, events } of entries) {
    const { json, large } = extractLargeTexts(JSON.stringify(events), blobs);
    db.sql('INSERT INTO entries VALUES (?, ?, ?, ?, ?)').run(key, seq, at, json, large && JSON.stringify(large));
  }
  indexSpeech(db, key, entries);
  for (const [hash, content] of blobs) storeBlob(db, key, hash, content);

  const owner = status === 'running' && id === rootOf(id) ? db.owner.claim() : null;
  db.sql(
    'UPDATE sessions SET workflow = ?, status = ?, seq = ?, owner = ?, updated_at = ?, own_cost = coalesce(own_cost, 0) + ?, summary = ?, names = ? WHERE key = ?',
  ).run(
    workflow,
    status,
    before + entries.length,
    owner,
    updatedAt,
    commit.charge?.costUsd ?? 0,
    JSON.stringify(summary),
    namesOfSession(summary),
    key,
  );
  if (commit.charge) account(db, summary, commit.charge, !head && id === rootOf(id));
  if (commit.tallies) storeTallies(db, key, summary, commit.tallies);
  if (commit.inbox) updateRequests(db, summary, commit.inbox);
}

function account(db: Database, { sessionId, updatedAt }: Summary, charge: Charge, isNewRoot: boolean): void {
  if (!isNewRoot && charge.costUsd === 0 && charge.unpriced === 0) return;
  const workflow = db.sql<string>('SELECT workflow FROM sessions WHERE id = ?').pluck().get(rootOf(sessionId));
  addToLedger(db, workflow ?? '', updatedAt, charge, Number(isNewRoot));
}

function insertSession(db: Database, id: string): number {
  const [preferred, unique] = foldersFor(id);
  const folder = db.sql('SELECT 1 FROM sessions WHERE folder = ?').get(preferred) ? unique : preferred;
  const insert = db.sql('INSERT INTO sessions (id, root, folder) VALUES (?, ?, ?)');
  return Number(insert.run(id, rootOf(id), folder).lastInsertRowid);
}

function copyEntries(db: Database, from: string, key: number, upTo: number): void {
  const source = headOf(db, from)?.key;
  const copy = db.sql(
    'INSERT INTO entries SELECT ?, seq, at, events, large FROM entries WHERE session = ? AND seq <= ?',
  );
  // It may have been deleted since the caller read it.
  if (copy.run(key, source, upTo).changes !== upTo) throw unknownSession(from);
  db.sql('INSERT INTO holdings SELECT ?, blob FROM holdings WHERE session = ?').run(key, source);
  indexSpeech(db, key, readEntries(db, from, { upTo }));
}

export function release(db: Database, root: string, epoch: number): void {
  db.sql('UPDATE sessions SET owner = NULL, epoch = epoch + 1 WHERE id = ? AND epoch = ?').run(root, epoch);
}
