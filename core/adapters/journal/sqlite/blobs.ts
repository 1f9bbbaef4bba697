import { randomBytes } from 'node:crypto';
import { parseJson } from '#core/domain/basics/json.ts';
import { UNCLAIMED_MS } from '#core/platform/large-content.ts';
import { pace } from '#core/platform/pace.ts';
import type { Database } from '#core/platform/storage/database.ts';
import type { WorkspaceDatabase } from '#core/workspace/sessions-folder.ts';
import { type Chunk, isKeptWhole, packed, type Segment, segmentsOf, unpacked } from '../chunks.ts';
import { damagedChunk, missingContent } from '../rows.ts';

/** The holder of what decision records need. */
export const DECISION_RECORDS = 0;

export function storeBlob(db: Database, holder: number, hash: string, content: Uint8Array): void {
  db.sql('INSERT OR IGNORE INTO holdings VALUES (?, ?)').run(holder, idOf(db, hash) ?? insertBlob(db, hash, content));
}

function insertBlob(db: Database, hash: string, content: Uint8Array): number | bigint {
  const insert = db.sql('INSERT INTO blobs (hash, content) VALUES (unhex(?), ?)');
  if (isKeptWhole(content)) return insert.run(hash, content).lastInsertRowid;
  const id = insert.run(hash, Buffer.of()).lastInsertRowid;
  for (const segment of segmentsOf(content)) insertSegment(db, id, segment);
  return id;
}

function insertSegment(db: Database, blob: number | bigint | undefined, { start, bytes, chunks }: Segment): void {
  const ids = JSON.stringify(chunks.map((chunk) => useChunk(db, chunk)));
  db.sql('INSERT INTO segments VALUES (?, ?, ?, ?)').run(blob, start, bytes, ids);
}

function useChunk(db: Database, { hash, content }: Chunk): number {
  const known = db.sql<number>('UPDATE chunks SET uses = uses + 1 WHERE hash = ? RETURNING id').pluck().get(hash);
  const insert = db.sql('INSERT INTO chunks (hash, uses, bytes, content) VALUES (?, 1, ?, ?)');
  return known ?? Number(insert.run(hash, content.length, packed(content)).lastInsertRowid);
}

function idOf(db: Database, hash: string): number | undefined {
  return db.sql<number>('SELECT id FROM blobs WHERE hash = unhex(?)').pluck().get(hash);
}

export function holdBlob(db: Database, holder: number, hash: string): void {
  db.sql('INSERT OR IGNORE INTO holdings SELECT ?, id FROM blobs WHERE hash = unhex(?)').run(holder, hash);
}

/** Stores large content a segment to a transaction, so that the append that names it finds it there, and stays short. */
export async function storeAhead(file: WorkspaceDatabase, hash: string, content: Uint8Array): Promise<void> {
  file.write(collectUnclaimed);
  if (file.read((db) => idOf(db, hash)) !== undefined) return;

  // It gets its hash last, so that no one finds it half written.
  const draft = randomBytes(16);
  file.write((db) => db.sql("INSERT INTO blobs (hash, content, ahead_at) VALUES (?, x'', ?)").run(draft, Date.now()));
  for (const segment of segmentsOf(content)) {
    file.write((db) => insertSegment(db, idOf(db, draft.toString('hex')), segment));
    await pace();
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

type StoredSegment = Omit<Segment, 'chunks'> & { chunks: string };

function segmentsIn(db: Database, hash: string, offset = 0, end = Number.MAX_SAFE_INTEGER): StoredSegment[] {
  const query = `SELECT start, bytes, chunks FROM blobs JOIN segments ON blob = id
    WHERE hash = unhex(?) AND start < ? AND start + bytes > ? ORDER BY start`;
  return db.sql<StoredSegment>(query).all(hash, end, offset);
}

/** `known` has the chunks that were read before, by id, for a caller that reads many versions in one snapshot. */
export function readBlob(
  db: Database,
  hash: string,
  { offset = 0, length = 2 ** 30, known = new Map<number, Uint8Array>() } = {},
): Buffer {
  const end = offset + length;
  // At one moment, so that a deletion in another process cannot come between the blob and its chunks.
  return db.snapshot(() => {
    const whole = db.sql<Buffer>('SELECT content FROM blobs WHERE hash = unhex(?)').pluck().get(hash);
    if (!whole) throw missingContent(db.path, hash);
    if (whole.length > 0) return whole.subarray(offset, end);
    const pieces: Uint8Array[] = [];
    for (const { start, chunks } of segmentsIn(db, hash, offset, end)) {
      let at = start;
      for (const id of parseJson<number[]>(chunks)) {
        if (at >= end) break;
        const chunk = known.get(id) ?? readChunk(db, id);
        known.set(id, chunk);
        pieces.push(chunk.subarray(Math.max(0, offset - at), end - at));
        at += chunk.length;
      }
    }
    return Buffer.concat(pieces);
  });
}

function readChunk(db: Database, id: number): Uint8Array {
  const row = db.sql<{ bytes: number; content: Buffer }>('SELECT bytes, content FROM chunks WHERE id = ?').get(id);
  const chunk = row && unpacked(row.content, row.bytes);
  if (!chunk) throw damagedChunk(db.path, id);
  return chunk;
}

/** All of a blob, with other work going on between its segments. */
export async function readPaced(file: WorkspaceDatabase, hash: string): Promise<Buffer> {
  const segments = file.read((db) => segmentsIn(db, hash));
  if (segments.length <= 1) return file.read((db) => readBlob(db, hash));
  const content = Buffer.alloc(segments.reduce((sum, { bytes }) => sum + bytes, 0));
  for (const { start, bytes } of segments) {
    await pace();
    file.read((db) => readBlob(db, hash, { offset: start, length: bytes })).copy(content, start);
  }
  return content;
}

export function heldBy(db: Database, ids: readonly string[]): string[] {
  const query = `SELECT DISTINCT lower(hex(hash)) FROM sessions JOIN holdings ON session = key JOIN blobs ON blobs.id = blob
    WHERE sessions.id IN (SELECT value FROM json_each(?))`;
  return db.sql<string>(query).pluck().all(JSON.stringify(ids));
}
