import { Publications } from '#core/adapters/cluster/publications.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { databaseUrlOf } from '#core/platform/database-url.ts';
import { Postgres } from '#core/platform/storage/postgres.ts';
import type { Workspace } from '#core/workspace/core.ts';

/** Connects to the database that several machines share. Throws if it cannot be used. */
export async function examineDatabase(workspace: Workspace): Promise<{ facts: string; risks: string[] }> {
  await using db = await Postgres.open(databaseUrlOf(workspace.core.env));
  const { version, fsync } = (await db.first<Record<string, string>>(
    "SELECT split_part(current_setting('server_version'), ' ', 1) AS version, current_setting('fsync') AS fsync",
  ))!;
  const published = await (await Publications.open(db)).latest();
  const left = workspace.machine ? 0 : (await journalOf(workspace).size()).sessions;
  const move = left > 0 ? `"signalbox migrate --to postgres" brings this folder's ${left} session(s) too.` : '';
  const risks = [
    !published && `Nothing is published at ${db.place}. Run "signalbox publish". ${move}`.trim(),
    fsync !== 'on' && `${db.place} has fsync off. After a power cut, effects could happen twice.`,
  ];
  return {
    facts: `PostgreSQL ${version} at ${db.place}, with version ${published?.version} published and ${await db.countOthers()} other process(es).`,
    risks: risks.filter((risk) => risk !== false),
  };
}
