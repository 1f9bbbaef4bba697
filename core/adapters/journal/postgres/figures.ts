import type { Status } from '#core/domain/session/session.ts';
import type { Period, TalliedSession } from '#core/domain/session/statistics.ts';
import type { Statements } from '#core/platform/storage/sql.ts';
import type { Charge, Spending } from '../journal.ts';
import { spendingOf } from '../rows.ts';
import { plain } from './values.ts';

const PAGE = 5000;

/** The local day, as the ledger names it. */
export function dayAt(time: number): string {
  return new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

export async function addToLedger(db: Statements, workflow: string, { costUsd, unpriced }: Charge): Promise<void> {
  await db.run('SELECT add_to_ledger($1, $2, 0, $3, $4)', [dayAt(Date.now()), plain(workflow), costUsd, unpriced]);
}

export async function spendingSince(db: Statements, since: number): Promise<Spending[]> {
  const query = `SELECT day, workflow, sum(sessions) AS sessions, sum(cost) AS "costUsd", sum(unpriced) AS unpriced
    FROM ledger WHERE day >= $1 GROUP BY day, workflow ORDER BY day, workflow COLLATE "C"`;
  return (await db.all<Spending>(query, [dayAt(since)])).map(spendingOf);
}

export function countSessions(db: Statements): Promise<{ status: Status; count: number }[]> {
  return db.all('SELECT status, sum(roots) AS count FROM counts GROUP BY status HAVING sum(roots) > 0 ORDER BY status');
}

/** They are read a page at a time, and each is parsed only as it is used. */
export async function talliedSessions(db: Statements, period: Period): Promise<Iterable<TalliedSession>> {
  const { workflow, since = 0, until = Number.MAX_SAFE_INTEGER, version = '' } = period;
  type Row = Omit<TalliedSession, 'tallies'> & { session: number; states: string };
  const query = `SELECT session, id, started_at AS "startedAt", version, status, states FROM tallies
    WHERE workflow = $1 AND (started_at, session) > ($2, $3) AND started_at < $4 AND starts_with(version, $5)
    ORDER BY started_at, session LIMIT ${PAGE}`;
  const rows: Row[] = [];
  for (let isMore = true; isMore;) {
    const { startedAt = Math.ceil(since), session = 0 } = rows.at(-1) ?? {};
    const page = await db.all<Row>(query, [plain(workflow), startedAt, session, Math.ceil(until), plain(version)]);
    rows.push(...page);
    isMore = page.length === PAGE;
  }
  return rows.values().map((row) => ({ ...row, tallies: JSON.parse(row.states) }));
}
