import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { advance, edges, scenario, START } from '#core/engine/testing/scenario.ts';
import { tempFolder, openFolder } from '#core/testing/folders.ts';

const CHAT = { title: 'Help desk', states: { work: START } };
const LONG = 'Some words first. '.repeat(400);

const searching = (call) => ({
  sessions: async (search) => (await call('sessions.list', { search })).map(({ sessionId }) => sessionId).sort(),
  history: async (search) => (await call('inbox.history', { search, limit: 10 })).records,
});

it('finds a session by what its row shows and by what was said, in any script', async () => {
  const said = {
    de: 'Die Straße für Müller',
    el: 'ΛΟΓΑΡΙΑΣΜΌΣ νερού',
    ja: '請求書を確認してください ｶﾀｶﾅ',
    th: 'ใบแจ้งหนี้ค่าน้ำ',
    ko: '세금계산서를 확인',
    ar: 'فَاتُورَة الماء',
    hi: 'बिजली का बिल',
    tr: 'İZMİR ılık',
    en: 'Refunded to ada@example.com 🎉',
  };
  const { send, call } = await scenario(
    CHAT,
    Object.values(said).map((text) => LONG + text),
  );
  for (const session of Object.keys(said))
    await send({ session, message: 'Hello.', variables: { order: `INV-20${session}` } });
  const { sessions } = searching(call);
  const found = {
    de: ['strasse MULLER', '"müller"', 'v-20de', 'desk müll'],
    el: ['λογαριασμος'],
    ja: ['確認', '求書', 'カタカナ'],
    th: ['ค่าน้ำ'],
    ko: ['계산서'],
    ar: ['فاتورة'],
    hi: ['बिल'],
    tr: ['izmir ILIK'],
    en: ['refund', 'ada@example.com', '🎉'],
  };
  for (const [id, searches] of Object.entries(found)) {
    for (const search of searches) expect(await sessions(search), search).toEqual([id]);
  }
  expect(await sessions('help DESK')).toHaveLength(9);
  for (const search of ['書請', 'müller refund', 'tokens:x', '*', '%'])
    expect(await sessions(search), search).toEqual([]);
  await fc.assert(
    fc.asyncProperty(fc.string({ unit: 'binary' }), fc.string(), async (a, b) => {
      expect(await sessions(`${a} 求書 ${b} müller`)).toEqual([]);
    }),
    { seed: 16, numRuns: 100 },
  );
});

it('finds a fork by what it copied, and nothing of a deleted session in the one that takes its place', async () => {
  const { send, settle, call } = await scenario(CHAT, ['Apricots.', 'Plums.']);
  const { sessions } = searching(call);
  await send();
  const { sessionId: fork } = await settle('debug.fork', {
    seq: (await call('sessions.entries', { session: 's' })).length,
  });
  expect(await sessions('apricot')).toEqual(['s', fork]);
  await call('archive.delete', { sessions: ['s', fork] });
  await send();
  expect([await sessions('apricot'), await sessions('plum')]).toEqual([[], ['s']]);
});

it("finds a decision by its record, its workflow's title and its session's messages", async () => {
  const review = { type: 'human', title: 'Check the claim', transitions: edges('done') };
  const spec = { title: 'Expenses', states: { draft: { ...START, transitions: edges('review') }, review, done: {} } };
  const { send, decide, call } = await scenario(spec, [advance('review'), 'It is for a taxi.', 'Paid.']);
  await send({ message: 'Trip to Zürich' });
  await decide('done', { comment: 'Within policy', by: 'Ana' });
  const { history } = searching(call);
  expect(await history('expenses claim zurich taxi policy ana')).toMatchObject([{ subject: 'Trip to Zürich' }]);
  expect(await history('expenses hotel')).toEqual([]);
  await call('archive.delete', { sessions: ['s'] });
  expect([(await history('zurich policy')).length, (await history('taxi')).length]).toEqual([1, 0]);
});

it('names and indexes the sessions of a journal in the first format, though one is damaged', async () => {
  const stored = readFileSync(join(import.meta.dirname, '../../platform/storage/fixtures/0.1.0/journal.db'));
  const root = tempFolder({ 'sessions/.journal/journal.db': stored });
  const db = new Sqlite(join(root, 'sessions/.journal/journal.db'));
  db.exec(`UPDATE requests SET title = NULL;
    UPDATE entries SET events = '{' WHERE seq = 2 AND session = (SELECT max(key) FROM sessions)`);
  db.close();
  const { call } = openFolder(root);
  const { sessions, history } = searching(call);
  expect(await sessions('pallet crushed')).toContain('parked');
  const { about } = await call('sessions.get', { session: 'parked' });
  expect((await call('sessions.list', { search: 'parked' }))[0]).toMatchObject({ about });
  expect((await call('inbox.list', {})).items.find(({ session }) => session === 'parked').subject).toBe(about);
  const [{ choice, id }] = await history('');
  expect((await history(choice.description)).map((record) => record.id)).toContain(id);
});
