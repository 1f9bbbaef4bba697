import { expect, it, onTestFinished, vi } from 'vitest';
import { Database } from '#core/platform/storage/database.ts';
import { describeInEachDatabase, end } from '#core/testing/databases.ts';
import { tempWorkspace } from '#core/testing/folders.ts';
import { connect, lacksPostgres } from '#core/testing/postgres.ts';
import { WorkspaceDatabase } from '#core/workspace/sessions-folder.ts';
import { AUTOMATION } from './automation/format.ts';
import { storeOf } from './automation/store.ts';
import { batchStoreOf } from './batches/store.ts';
import { ExperimentStore } from './experiments/store.ts';
import { outboxStoreOf } from './notify/store.ts';
import { teamOf } from './people/store.ts';
import { STORES } from './stores.ts';
import { verdictStoreOf } from './verdicts/store.ts';

/** Makes `count` calls at once, of each rival in turn. */
const race = (rivals, count, call) => Promise.all(Array.from({ length: count }, (_, n) => call(rivals[n % 2], n)));

describeInEachDatabase('the automation store', (rivals) => {
  const stores = async () => (await rivals()).map(({ workspace }) => storeOf(workspace));
  const firing = (id, more = {}) => ({ id, kind: 'webhook', name: 'hook', dueAt: 1.8e12, session: id, ...more });

  it('admits a key once, and no more firings than the limit', async () => {
    const both = await stores();
    const repeats = await race(both, 10, (store, n) => store.admitFiring(firing('key', { digest: `${n}` }), 1000));
    const first = { session: 'key', digest: `${repeats.indexOf('added')}` };
    expect(repeats.filter((answer) => answer !== 'added')).toEqual(Array(9).fill(first));

    const answers = await race(both, 30, (store, n) => store.admitFiring(firing(`f${n}`), 5));
    expect(answers.filter((answer) => answer === 'added')).toHaveLength(4);
    expect(await both[0].admitFiring(firing('key'), 5)).toEqual(first);
    expect(await both[1].countWaiting('webhook', 'hook')).toBe(5);
  });

  it("stores a firing together with its hook's statements, and gives a session's firings in order", async () => {
    const [store] = await stores();
    store.onFiring = async (tx, { id }) => {
      await tx.run('INSERT INTO tokens VALUES ($1, $2)', [id, 'hooked']);
      if (id === 'refused') throw new Error('No.');
    };
    await expect(store.addFirings([firing('refused')])).rejects.toThrow('No.');
    const [b, a] = ['b', 'a'].map((id) => firing(id, { session: 'one' }));
    await store.addFirings([b, a, b, firing('record', { error: 'Too large.' })]);
    expect(await store.sql.all('SELECT name FROM tokens ORDER BY name')).toEqual([{ name: 'a' }, { name: 'b' }]);
    expect(await store.findFiring('refused')).toBeUndefined();

    expect(await store.nextWaiting('one')).toMatchObject({ id: 'b' });
    await store.settleFiring('b', 'failed', 'A \0 in it.');
    expect(await store.nextWaiting('one')).toMatchObject({ id: 'a' });
    await store.pruneFirings(2e12);
    expect(await store.recentFirings('webhook', undefined, 9)).toMatchObject([
      { id: 'record', state: 'failed', dueAt: 1.8e12, late: false },
      { id: 'a', state: 'waiting' },
      { id: 'b', error: 'A \uFFFD in it.' },
    ]);
  });

  it('gives a firing and the listener to one process, and to the other once that has ended', async () => {
    const hosts = await rivals();
    const both = hosts.map(({ workspace }) => storeOf(workspace));
    await both[0].addFirings([firing('f', { content: Buffer.of(0, 255) })]);
    const claims = await race(both, 2, (store) => store.claimFiring('f'));
    expect(claims.filter(Boolean)).toMatchObject([{ id: 'f', content: Buffer.of(0, 255), seq: null }]);
    const winner = claims.findIndex(Boolean);
    const other = both[1 - winner];
    expect([await both[winner].takeListener(), await other.takeListener()]).toEqual([0, undefined]);
    await both[winner].setListenerPort(8080);
    expect(await other.listeningPort()).toBe(8080);

    await end(hosts[winner]);
    await expect.poll(() => other.claimFiring('f')).toMatchObject({ id: 'f' });
    expect([await other.listeningPort(), await other.takeListener()]).toEqual([undefined, 8080]);
  });

  it('lets one process move a schedule on, and one fire for a file', async () => {
    const both = await stores();
    const before = { name: 'hook', rule: 'daily', setAt: 1, dueAt: 2 };
    await both[0].moveSchedule(undefined, before);
    await race(both, 6, (store, n) =>
      store.moveSchedule(before, { ...before, setAt: 3, dueAt: 10 + n }, firing(`${10 + n}`, { kind: 'schedule' })),
    );
    const [{ dueAt }] = await both[1].schedules();
    expect(await both[1].waitingFirings()).toMatchObject([{ id: `${dueAt}` }]);

    const [watch, file] = [
      { name: 'in', rule: '*' },
      { path: 'счёт.csv', stamp: '1', hash: 'new' },
    ];
    await race(both, 6, (store, n) => store.noteFile(watch, file, (known) => (known ? undefined : firing(`w${n}`))));
    expect(await both[0].countWaiting('webhook', 'hook')).toBe(1);
    await both[0].keepOnly('watches', ['in', 'other']);
    expect(await both[0].watchedFiles('in')).toEqual([{ path: 'счёт.csv', stamp: '1' }]);
    expect(await both[0].forgetWhatWasDue('Restored.')).toHaveLength(2);
    expect([await both[1].watchedFiles('in'), await both[1].schedules()]).toEqual([[], []]);
  });
});

