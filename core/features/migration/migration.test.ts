import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { storeOf } from '#core/adapters/automation/store.ts';
import { callerOf } from '#core/api/dispatcher.ts';
import { advance, edges, scenario, START, write } from '#core/engine/testing/scenario.ts';
import { Postgres } from '#core/platform/storage/postgres.ts';
import { openFolder, tempFolder } from '#core/testing/folders.ts';
import { connect, lacksPostgres, newDatabase } from '#core/testing/postgres.ts';
import { exportText, importText } from '#core/testing/transfers.ts';
import { originalOf } from '#core/workspace/place.ts';
import { addFiring } from '../automation/testing/folder.ts';
import { hostServer, hostWorker } from '../cluster/hosts.ts';
import { createCore } from '../hosting/create-core.ts';
import { backUp } from '../operations/backup.ts';
import { restore } from '../operations/restore.ts';
import { moveToPostgres } from './to-postgres.ts';
import { moveToSqlite } from './to-sqlite.ts';

const stored = (file) => readFileSync(join(import.meta.dirname, '../../platform/storage/fixtures/0.1.0', file));
const REVIEWED = {
  states: {
    work: { ...START, transitions: edges('review') },
    review: { type: 'human', instructions: 'Check.', transitions: edges('done') },
    done: {},
  },
};
const LONG = `${randomBytes(200_000).toString('hex')} zeppelin`;

/** A folder with a parked session `s`, which nothing has open, and an empty database. */
async function parkedFolder(files = {}) {
  const first = [write('notes.txt', 'draft'), write('long.txt', LONG), advance('review')];
  const s = await scenario(REVIEWED, (_, index) => first[index] ?? `${'Fine. '.repeat(900)} Walrus.`, { files });
  await s.send({ message: 'Nul \0 and half \ud800.' });
  await s.call('people.add', { name: 'Ana', role: 'admin' });
  const [folder, { env }, url] = [s.path(''), s.core, await newDatabase()];
  await s.core.close();

  const open = (root = s.root, home = env.SIGNALBOX_HOME) =>
    openFolder(root, { env: { ...env, SIGNALBOX_HOME: home, SIGNALBOX_DATABASE_URL: url } });
  const command = (move) => async (options, root, home) => {
    const { core, workspace } = open(root, home);
    await using postgres = await Postgres.open(url);
    return await move(workspace, postgres, options).finally(() => core.close());
  };
  const newCore = () =>
    createCore(
      { kind: 'serve', trusts: () => true },
      { ...env, SIGNALBOX_HOME: tempFolder(), SIGNALBOX_DATABASE_URL: url },
    );
  async function cluster() {
    const cores = [newCore(), newCore()];
    const [workspace, worker] = await Promise.all([
      hostServer(cores[0], tempFolder()),
      hostWorker(cores[1], tempFolder(), []),
    ]);
    let stopping;
    const stop = () =>
      (stopping ??= worker[Symbol.asyncDispose]().then(() => Promise.all(cores.map((core) => core.close()))));
    onTestFinished(stop);
    return { workspace, call: callerOf(cores[0]), stop };
  }
  return { root: s.root, folder, url, open, cluster, out: command(moveToPostgres), back: command(moveToSqlite) };
}

/** Every table of every database beside the journal, but the search index, whose pages depend on the order of writing. */
function tablesIn(root) {
  const folder = join(root, 'sessions/.journal');
  const tables = {};
  for (const file of readdirSync(folder).filter((name) => name.endsWith('.db'))) {
    const db = new Sqlite(join(folder, file));
    for (const name of db
      .prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'said%'")
      .pluck()
      .all()) {
      const rows = db.prepare(`SELECT * FROM "${String(name)}"`).all();
      if (rows.length > 0)
        tables[name] = new Set(rows.map((row) => JSON.stringify({ ...row, own_cost: row.own_cost ?? 0 })));
    }
    db.close();
  }
  return tables;
}

const idsOf = (summaries) => summaries.map(({ sessionId }) => sessionId);
const decide = async ({ call }, session, to) =>
  (await call('sessions.decide', { session, to, wait: true })).outcome.kind;

