import { sha256 } from '#core/platform/storage/files.ts';
import { Table } from './table.ts';

const MAX_ATTEMPTS = 10_000;

/** What strangers can make a team's servers remember: each entry for a time, and only so many of them. */
export class Attempts extends Table {
  /** Says whether the key was free. */
  async add(key: string, value: unknown, lastsMs: number): Promise<boolean> {
    const now = Date.now();
    const surplus = `SELECT expires_at FROM attempts ORDER BY expires_at DESC LIMIT 1 OFFSET ${MAX_ATTEMPTS}`;
    await this.sql.run(`DELETE FROM attempts WHERE expires_at <= $1 OR expires_at <= (${surplus})`, [now]);
    const insert = 'INSERT INTO attempts VALUES ($1, $2, $3) ON CONFLICT DO NOTHING';
    return (await this.sql.run(insert, [sha256(key), JSON.stringify(value), now + lastsMs])) > 0;
  }

  /** Of two who try at once, one gets it. */
  async take<T>(key: string): Promise<T | undefined> {
    const take = 'DELETE FROM attempts WHERE hash = $1 AND expires_at > $2 RETURNING value';
    const row = await this.sql.first<{ value: string }>(take, [sha256(key), Date.now()]);
    return row && JSON.parse(row.value);
  }
}
