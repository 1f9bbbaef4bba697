import type { Store } from './store.ts';

/** What a running machine execution holds: its key for others to join, its mutex tags and its backend slot. */
export interface Hold {
  /** The request that is executing. */
  id: string;
  runId: string;
  evalId: string;
  key: string | null;
  /** As canonical JSON. */
  profile: string;
  mutex: string[];
  backend?: string;
}

/** Leaves out what dead processes held. */
export function liveHolds(store: Store): Hold[] {
  const owners = store.sql<string>('SELECT DISTINCT owner FROM holds').pluck().all();
  return owners
    .filter((owner) => store.owner.isAlive(owner))
    .flatMap((owner) => store.all<Hold>('SELECT json FROM holds WHERE owner = ?', owner));
}

export function takeHold(store: Store, hold: Hold): void {
  store
    .sql('INSERT OR REPLACE INTO holds VALUES (?, ?, ?, ?)')
    .run(hold.id, hold.runId, store.owner.claim(), JSON.stringify(hold));
}

export function releaseHold(store: Store, id: string): void {
  store.sql('DELETE FROM holds WHERE id = ?').run(id);
}

/** Two tags conflict when they are equal, or one is an ancestor of the other. */
export function tagsConflict(ours: string[], theirs: string[]): boolean {
  return ours.some((a) => theirs.some((b) => `${a}:`.startsWith(`${b}:`) || `${b}:`.startsWith(`${a}:`)));
}
