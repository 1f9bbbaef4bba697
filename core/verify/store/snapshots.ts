import { service } from '#core/platform/scope.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Snapshot } from '../fingerprint/artifactsum.ts';
import { storeOf } from './store.ts';

type Saved = Snapshot & { declaration: string };

interface Snapshots {
  get(declaration: string): Snapshot | undefined;
  all(): Saved[];
  save(fresh: [declaration: string, Snapshot][]): void;
  countFiles(): number;
}

/** The digest cache: each Artifact's latest snapshot, by its declaration. */
export const snapshotsOf = service(({ core, root }: Workspace): Snapshots => {
  const store = storeOf(core);
  const select = 'SELECT declaration, value, paths, stamps, digests, verdicts FROM snapshots WHERE root = ?';
  return {
    get: (declaration) => store.sql<Saved>(`${select} AND declaration = ?`).get(root, declaration),
    all: () => store.sql<Saved>(select).all(root),
    save(fresh) {
      const insert = store.sql(
        'INSERT OR REPLACE INTO snapshots VALUES (@root, @declaration, @value, @paths, @stamps, @digests, @verdicts)',
      );
      store.write(() => fresh.forEach(([declaration, snapshot]) => insert.run({ ...snapshot, root, declaration })), {
        quietly: true,
      });
    },
    countFiles: () =>
      store.sql<number>('SELECT total(length(digests)) / 32 FROM snapshots WHERE root = ?').pluck().get(root) ?? 0,
  };
});