it('takes up a firing that waited in the first format of the automation store', async () => {
  const { workspace } = tempWorkspace();
  {
    using old = new WorkspaceDatabase(workspace, AUTOMATION.file, AUTOMATION.sqlite.slice(0, 1));
    const insert = `INSERT INTO firings (id, kind, name, due_at, late, session, state, owner, seq)
      VALUES ('f', 'webhook', 'hook', 1, 0, 's', 'waiting', '12-gone', 7)`;
    old.write((db) => db.exec(insert));
  }
  expect(await storeOf(workspace).nextWaiting('s')).toMatchObject({ id: 'f' });
  expect(await storeOf(workspace).claimFiring('f')).toMatchObject({ session: 's', seq: 7 });
});

describeInEachDatabase('the batch store', (rivals) => {
  const rowsOf = (...numbers) =>
    numbers.map((n, index) => ({ identity: `${n}`, number: index + 1, cells: { n: `\0${n}` } }));

  it('keeps what became of a row wherever it moves, and what its sessions cost', async () => {
    const [one, other] = (await rivals()).map(({ workspace }) => batchStoreOf(workspace));
    for (const id of ['b', 'a']) await one.save({ id });
    await one.setRows('a', rowsOf(...Array(250).keys()));
    const [first, second] = await Array.fromAsync(other.rows('a', 'pending'));
    await other.begin(first, 's1');
    await other.settle({ ...first, session: 's1', seq: 5, status: 'failed', costUsd: 0.5 });
    await other.begin({ ...first, session: 's1' }, 's2');
    await other.settle({ ...first, session: 's2', seq: 3, status: 'completed', costUsd: 0.25, unpriced: 1 });
    await other.settle({ ...first, session: 's2', seq: 2, status: 'waiting' });
    await other.fail(second, 'No.');

    await one.setRows('a', rowsOf(999, 2, 0));
    expect(await one.page('a')).toMatchObject([
      { cells: { n: '\u0000999' }, isCorrected: true },
      { status: 'pending', isCorrected: false },
      { key: first.key, number: 3, status: 'completed', seq: 3 },
    ]);
    const totals = { counts: { pending: 2, completed: 1, failed: 0 }, costUsd: 0.75, dearestUsd: 0.25, unpriced: 1 };
    expect(await one.totals('a')).toMatchObject(totals);
    expect(await other.list()).toEqual([{ id: 'a' }, { id: 'b' }]);
    await one.delete('a');
    expect(await other.page('a')).toEqual([]);
  });

  it('lets one process hold a batch until it ends, and loses no change', async () => {
    const hosts = await rivals();
    const both = hosts.map(({ workspace }) => batchStoreOf(workspace));
    await both[0].save({ id: 'a' });
    await race(both, 8, (store, n) => store.change('a', { [n]: n }));
    expect(Object.keys(await both[0].get('a'))).toHaveLength(9);
    const holds = await race(both, 2, (each) =>
      each.together(async (store) => !(await store.isHeld('a')) && (await store.setHeld('a', true), true)),
    );
    expect(holds.filter(Boolean)).toHaveLength(1);
    await end(hosts[holds.indexOf(true)]);
    await expect.poll(() => both[holds.indexOf(false)].isHeld('a')).toBe(false);
  });
});

