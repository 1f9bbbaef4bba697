import { type Command, Option } from 'commander';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { databaseUrlOf } from '#core/platform/database-url.ts';
import type { CommandLine } from '../command-line.ts';

const NEXT = {
  postgres:
    'Start "signalbox serve" and "signalbox worker" with SIGNALBOX_DATABASE_URL set. Nothing fires in this folder now.',
  sqlite: 'Unset SIGNALBOX_DATABASE_URL, here and wherever it is published from. Nothing fires from the database now.',
};

export function define(command: Command, line: CommandLine): void {
  command
    .summary('move a workspace to PostgreSQL, or back')
    .description(
      'Move the sessions, history, automation records and people of this folder to the database of SIGNALBOX_DATABASE_URL, and publish it; or bring them back. Stop all that uses them first.',
    )
    .addOption(new Option('--to <database>', 'where they go').choices(Object.keys(NEXT)).makeOptionMandatory())
    .option('--force', 'with --to sqlite: set aside the sessions and people that are here')
    .action(async ({ to, force }: { to: keyof typeof NEXT; force?: boolean }) => {
      if (force && to === 'postgres') throw new SignalboxError('usage', '--force goes with --to sqlite.');
      const [url, { workspace }] = [databaseUrlOf(line.env), line];
      const { Postgres } = await import('#core/platform/storage/postgres.ts');
      await using postgres = await Postgres.open(url);
      const moved =
        to === 'postgres'
          ? await (await import('#core/features/migration/to-postgres.ts')).moveToPostgres(workspace, postgres)
          : await (await import('#core/features/migration/to-sqlite.ts')).moveToSqlite(workspace, postgres, { force });
      for (const problem of moved.problems) line.warnOfFailure(problem);
      line.print(moved, () =>
        [
          `Moved ${moved.sessions} session(s) to ${to === 'postgres' ? moved.database : workspace.root}.`,
          NEXT[to],
          ...moved.setAside.map((place) => `No longer used, and yours to delete: ${place}`),
        ].join('\n'),
      );
    });
}
