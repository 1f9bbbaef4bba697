import type { Workspace } from '../../core.ts';
import { service } from '../../scope.ts';
import type { Snapshot } from '../fingerprint/artifactsum.ts';
import { storeOf } from './store.ts';

interface Snapshots {
  get(declaration: string): Snapshot | undefined;
  save(fresh: [declaration: string, Snapshot][]): void;
  countFiles(): number;
}

/** The digest cache: each Artifact's latest snapshot, by its declaration. */
export const snapshotsOf = service(({ core, root }: Workspace): Snapshots => {
  const store = storeOf(core);
  const select = store.sql<Snapshot>(
    'SELECT value, paths, stamps, digests, verdicts FROM snapshots WHERE root = ? AND declaration = ?',
  );
  return {
    get: (declaration) => select.get(root, declaration),
    save(fresh) {
      const insert = store.sql(
        'INSERT OR REPLACE INTO snapshots VALUES (@root, @declaration, @value, @paths, @stamps, @digests, @verdicts)',
      );
      store.write(() => fresh.forEach(([declaration, snapshot]) => insert.run({ root, declaration, ...snapshot })), {
        quietly: true,
      });
    },
    countFiles: () =>
      store.sql<number>('SELECT total(length(digests)) / 32 FROM snapshots WHERE root = ?').pluck().get(root) ?? 0,
  };
});