describe.skipIf(lacksPostgres)('moving a workspace', () => {
  it('takes what version 0.1.0 stored there and back, row for row, and sessions go on at each end', async () => {
    const { root, open, cluster, out, back } = await parkedFolder({
      'sessions/.journal/journal.db': stored('journal.db'),
    });
    const first = open();
    const { sessionId: fork } = await first.call('debug.fork', { session: 's', seq: 2, wait: true });
    await first.core.close();
    const before = tablesIn(root);
    expect(await out()).toMatchObject({ sessions: 5, problems: [] });
    expect(await back()).toMatchObject({ sessions: 5, problems: [] });
    expect(tablesIn(root)).toEqual(before);

    await out();
    const shared = await cluster();
    for (const { method, input, output } of JSON.parse(stored('answers.json')).filter(({ input }) => input.session))
      expect(await shared.call(method, input), method).toMatchObject(output);
    expect(await decide(shared, 'parked', 'schedule-payment')).toBe('completed');
    await shared.call('sessions.send', { workflow: 'main', session: 'new', message: 'Go.', wait: true });
    await shared.call('people.add', { name: 'Ben', role: 'admin' });
    const audit = await shared.call('inbox.verify', {});
    await shared.stop();

    await back();
    const local = open();
    expect(await local.call('inbox.verify', {})).toEqual(audit);
    expect(await decide(local, 's', 'done')).toBe('completed');
    expect(await local.call('inbox.verify', {})).toMatchObject({ problems: [], records: audit.records + 1 });
    expect(new Set(idsOf(await local.call('sessions.list', { search: 'walrus' })))).toEqual(
      new Set(['s', fork, 'new']),
    );
    expect((await local.call('people.list', {})).people.map(({ name }) => name)).toEqual(['Ana', 'Ben']);
    expect(originalOf(local.workspace)).toBeUndefined();
  });

  it('brings edited and added files, and a firing that waits, and leaves nothing that could act in the folder', async () => {
    const { folder, open, cluster, out, back } = await parkedFolder({
      'signalbox.toml': '[webhooks.hook]\nworkflow = "main"\n',
    });
    writeFileSync(join(folder, 'notes.txt'), 'edited');
    writeFileSync(join(folder, 'added.txt'), 'added');
    const before = open();
    await addFiring(before.workspace, {
      id: 'f',
      kind: 'webhook',
      name: 'hook',
      dueAt: Date.now(),
      session: 'fired',
      request: { workflow: 'main', trigger: 'manual', message: 'Go.', variables: {} },
    });
    await storeOf(before.workspace).claimFiring('f');
    await before.core.close();

    const { database } = await out();
    const left = open();
    expect([await left.call('sessions.list', {}), originalOf(left.workspace), existsSync(folder)]).toEqual([
      [],
      database,
      false,
    ]);
    const shared = await cluster();
    await expect
      .poll(async () => idsOf(await shared.call('sessions.list', { search: 'walrus' })))
      .toEqual(['fired', 's']);
    const exported = await exportText(shared.call, 's');
    expect(exported).toContain(LONG);
    await expect(importText(shared.call, exported)).rejects.toThrow('This is a published version.');
    await expect.poll(() => shared.call('archive.delete', { sessions: ['fired', 's'] })).toEqual(['fired']);
    expect(
      (await left.call('app.doctor', { declarations: false })).find(({ check }) => check === 'Database').message,
    ).toContain('fsync off');
    await expect(backUp(shared.workspace, join(tempFolder(), 'backup'))).rejects.toThrow('pg_dump');
    await expect(restore(shared.workspace, 'backup')).rejects.toThrow('signalbox migrate');

    const [elsewhere, home] = [tempFolder(), tempFolder()];
    await expect(back({}, elsewhere, home)).rejects.toThrow('Stop every server and worker first');
    await shared.stop();
    expect(await back({}, elsewhere, home)).toMatchObject({ sessions: 1 });
    const files = ['notes.txt', 'added.txt', 'long.txt'].map((name) =>
      readFileSync(join(elsewhere, 'sessions/s', name), 'utf8'),
    );
    expect(files).toEqual(['edited', 'added', LONG]);
    expect(existsSync(join(elsewhere, 'workflows/main/workflow.yaml'))).toBe(true);
    await expect(back()).rejects.toThrow('holds no workspace');
  });

  it('changes nothing when it is refused or fails, and finishes a move that was cut short', async () => {
    const { root, url, open, out, back } = await parkedFolder();
    const before = tablesIn(root);
    const user = open();
    await user.call('sessions.list', {});
    await expect(out()).rejects.toThrow('is open in another process');
    await user.core.close();
    writeFileSync(join(root, 'signalbox.toml'), '[[');
    await expect(out()).rejects.toThrow('signalbox.toml');
    rmSync(join(root, 'signalbox.toml'));

    // The last table that is filled refuses, and then the answer to the commit is lost.
    const admin = await connect(url);
    await admin.run("ALTER TABLE people ADD CONSTRAINT nobody CHECK (name = '')");
    await expect(out()).rejects.toThrow('nobody');
    expect([tablesIn(root), originalOf(user.workspace), await admin.all('TABLE sessions')]).toEqual([
      before,
      undefined,
      [],
    ]);
    await admin.run('ALTER TABLE people DROP CONSTRAINT nobody');
    const transaction = Reflect.get(Postgres.prototype, 'transaction');
    const losing = vi.spyOn(Postgres.prototype, 'transaction').mockImplementation(async function (work) {
      await transaction.call(this, work);
      throw new Error('The connection was lost.');
    });
    await expect(out()).rejects.toThrow('Run the command again');
    losing.mockRestore();
    expect(originalOf(user.workspace)).toBe(admin.place);
    expect(await out()).toMatchObject({ sessions: 1 });
    await expect(out()).rejects.toThrow('holds a workspace already');
    await admin[Symbol.asyncDispose]();

    const author = open();
    await author.call('people.add', { name: 'Cy', role: 'admin' });
    await expect(back()).rejects.toThrow(/people.sqlite has people.*--force/);
    await author.call('sessions.send', { workflow: 'main', session: 'trial', message: 'Go.', wait: true });
    await author.core.close();
    await expect(back()).rejects.toThrow(/records of its own.*--force/);
    const { setAside } = await back({ force: true });
    expect([setAside.filter(existsSync).length, tablesIn(root)]).toEqual([2, before]);
  });
});