describeInEachDatabase('the experiment store', (rivals) => {
  it("sums up an experiment, shows a case's failure before its pass, and tells other processes", async () => {
    const onChange = vi.fn();
    const [one, other] = (await rivals()).map(({ workspace }, n) =>
      workspace.use(() => new ExperimentStore(workspace, n ? onChange : () => {})),
    );
    const heading = { workflow: 'main', at: 1.8e12, version: 'v', mode: 'live' };
    const result = (status, more) => ({ id: 'case', verdict: { status }, durationMs: 10, ...more });
    const number = await one.add(heading, result('failed', { sessionId: 's', costUsd: 0.5, tokens: 1 }), 'stamp');
    await one.add({ ...heading, number }, result('passed', { model: 'small', tokens: 2 }), 'stamp');
    await expect.poll(() => onChange).toHaveBeenCalled();
    const summary = {
      ...heading,
      number,
      model: 'small',
      runs: 2,
      passed: 1,
      costUsd: 0.5,
      tokens: 1.5,
      durationMs: 10,
    };
    expect(await other.latest('main')).toMatchObject([{ result: { sessionId: 's' }, mode: 'live' }]);

    const next = await other.add({ ...heading, at: 1.9e12, mode: 'replay' }, result('passed'), 'new');
    expect(await one.list('main')).toMatchObject([{ number: next }, summary]);
    expect(await one.list('main', number)).toEqual([summary]);
    expect(await one.latest('main')).toMatchObject([{ stamp: 'new' }]);
    expect(await one.results(number)).toHaveLength(2);
    expect(await one.liveSessions('main')).toContain('s');
  });
});

describeInEachDatabase('the outbox', (rivals) => {
  const route = { channel: 'mail', recipient: 'ada@example.org' };
  const messages = 'f e d c b a'.split(' ').map((id) => ({ ...route, id, content: '{}', request: id }));

  it('gives each message to one of the processes that raise and send it', async () => {
    const both = (await rivals()).map(({ workspace }) => outboxStoreOf(workspace));
    const sent = [];
    await race(both, 2, async (store, n) => {
      await store.add(n ? messages : messages.toReversed(), 1);
      while ((await store.dueRoutes(1)).length > 0) {
        const claimed = await store.claim(route, 1, 1);
        sent.push(...claimed.map(({ id }) => id));
        await store.settle(claimed, { sentAt: sent.length });
      }
    });
    expect(sent.toSorted((a, b) => a.localeCompare(b))).toEqual('a b c d e f'.split(' '));
    expect(await both[0].lastSent(route, 2)).toEqual([6, 5]);
    expect(new Set(await race(both, 4, (store, n) => store.sinceOf('mail', n))).size).toBe(1);

    await both[0].prune(2, ['a']);
    await both[1].add(messages, 3);
    expect((await both[1].claim(route, 3)).map(({ id }) => id)).toEqual('f e d c b'.split(' '));
  });

  it('passes on what a process that ended had claimed, and keeps the latest failure', async () => {
    const hosts = await rivals();
    const [one, other] = hosts.map(({ workspace }) => outboxStoreOf(workspace));
    await one.add(messages.slice(0, 1), 1);
    await one.add(messages.slice(1, 2), 2);
    await one.expect({ firing: 'f', session: 's', url: 'u', addedAt: 1.8e12 });
    const [older, newer] = await one.claim(route, 2);
    expect(await other.claim(route, 2)).toEqual([]);
    await end(hosts[0]);
    await expect.poll(() => other.claim(route, 2)).toEqual([older, newer]);
    await other.settle([older], { error: 'Older.' });
    await other.settle([newer], { error: 'Newer.', dueAt: 9 });
    expect(await other.failures(0)).toEqual([{ ...route, error: 'Newer.', dueAt: 9 }]);
    expect(await other.expected()).toEqual([{ firing: 'f', session: 's', url: 'u', addedAt: 1.8e12 }]);
  });
});

