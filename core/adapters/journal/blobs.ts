import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { type Connection, journalFileOf } from './connection.ts';

export type Content = string | Uint8Array;

/** Content waiting to be stored with the next entry, by hash. */
export class Blobs extends Map<string, Content> {
  add(content: Content, hash: string = sha256(content)): string {
    this.set(hash, content);
    return hash;
  }
}

/** The holder of what decision records need. */
export const DECISION_RECORDS = 0;

export function storeBlob(connection: Connection, holder: number, hash: string, content: () => Uint8Array): void {
  const known = connection.sql<{ id: number }>('SELECT id FROM blobs WHERE hash = unhex(?)').get(hash);
  const id =
    known?.id ??
    connection.sql('INSERT INTO blobs (hash, content) VALUES (unhex(?), ?)').run(hash, content()).lastInsertRowid;
  connection.sql('INSERT OR IGNORE INTO holdings VALUES (?, ?)').run(holder, id);
}

export function holdBlob(connection: Connection, holder: number, hash: string): void {
  connection.sql('INSERT OR IGNORE INTO holdings SELECT ?, id FROM blobs WHERE hash = unhex(?)').run(holder, hash);
}

/** The content with this hash, or a part of it. */
export function readBlob(workspace: Workspace, hash: string, part?: { offset: number; length: number }): Buffer {
  const file = journalFileOf(workspace);
  const { offset = 0, length = 2 ** 30 } = part ?? {};
  // One statement, so that a deletion in another process cannot come between the blob and its chunks.
  const pieces = file.read(({ sql }) =>
    sql<Buffer>(
      `SELECT coalesce(
         substr(chunks.content, max(@offset, start) - start + 1, @end - max(@offset, start)),
         substr(blobs.content, @offset + 1, @end - @offset), x'')
       FROM blobs LEFT JOIN chunks ON blob = id AND start < @end AND start + length(chunks.content) > @offset
       WHERE hash = unhex(@hash) ORDER BY start`,
    )
      .pluck()
      .all({ hash, offset, end: offset + length }),
  );
  const [first] = pieces;
  if (!first) throw new SignalboxError('storage', `${file.path} has no content with the hash ${hash}.`);
  return pieces.length === 1 ? first : Buffer.concat(pieces);
}

const LARGE_CHARS = 4096;
const PREVIEW_CHARS = 400;

/** The keys that lead to a long text in an entry's events, then the text's hash. */
export type LargeText = [path: string[], hash: string];

/** Moves long texts into `blobs`, leaving their beginnings, so that one that recurs is stored once. */
export function extractLargeTexts(json: string, blobs: Blobs): { json: string; large?: LargeText[] } {
  if (json.length <= LARGE_CHARS) return { json };
  const large: LargeText[] = [];
  const visit = (holder: Record<string, unknown>, path: string[]): void => {
    for (const [key, value] of Object.entries(holder)) {
      // A lone surrogate would not survive UTF-8, so such a text stays as JSON.
      if (typeof value === 'string' && value.length > LARGE_CHARS && value.isWellFormed()) {
        large.push([[...path, key], blobs.add(value)]);
        holder[key] = `${value.slice(0, PREVIEW_CHARS)}…`;
      } else if (typeof value === 'object' && value !== null) {
        visit(value as Record<string, unknown>, [...path, key]);
      }
    }
  };
  const events: Record<string, unknown> = JSON.parse(json);
  visit(events, []);
  return large.length > 0 ? { json: JSON.stringify(events), large } : { json };
}

export function restoreLargeTexts(workspace: Workspace, events: SessionEvent[], large: LargeText[]): void {
  type Holder = Record<string, unknown>;
  for (const [path, hash] of large) {
    const holder = path.slice(0, -1).reduce((parent, key) => parent[key] as Holder, events as unknown as Holder);
    holder[path.at(-1) ?? ''] = readBlob(workspace, hash).toString();
  }
}
