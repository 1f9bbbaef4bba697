import { describe, expect, test } from 'vitest';
import { connect, lacksPostgres, newDatabase, postgresServer } from '#core/testing/postgres.ts';
import { Postgres } from './postgres.ts';

test('text that is no address is refused', async () => {
  await expect(Postgres.open('host=db password=hunter2')).rejects.toThrow(/^SIGNALBOX_DATABASE_URL is not an address/);
});

describe.skipIf(lacksPostgres)('a shared database', () => {
  test('names the place and the cause when it cannot be used, and never the password', async () => {
    const url = (await newDatabase()).replace('@', ':hunter2@').replace(/\w+$/, 'absent');
    await expect(Postgres.open(url)).rejects.toThrow(
      /^Cannot use the database at 127.0.0.1:\d+\/absent: database "absent" does not exist\. Check [^:]+$/,
    );
  });

  test('is migrated once by processes that start together, and refused by an older release', async () => {
    const url = await newDatabase();
    const both = await Promise.all([connect(url), connect(url)]);
    const migrations = ['CREATE TABLE notes (n bigint)', 'INSERT INTO notes VALUES (1)'];
    await Promise.all(both.map((postgres) => postgres.migrate('notes', migrations)));
    expect(await both[0].all('SELECT n FROM notes')).toEqual([{ n: 1 }]);
    await expect(both[1].migrate('notes', migrations.slice(0, 1))).rejects.toMatchObject({ code: 'database-too-new' });
  });

  test('keeps nothing of a transaction that throws, its notifications included', async () => {
    const postgres = await connect();
    await postgres.migrate('notes', ['CREATE TABLE notes (n bigint)']);
    const heard = [];
    postgres.listen('note', (n) => heard.push(n));
    const add = (n) =>
      postgres.transaction(async (tx) => {
        await tx.run('INSERT INTO notes VALUES ($1)', [n]);
        await postgres.notify('note', n, tx);
        if (n === 1) throw new Error('No.');
      });
    await expect(add(1)).rejects.toThrow('No.');
    await add(2);
    await expect.poll(() => heard).toEqual([2]);
    expect(await postgres.all('SELECT n FROM notes')).toEqual([{ n: 2 }]);
  });

  test('knows who is alive, also after a restart of the server', async () => {
    const url = await newDatabase();
    const [one, other] = [await connect(url), await connect(url)];
    const back = new Promise((resolve) => other.onReconnect(resolve));
    await (await postgresServer()).restart();
    await back;
    expect(await one.isAlive(other.claim())).toBe(true);
    await other[Symbol.asyncDispose]();
    await expect.poll(() => one.isAlive(other.claim())).toBe(false);
  });
});
