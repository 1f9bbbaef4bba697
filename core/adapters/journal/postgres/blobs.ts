import type { Postgres } from '#core/platform/storage/postgres.ts';
import type { Statements } from '#core/platform/storage/sql.ts';
import { missingContent } from '../rows.ts';
import { bytesOf, plain } from './values.ts';

export async function readBlob(db: Postgres, hash: string, { offset = 0, length = 2 ** 30 } = {}): Promise<Buffer> {
  const query = 'SELECT substr(content, $2, $3) AS content FROM blobs WHERE hash = $1';
  const row = await db.first<{ content: Buffer }>(query, [bytesOf(hash), offset + 1, length]);
  if (!row) throw missingContent(db.place, hash);
  return row.content;
}

export async function heldBy(db: Statements, ids: readonly string[]): Promise<string[]> {
  const query = `SELECT DISTINCT encode(blob, 'hex') AS hash FROM sessions JOIN holdings ON session = key WHERE id = ANY ($1)`;
  return (await db.all<{ hash: string }>(query, [ids.map(plain)])).map(({ hash }) => hash);
}
