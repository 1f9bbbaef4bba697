import type { Postgres } from '#core/platform/storage/postgres.ts';
import type { Statements, Transaction } from '#core/platform/storage/sql.ts';
import { hashOfRequest, type Link, linkAfter, type LinkRow, linkIn, type Statement, statementOf } from '../chain.ts';
import type { RequestRow } from '../rows.ts';
import { namesOfDecision } from '../search.ts';
import { answeredRows, REQUESTS } from './requests.ts';
import { plain } from './values.ts';

const LINKS = 'SELECT seq, link, hash FROM history ORDER BY seq';

/** Call it with the chain locked. */
async function addLink(tx: Statements, statement: Statement, stored?: string): Promise<void> {
  const last = await tx.first<Link>('SELECT seq, hash FROM history ORDER BY seq DESC LIMIT 1');
  const { hash, ...content } = linkAfter(last, statement, stored);
  await tx.run('INSERT INTO history VALUES ($1, $2, $3, $4)', [
    content.seq,
    plain(content.id),
    JSON.stringify(content),
    hash,
  ]);
}

/** Makes a request that was just answered findable, and adds it to the chain. */
export async function recordDecision(tx: Transaction, id: string): Promise<void> {
  const row = (await tx.first<RequestRow>(`${REQUESTS} WHERE id = $1`, [id]))!;
  await tx.run('UPDATE requests SET names = $2 WHERE id = $1', [id, plain(namesOfDecision(row))]);
  await tx.lock('history');
  await addLink(tx, statementOf(row), hashOfRequest(row));
}

/** Tells whether any was new. */
export async function addToHistory(db: Postgres, statements: readonly Statement[]): Promise<boolean> {
  const newOnes = async (on: Statements): Promise<Statement[]> => {
    const byId = new Map(statements.map((statement) => [plain(statement.id), statement]));
    const query = 'SELECT request FROM history WHERE request = ANY ($1)';
    for (const { request } of await on.all<{ request: string }>(query, [[...byId.keys()]])) byId.delete(request);
    return [...byId.values()];
  };
  if ((await newOnes(db)).length === 0) return false;
  await db.transaction(async (tx) => {
    await tx.lock('history');
    for (const statement of await newOnes(tx)) await addLink(tx, statement);
  });
  return true;
}

export async function readHistory(db: Postgres, on: Statements = db): Promise<Link[]> {
  return (await on.all<LinkRow>(LINKS)).map((row) => linkIn(row, db.place));
}

export function auditHistory(db: Postgres): Promise<{ links: Link[]; stored: Record<string, string> }> {
  return db.transaction(async (tx) => {
    await tx.run('SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY');
    const stored: [string, string][] = [];
    for await (const row of answeredRows(tx)) stored.push([row.id, hashOfRequest(row)]);
    return { links: await readHistory(db, tx), stored: Object.fromEntries(stored) };
  });
}
