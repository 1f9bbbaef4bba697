import { sha256 } from '#core/platform/storage/files.ts';
import type { Postgres } from '#core/platform/storage/postgres.ts';
import { REMOVED_WORKFLOWS } from '#core/workspace/config/machine.ts';

const MIGRATIONS = [
  `-- The files that every process works on. A session keeps the sources of its own turn in the journal.
   CREATE TABLE published_files (path text PRIMARY KEY, hash text NOT NULL, content bytea NOT NULL);
   CREATE TABLE publications (
     number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, version text NOT NULL, at bigint NOT NULL, by text NOT NULL
   );`,
];

const KEEP_REMOVED = `INSERT INTO published_files
  SELECT regexp_replace(path, $2, $3), hash, content FROM published_files WHERE path != ALL($1) AND path ~ $2
  ON CONFLICT (path) DO UPDATE SET hash = excluded.hash, content = excluded.content`;

export interface Publication {
  /** A hash of every path and content. */
  version: string;
  at: number;
  by: string;
}

export interface PublishedFile {
  /** That of an empty folder ends in a slash. */
  path: string;
  hash: string;
  /** Absent when the reader has it. */
  content: Buffer | null;
}

/** The version of the folder that several machines share. */
export class Publications {
  readonly #db: Postgres;

  private constructor(db: Postgres) {
    this.#db = db;
  }

  static async open(db: Postgres): Promise<Publications> {
    await db.migrate('publications', MIGRATIONS);
    return new Publications(db);
  }

  latest(): Promise<Publication | undefined> {
    return this.#db.first('SELECT version, at, by FROM publications ORDER BY number DESC LIMIT 1');
  }

  /** All of one version, since it is one statement. `known` has the hash of each path that the reader has. */
  files(known: Record<string, string>): Promise<PublishedFile[]> {
    const query = `SELECT path, hash, CASE WHEN $1::jsonb ->> path = hash THEN NULL ELSE content END AS content
      FROM published_files`;
    return this.#db.all(query, [JSON.stringify(known)]);
  }

  /** Takes the place of the last version. `alongside` may add to the transaction. */
  async publish(
    files: ReadonlyMap<string, Uint8Array>,
    by: string,
    alongside: Parameters<Postgres['transaction']>[0],
  ): Promise<Publication> {
    const hashes = [...files.keys()].sort().map((path) => [path, sha256(files.get(path)!)] as const);
    const publication = { version: sha256(JSON.stringify(hashes)).slice(0, 12), at: Date.now(), by };
    await this.#db.transaction(async (tx) => {
      await tx.lock('publications');
      const stored = await tx.all<PublishedFile>('SELECT path, hash FROM published_files');
      const same = new Set(stored.map(({ path, hash }) => hash + path));
      // A removed workflow's denials still bind its open sessions.
      await tx.run(KEEP_REMOVED, [
        [...files.keys()],
        '^workflows/([^/]+)/workflow[.]yaml$',
        `${REMOVED_WORKFLOWS}/\\1.yaml`,
      ]);
      const remove = 'DELETE FROM published_files WHERE path != ALL($1) AND NOT starts_with(path, $2)';
      await tx.run(remove, [[...files.keys()], REMOVED_WORKFLOWS]);
      const put =
        'INSERT INTO published_files VALUES ($1, $2, $3) ON CONFLICT (path) DO UPDATE SET hash = $2, content = $3';
      for (const [path, hash] of hashes) if (!same.has(hash + path)) await tx.run(put, [path, hash, files.get(path)]);
      await tx.run('INSERT INTO publications (version, at, by) VALUES ($1, $2, $3)', Object.values(publication));
      await alongside(tx);
      await this.#db.notify('published', null, tx);
    });
    return publication;
  }

  onPublished(listener: () => void): void {
    this.#db.listen('published', listener);
    this.#db.onReconnect(listener);
  }
}
