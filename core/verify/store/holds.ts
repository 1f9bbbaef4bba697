import type { Connection } from './connection.ts';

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
export function liveHolds(connection: Connection): Hold[] {
  const owners = connection.sql<string>('SELECT DISTINCT owner FROM holds').pluck().all();
  return owners
    .filter((owner) => connection.owner.isAlive(owner))
    .flatMap((owner) => connection.all<Hold>('SELECT json FROM holds WHERE owner = ?', owner));
}

export function takeHold(connection: Connection, hold: Hold): void {
  connection
    .sql('INSERT OR REPLACE INTO holds VALUES (?, ?, ?, ?)')
    .run(hold.id, hold.runId, connection.owner.claim(), JSON.stringify(hold));
}

export function releaseHold(connection: Connection, id: string): void {
  connection.sql('DELETE FROM holds WHERE id = ?').run(id);
}
