import { randomBytes } from 'node:crypto';
import { chunksOf, UNCLAIMED_MS } from '#core/platform/large-content.ts';
import type { Database } from '#core/platform/storage/database.ts';
import type { WorkspaceDatabase } from '#core/workspace/sessions-folder.ts';
import { missingContent } from '../rows.ts';

/** The holder of what decision records need. */
export const DECISION_RECORDS = 0;

export function storeBlob(db: Database, holder: number, hash: string, content: Uint8Array): void {
  const id =
    idOf(db, hash) ??
    db.sql('INSERT INTO blobs (hash, content) VALUES (unhex(?), ?)').run(hash, content).lastInsertRowid;
  db.sql('INSERT OR IGNORE INTO holdings VALUES (?, ?)').run(holder, id);
}

function idOf(db: Database, hash: string): number | undefined {
  return db.sql<number>('SELECT id FROM blobs WHERE hash = unhex(?)').pluck().get(hash);
}

export function holdBlob(db: Database, holder: number, hash: string): void {
  db.sql('INSERT OR IGNORE INTO holdings SELECT ?, id FROM blobs WHERE hash = unhex(?)').run(holder, hash);
}

/** Stores large content a chunk to a transaction, so that the append that names it finds it there, and stays short. */
export async function storeInChunks(file: WorkspaceDatabase, hash: string, content: Uint8Array): Promise<void> {
  file.write(collectUnclaimed);
  if (file.read((db) => idOf(db, hash)) !== undefined) return;

  // It gets its hash last, so that no one finds it half written.
  const draft = randomBytes(16);
  file.write((db) => db.sql("INSERT INTO blobs (hash, content, ahead_at) VALUES (?, x'', ?)").run(draft, Date.now()));
  for await (const [start, chunk] of chunksOf(content)) {
    file.write((db) => db.sql('INSERT INTO chunks SELECT id, ?, ? FROM blobs WHERE hash = ?').run(start, chunk, draft));
  }
  file.write((db) => {
    db.sql('UPDATE OR IGNORE blobs SET hash = unhex(?) WHERE hash = ?').run(hash, draft);
    // Still a draft if someone else stored the same content meanwhile.
    db.sql('DELETE FROM blobs WHERE hash = ?').run(draft);
  });
}

function collectUnclaimed(db: Database): void {
  const before = Date.now() - UNCLAIMED_MS;
  db.sql('DELETE FROM blobs WHERE ahead_at < ? AND id NOT IN (SELECT blob FROM holdings)').run(before);
  db.sql('UPDATE blobs SET ahead_at = NULL WHERE ahead_at < ?').run(before);
}

export function readBlob(db: Database, hash: string, { offset = 0, length = 2 ** 30 } = {}): Buffer {
  // One statement, so that a deletion in another process cannot come between the blob and its chunks.
  const pieces = db
    .sql<Buffer>(
      `SELECT coalesce(
         substr(chunks.content, max(@offset, start) - start + 1, @end - max(@offset, start)),
         substr(blobs.content, @offset + 1, @end - @offset), x'')
       FROM blobs LEFT JOIN chunks ON blob = id AND start < @end AND start + length(chunks.content) > @offset
       WHERE hash = unhex(@hash) ORDER BY start`,
    )
    .pluck()
    .all({ hash, offset, end: offset + length });
  const [first] = pieces;
  if (!first) throw missingContent(db.path, hash);
  return pieces.length === 1 ? first : Buffer.concat(pieces);
}

/** All of a blob, with other work going on between its chunks. */
export async function readInChunks(file: WorkspaceDatabase, hash: string): Promise<Buffer> {
  const query = 'SELECT sum(length(chunks.content)) FROM blobs JOIN chunks ON blob = id WHERE hash = unhex(?)';
  const bytes = file.read((db) => db.sql<number | null>(query).pluck().get(hash));
  if (!bytes) return file.read((db) => readBlob(db, hash));
  const content = Buffer.alloc(bytes);
  for await (const [offset, chunk] of chunksOf(content)) {
    chunk.set(file.read((db) => readBlob(db, hash, { offset, length: chunk.length })));
  }
  return content;
}

export function heldBy(db: Database, ids: readonly string[]): string[] {
  const query = `SELECT DISTINCT lower(hex(hash)) FROM sessions JOIN holdings ON session = key JOIN blobs ON blobs.id = blob
    WHERE sessions.id IN (SELECT value FROM json_each(?))`;
  return db.sql<string>(query).pluck().all(JSON.stringify(ids));
}
