import type { Declaration } from '../declarations/model.ts';
import type { Connection } from './connection.ts';

// What costs only time when it is lost.

/** An artifactsum, with what is needed to tell later, without reading them, which files are still the same. */
export interface Snapshot {
  value: string;
  /** Separated by NUL. */
  paths: string;
  /** For each path. All zero if not to be trusted. */
  stamps: Uint8Array;
  digests: Uint8Array;
  /** The walk's `Exclusions`, as JSON. */
  verdicts: string;
}

type SavedSnapshot = Snapshot & { declaration: string };

const SNAPSHOTS = 'SELECT declaration, value, paths, stamps, digests, verdicts FROM snapshots WHERE root = ?';

/** The latest snapshot of the Artifact that `declaration` declares. */
export function readSnapshot(connection: Connection, root: string, declaration: string): Snapshot | undefined {
  return connection.sql<SavedSnapshot>(`${SNAPSHOTS} AND declaration = ?`).get(root, declaration);
}

export function readSnapshots(connection: Connection, root: string): SavedSnapshot[] {
  return connection.sql<SavedSnapshot>(SNAPSHOTS).all(root);
}

export function saveSnapshots(connection: Connection, root: string, fresh: [declaration: string, Snapshot][]): void {
  const insert = connection.sql(
    'INSERT OR REPLACE INTO snapshots VALUES (@root, @declaration, @value, @paths, @stamps, @digests, @verdicts)',
  );
  connection.write(() => fresh.forEach(([declaration, snapshot]) => insert.run({ ...snapshot, root, declaration })), {
    quietly: true,
  });
}

export function countHashedFiles(connection: Connection, root: string): number {
  return (
    connection.sql<number>('SELECT total(length(digests)) / 32 FROM snapshots WHERE root = ?').pluck().get(root) ?? 0
  );
}

/** The declarations that this build has parsed, by their text. */
export function readParsed(connection: Connection, root: string, build: string): Map<string, Declaration> {
  return new Map(
    connection.first<[string, Declaration][]>(
      'SELECT json FROM declarations WHERE root = ? AND build = ?',
      root,
      build,
    ),
  );
}

export function saveParsed(
  connection: Connection,
  root: string,
  build: string,
  parsed: Map<string, Declaration>,
): void {
  const save = connection.sql('INSERT OR REPLACE INTO declarations VALUES (?, ?, ?)');
  connection.write(() => save.run(root, build, JSON.stringify([...parsed])), { quietly: true });
}

export function forgetCaches(connection: Connection, isGone: (root: string) => boolean): void {
  const roots = connection.sql<string>('SELECT root FROM declarations').pluck().all();
  connection.write(() => {
    for (const root of roots.filter(isGone)) {
      for (const cache of ['snapshots', 'declarations'])
        connection.sql(`DELETE FROM ${cache} WHERE root = ?`).run(root);
    }
  });
}
