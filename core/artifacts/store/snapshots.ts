import type { Workspace } from '../../core.ts';
import { service } from '../../scope.ts';
import type { Snapshot } from '../fingerprint/artifactsum.ts';
import { storeOf } from './store.ts';

interface Snapshots {
  get(declaration: string): Snapshot | undefined;
  save(fresh: Map<string, Snapshot>): void;
}

/** The digest cache: each Artifact's latest snapshot, by its declaration. Losing it costs only time. */
export const snapshotsOf = service(({ core, root }: Workspace): Snapshots => {
  const store = storeOf(core);
  const select = store.sql<Snapshot>(
    'SELECT value, paths, stamps, digests FROM snapshots WHERE root = ? AND declaration = ?',
  );
  return {
    get: (declaration) => select.get(root, declaration),
    save(fresh) {
      if (fresh.size === 0) return;
      const insert = store.sql('INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?, ?, ?, ?)');
      const insertAll = (): void => {
        for (const [declaration, { value, paths, stamps, digests }] of fresh)
          insert.run(root, declaration, value, paths, stamps, digests);
      };
      store.write(insertAll, { quietly: true });
    },
  };
});
