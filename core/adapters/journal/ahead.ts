import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { pace } from '#core/platform/pace.ts';
import { startWorker } from '#core/platform/workers.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { readBlob } from './blobs.ts';
import { type Connection, journalFileOf } from './connection.ts';
import type { Masking } from './mask.worker.ts';

// Content too large to hash, mask and store within a commit has that done beforehand, with the thread kept free.

/** A few milliseconds of work. Content up to this size needs nothing from this file. */
export const CHUNK_BYTES: number = 2 ** 20;
/** Content that no commit has named this long after it was stored was left by a refusal or a crash. */
export const UNCLAIMED_MS = 3_600_000;

async function* chunksOf(content: Uint8Array): AsyncGenerator<[start: number, chunk: Uint8Array]> {
  for (let start = 0; start < content.length; start += CHUNK_BYTES) {
    if (content.length > CHUNK_BYTES) await pace();
    yield [start, content.subarray(start, start + CHUNK_BYTES)];
  }
}

export async function hashAhead(content: Uint8Array): Promise<string> {
  const hash = createHash('sha256');
  for await (const [, chunk] of chunksOf(content)) hash.update(chunk);
  return hash.digest('hex');
}

/** The content without the workspace's secrets. It is masked whole, so that no chunk's edge can hide one. */
export async function maskAhead(workspace: Workspace, content: Uint8Array): Promise<Uint8Array> {
  const secrets = new Set(secretsOf(workspace).all.map(({ value }) => value));
  if (secrets.size === 0) return content;
  const copy = new Uint8Array(content.length);
  for await (const [start, chunk] of chunksOf(content)) copy.set(chunk, start);
  const workerData: Masking = { content: copy, secrets };
  const [masked] = await once(
    startWorker('adapters/journal/mask', { workerData, transferList: [copy.buffer] }),
    'message',
  );
  return masked ?? content;
}

/**
 * Stores content under `hash`, a chunk to a transaction, so that the commit that names it finds it there. That commit
 * must still be given the content: nothing holds it until then. `masked` is called only if it is not there yet.
 */
export async function storeAhead(
  workspace: Workspace,
  hash: string,
  masked: () => Uint8Array | Promise<Uint8Array>,
): Promise<void> {
  const write = <T>(work: (connection: Connection) => T): T => {
    workspace.closing.throwIfAborted();
    return journalFileOf(workspace).write((connection) => connection.transaction(() => work(connection)));
  };
  write(collectUnclaimed);
  if (write(({ sql }) => sql('SELECT 1 FROM blobs WHERE hash = unhex(?)').get(hash))) return;

  const content = await masked();
  // It gets its hash last, so that no one finds it half written.
  const draft = randomBytes(16);
  write(({ sql }) => sql("INSERT INTO blobs (hash, content, ahead_at) VALUES (?, x'', ?)").run(draft, Date.now()));
  for await (const [start, chunk] of chunksOf(content)) {
    write(({ sql }) => sql('INSERT INTO chunks SELECT id, ?, ? FROM blobs WHERE hash = ?').run(start, chunk, draft));
  }
  write(({ sql }) => {
    sql('UPDATE OR IGNORE blobs SET hash = unhex(?) WHERE hash = ?').run(hash, draft);
    // Still a draft if someone else stored the same content meanwhile.
    sql('DELETE FROM blobs WHERE hash = ?').run(draft);
  });
}

/** `readBlob` for content that may be large. */
export async function loadBlob(workspace: Workspace, hash: string): Promise<Buffer> {
  const bytes = journalFileOf(workspace).read(({ sql }) =>
    sql<number | null>('SELECT sum(length(chunks.content)) FROM blobs JOIN chunks ON blob = id WHERE hash = unhex(?)')
      .pluck()
      .get(hash),
  );
  if (!bytes) return readBlob(workspace, hash);
  const content = Buffer.alloc(bytes);
  for await (const [offset, chunk] of chunksOf(content)) {
    workspace.closing.throwIfAborted();
    chunk.set(readBlob(workspace, hash, { offset, length: chunk.length }));
  }
  return content;
}

function collectUnclaimed({ sql }: Connection): void {
  const before = Date.now() - UNCLAIMED_MS;
  sql('DELETE FROM blobs WHERE ahead_at < ? AND id NOT IN (SELECT blob FROM holdings)').run(before);
  sql('UPDATE blobs SET ahead_at = NULL WHERE ahead_at < ?').run(before);
}
