import type { Database } from '#core/platform/storage/database.ts';
import type { Charge, Spending } from '../journal.ts';
import { spendingOf } from '../rows.ts';

export function addToLedger(db: Database, workflow: string, at: number, charge: Charge, sessions = 0): void {
  db.sql(
    `INSERT INTO ledger VALUES (date(? / 1000, 'unixepoch', 'localtime'), ?, ?, ?, ?) ON CONFLICT DO UPDATE
     SET sessions = sessions + excluded.sessions, cost = cost + excluded.cost, unpriced = unpriced + excluded.unpriced`,
  ).run(at, workflow, sessions, charge.costUsd, charge.unpriced);
}

export function spendingSince(db: Database, since: number): Spending[] {
  const query = `SELECT day, workflow, sessions, cost AS costUsd, unpriced FROM ledger
    WHERE day >= date(? / 1000, 'unixepoch', 'localtime') ORDER BY day`;
  return db.sql<Spending>(query).all(since).map(spendingOf);
}