describeInEachDatabase('a team', (rivals) => {
  const ada = { name: 'Ada', role: 'approver', email: 'ada@example.com' };
  const passed = async (calls) => (await Promise.allSettled(calls)).filter(({ status }) => status === 'fulfilled');

  it('has one holder of a name, an address and a label, whoever else asks at that moment', async () => {
    const hosts = await rivals();
    const ask = (method, inputs) => inputs.map((input, n) => hosts[n].call(method, input));
    await Promise.all(ask('people.list', [{}, {}]));
    expect(await passed(ask('people.add', [ada, { name: 'ADA', role: 'admin' }]))).toHaveLength(1);
    const sharers = ['Bo', 'Cy'].map((name) => ({ ...ada, name, email: 'one@example.com' }));
    const refusals = ask('people.add', sharers).map((added) =>
      added.then(
        () => [],
        ({ code }) => code,
      ),
    );
    expect((await Promise.all(refusals)).flat()).toEqual(['exists']);
    const tokens = ['ci', 'CI'].map((label) => ({ label, role: 'operator' }));
    expect(await passed(ask('people.addToken', tokens))).toHaveLength(1);
    expect(await hosts[1].call('people.list', {})).toMatchObject({ people: [{}, {}], tokens: [{ role: 'operator' }] });
  });

  it('ties a person to one account until their address changes, and removes all that is theirs with them', async () => {
    const [{ call, core }, other] = await rivals();
    const { people, passkeys } = teamOf(other.core);
    await call('people.add', ada);
    await call('people.addToken', { label: 'own', person: 'ada' });
    const passkey = { id: 'k', publicKey: Buffer.of(0, 1), counter: 2 ** 32 - 1 };
    await teamOf(core).passkeys.add('Ada', passkey);
    await teamOf(core).people.keepDraft('Ada', 'request', 'Not yet.');
    expect([await passkeys.find('k'), await passkeys.find('\0')]).toEqual([{ ...passkey, person: 'ada' }, undefined]);
    expect([await people.draft('ada', 'request'), await people.withEmail('\0')]).toEqual(['Not yet.', undefined]);

    expect(await people.tieToAccount('Ada', 'first')).toBe(true);
    await call('people.change', { name: 'Ada', role: 'admin' });
    expect(await people.tieToAccount('Ada', 'second')).toBe(false);
    await call('people.change', { name: 'Ada', email: 'new@example.com' });
    expect(await people.tieToAccount('Ada', 'second')).toBe(true);

    await call('people.remove', { name: 'Ada' });
    expect(await other.call('people.list', {})).toEqual({ people: [], tokens: [] });
    expect([await passkeys.of('Ada'), await people.draft('Ada', 'request')]).toEqual([[], '']);
  });

  it('lets one server finish a sign-in that any began, while it lasts', async () => {
    const both = (await rivals()).map(({ core }) => teamOf(core).attempts);
    expect((await race(both, 4, (each) => each.add('challenge', '', 60_000))).filter(Boolean)).toHaveLength(1);
    expect((await race(both, 4, (each) => each.take('challenge'))).filter((value) => value === '')).toHaveLength(1);
    await both[0].add('old', 1, -1);
    expect([await both[1].take('old'), await both[1].add('old', 2, 60_000)]).toEqual([undefined, true]);
  });
});

describeInEachDatabase('the verdict store', (rivals) => {
  const verdict = (key, execution, more = {}) => ({
    key,
    execution,
    completedAt: 1.8e12,
    publisher: 'a',
    record: key,
    ...more,
  });
  const kept = async (store, keys) => (await Array.fromAsync(store.latest(keys.split(' ')))).join(' ');

  it('lets the least recently used keys go, each with all of its records', async () => {
    const [store] = (await rivals()).map(({ core }) => verdictStoreOf(core));
    const add = (key, execution) => () => store.add(verdict(key, execution), { records: 3, bytes: 1e10 });
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => void vi.useRealTimers());
    for (const step of [
      add('1', 'a'),
      add('2', 'a'),
      add('2', 'b'),
      () => kept(store, '1'),
      add('3', 'a'),
      add('4', 'a'),
    ]) {
      vi.advanceTimersByTime(10);
      await step();
    }
    expect(await kept(store, '1 2 3 4 1')).toBe('1 3 4');
  });

  it('keeps to its limit while two servers publish, and gives the latest that a purge leaves', async () => {
    const both = (await rivals()).map(({ core }) => verdictStoreOf(core));
    const added = await race(both, 16, (store, n) => store.add(verdict(`${n}`, 'e'), { records: 99, bytes: 2 }));
    expect(added).not.toContain(false);
    expect((await kept(both[0], [...added.keys()].join(' '))).replaceAll(' ', '').length).toBeLessThanOrEqual(2);

    await both[0].add(verdict('k', 'later', { completedAt: 1.9e12, publisher: 'b', record: 'later' }));
    expect(await race(both, 2, (store) => store.add(verdict('k', 'earlier')))).toContain(false);
    expect([await kept(both[1], 'k'), await both[0].purge('b'), await kept(both[1], 'k')]).toEqual(['later', 1, 'k']);
  });
});

it.skipIf(lacksPostgres)('every store lists its tables, which have the same columns in both databases', async () => {
  const postgres = await connect();
  const columns =
    "SELECT column_name AS name FROM information_schema.columns WHERE table_name = $1 AND table_schema = 'signalbox' AND column_name != 'rowid' ORDER BY ordinal_position";
  for (const format of Object.values(STORES).flat()) {
    using db = new Database(':memory:', format.sqlite);
    await postgres.migrate(format.name, format.postgres);
    expect(db.sql("SELECT name FROM sqlite_schema WHERE type = 'table'").pluck().all()).toEqual(format.tables);
    for (const table of format.tables)
      expect(await postgres.all(columns, [table])).toEqual(db.sql('SELECT name FROM pragma_table_info(?)').all(table));
  }
});
