import { describe } from 'vitest';
import { openFolder, tempFolder } from './folders.ts';
import { connect, lacksPostgres, newDatabase } from './postgres.ts';

/**
 * Declares a suite once for each database. Its `rivals()` gives two hosts of one workspace, which share what two
 * processes would: on SQLite the folder and the state directory, and on PostgreSQL the database alone.
 */
export function describeInEachDatabase(title, suite) {
  describe(`${title} in SQLite`, () =>
    suite(async (files = {}, { env, host } = {}) => {
      const [root, SIGNALBOX_HOME] = [tempFolder(files), tempFolder()];
      return [1, 2].map(() => openFolder(root, { env: { ...env, SIGNALBOX_HOME }, host }));
    }));

  describe.skipIf(lacksPostgres)(`${title} in PostgreSQL`, () =>
    suite(async (files = {}, options = {}) => {
      const url = await newDatabase();
      return (await Promise.all([connect(url), connect(url)])).map((postgres) => {
        const opened = openFolder(tempFolder(files), options);
        opened.core.postgres = postgres;
        return opened;
      });
    }),
  );
}

/** Ends a host as far as its rival can tell, with whatever it has claimed. */
export async function end({ core }) {
  await core.close();
  await core.postgres?.[Symbol.asyncDispose]();
}
