import { pace } from '#core/platform/pace.ts';
import type { Postgres } from '#core/platform/storage/postgres.ts';
import type { Statements } from '#core/platform/storage/sql.ts';
import { isKeptWhole, packed, segmentsOf, unpacked } from '../chunks.ts';
import { damagedChunk, missingContent } from '../rows.ts';
import { bytesOf, plain } from './values.ts';

const MAX_REMEMBERED = 10_000;
const COLLECT_MS = 600_000;

/** Gets content into the database. Most sessions name what others have, such as their workflow, so that is sent once. */
export class ContentWriter {
  readonly #db: Statements;
  /** They may have been deleted since, and an append then says so. */
  readonly #stored = new Set<string>();
  #collectedAt = -Infinity;

  constructor(db: Statements) {
    this.#db = db;
  }

  /** Stores what is large, so that the append stays short, and gives the rest for the append to take along. */
  async storeAhead(contents: ReadonlyMap<string, Uint8Array>): Promise<Map<string, Uint8Array>> {
    const small = new Map<string, Uint8Array>();
    for (const [hash, content] of contents) {
      if (this.#stored.has(hash)) continue;
      if (isKeptWhole(content)) small.set(hash, content);
      else await this.#storeInChunks(bytesOf(hash), content);
    }
    return small;
  }

  remember(hashes: Iterable<string>): void {
    if (this.#stored.size > MAX_REMEMBERED) this.forget();
    for (const hash of hashes) this.#stored.add(hash);
  }

  forget(): void {
    this.#stored.clear();
  }

  /** Deletes what nothing holds any more, and what was stored for an append that never came. */
  async collect(): Promise<void> {
    this.#collectedAt = performance.now();
    while (await this.#db.first('SELECT WHERE collect_content()'));
  }

  async #storeInChunks(hash: Buffer, content: Uint8Array): Promise<void> {
    if (performance.now() > this.#collectedAt + COLLECT_MS) await this.collect();
    let draft: number | undefined;
    for (const { start, bytes, chunks } of segmentsOf(content)) {
      const hashes = chunks.map((chunk) => chunk.hash);
      const { isThere, lacking } = (await this.#db.first<{ isThere: boolean; lacking: number[] }>(
        `SELECT EXISTS (SELECT FROM blobs WHERE hash = $1) AS "isThere", array(
           SELECT min(place)::integer FROM unnest($2::bytea[]) WITH ORDINALITY AS listed (hash, place)
           WHERE (SELECT id FROM chunks WHERE hash = listed.hash) IS NULL GROUP BY hash) AS lacking`,
        [hash, hashes],
      ))!;
      if (isThere) return;
      const fresh = lacking.map((place) => chunks[place - 1]!.content);
      const name = start + bytes === content.length ? hash : null;
      const values = [draft, name, start, bytes, hashes, lacking, fresh.map(({ length }) => length), fresh.map(packed)];
      const store = 'SELECT store_segment($1, $2, $3, $4, $5, $6, $7, $8) AS draft';
      draft = (await this.#db.first<{ draft: number }>(store, values))!.draft;
    }
  }
}

interface Piece {
  hash: string;
  whole: Buffer;
  /** Of its segment. A content that is kept whole has none. */
  start: number | null;
  id: number;
  bytes: number;
  content: Buffer | null;
}

/** The same part of each content, by hash. */
export async function readBlobs(
  db: Postgres,
  hashes: readonly string[],
  { offset = 0, length = 2 ** 30 } = {},
): Promise<Map<string, Buffer>> {
  // One statement, so that a deletion cannot come between a blob and its chunks.
  const rows = await db.all<Piece>(
    `SELECT encode(blobs.hash, 'hex') AS hash, blobs.content AS whole, start, listed.id, chunks.bytes, chunks.content
     FROM blobs LEFT JOIN segments ON blob = blobs.id AND start < $3 AND start + segments.bytes > $2
       LEFT JOIN unnest(segments.chunks) WITH ORDINALITY AS listed (id, place) ON true
       LEFT JOIN LATERAL (SELECT * FROM chunks WHERE id = listed.id LIMIT 1) AS chunks ON true
     WHERE blobs.hash = ANY ($1) ORDER BY start, place`,
    [hashes.map(bytesOf), offset, offset + length],
  );
  const byHash = Map.groupBy(rows, ({ hash }) => hash);
  const contents = new Map<string, Buffer>();
  for (const hash of hashes) {
    const pieces = byHash.get(hash);
    if (!pieces) throw missingContent(db.place, hash);
    const { whole, start } = pieces[0]!;
    const from = offset - (start ?? 0);
    contents.set(hash, (start === null ? whole : await joined(pieces, db.place)).subarray(from, from + length));
  }
  return contents;
}

async function joined(pieces: readonly Piece[], place: string): Promise<Buffer> {
  const all = Buffer.alloc(pieces.reduce((sum, { bytes }) => sum + bytes, 0));
  let at = 0;
  for (const { start, id, bytes, content } of pieces) {
    if (at > 0 && start === pieces[0]!.start! + at) await pace();
    const chunk = content && unpacked(content, bytes);
    if (!chunk) throw damagedChunk(place, id);
    all.set(chunk, at);
    at += bytes;
  }
  return all;
}

export async function heldBy(db: Statements, ids: readonly string[]): Promise<string[]> {
  const query = `SELECT DISTINCT encode(blob, 'hex') AS hash FROM sessions JOIN holdings ON session = key WHERE id = ANY ($1)`;
  return (await db.all<{ hash: string }>(query, [ids.map(plain)])).map(({ hash }) => hash);
}
