import { expect, it } from 'vitest';
import { describeInEachDatabase, end } from '#core/testing/databases.ts';
import { storeOf } from './automation/store.ts';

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
