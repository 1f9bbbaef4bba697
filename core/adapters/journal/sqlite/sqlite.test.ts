import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, it } from 'vitest';
import { advance, calls, edges, evaluate, scenario, START, write } from '#core/engine/testing/scenario.ts';
import { openFolder, tempFolder, tempWorkspace } from '#core/testing/folders.ts';
import { journalOf } from '../open.ts';
import { contractSuite } from '../testing/contract-suite.ts';
import { databaseOf, readEntries } from '../testing/stored.ts';

const ONE_STATE = { states: { work: { ...START, budget: { maxTurns: 1000 } } } };
const journalIn = (root) => join(root, 'sessions/.journal/journal.db');

contractSuite(() => {
  const root = tempFolder();
  return () => {
    const { core, workspace } = openFolder(root);
    return { journal: journalOf(workspace), close: () => core.close() };
  };
});

it('grows with the work, and stores a large text once', async () => {
  const sizeAfter = async (steps, content) => {
    const s = await scenario(ONE_STATE, (_, index) => (index < steps ? write(`f${index}.txt`, content(index)) : 'Ok.'));
    await s.send();
    await s.core.close();
    return statSync(journalIn(s.root)).size;
  };
  expect(await sizeAfter(400, (index) => `${index}`.padEnd(200, 'x'))).toBeLessThan(1_000_000);
  expect(await sizeAfter(5, () => 'y'.repeat(100_000))).toBeLessThan(250_000);
});

it('keeps a configured secret out of the journal and away from the model', async () => {
  const secret = 'tok-4f9a2c7e1b8d';
  const files = { '.env': `MAIL_TOKEN=${secret}`, 'AGENTS.md': `Never say ${secret}.` };
  const s = await scenario(
    ONE_STATE,
    [calls('read_file', { file_path: 'scratchpad/attachments/a.txt' }), evaluate(`'tok-4f9a' + '2c7e1b8d'`), 'Ok.'],
    { files },
  );
  await s.send({ message: `Use ${secret}`, files: { a: { name: 'a.txt', base64: btoa(`key: ${secret}`) } } });
  await s.core.close();
  expect(readFileSync(journalIn(s.root), 'latin1')).not.toContain(secret);
  expect(JSON.stringify(s.model.requests.at(-1).messages.slice(1))).not.toContain(secret);
});

it('leaves no part of a secret in the saved copy of a long result, or where its preview is cut', async () => {
  const code = `'x'.repeat(1985) + 'tok-4f9a' + '2c7e1b8d' + 'x'.repeat(90_000)`;
  const replies = [{ calls: [{ ...evaluate(code).calls[0], id: 'long' }] }, 'Ok.'];
  const s = await scenario(ONE_STATE, replies, { files: { '.env': 'MAIL_TOKEN=tok-4f9a2c7e1b8d' } });
  await s.send();
  expect(s.results()[0] + s.file(s.events('file.changed')[0].path)).not.toContain('tok-4f9a');
});

it('ignores itself in git', async () => {
  const s = await scenario(ONE_STATE, ['Ok.']);
  await s.send();
  expect(readFileSync(join(s.root, 'sessions/.gitignore'), 'utf8')).toBe('*\n');
});

it('refuses a journal from a newer version, and leaves it untouched', async () => {
  const s = await scenario(ONE_STATE, ['Ok.']);
  await s.send();
  await s.core.close();
  new Sqlite(journalIn(s.root)).exec('PRAGMA user_version = 99').close();
  const before = readFileSync(journalIn(s.root));
  const { call } = openFolder(s.root);
  await expect(call('sessions.send', { workflow: 'main' })).rejects.toThrow(
    /journal.db was written by a newer Signalbox \(format 99/,
  );
  expect(readFileSync(journalIn(s.root)).equals(before)).toBe(true);
  expect(readdirSync(join(s.root, 'sessions/.journal')).sort()).toEqual(['journal.db', 'owners', 'place.json']);
});

it.each([
  ["UPDATE entries SET events = '[{' WHERE seq = 3 AND session = 1"],
  ['DELETE FROM entries WHERE seq = 3 AND session = 1'],
])('stops at a damaged step and says where, and other sessions go on (%s)', async (damage) => {
  const s = await scenario(ONE_STATE, () => 'Ok.');
  await s.send();
  new Sqlite(journalIn(s.root)).exec(damage).close();
  await expect(s.send()).rejects.toThrow(/journal.db is damaged: step 3 of session s/);
  expect((await s.settle('debug.fork', { seq: 2 })).kind).toBe('completed');
});

it('names a file that is not a journal', async () => {
  const { call } = tempWorkspace({ 'sessions/.journal/journal.db': 'x'.repeat(5000) });
  await expect(call('sessions.list', {})).rejects.toThrow(/journal.db: the file is damaged/);
});

it('stops a session when the disk is full, loses nothing, and resumes when there is room', async () => {
  const limitPages = (pages) => databaseOf(s.workspace).exec(`PRAGMA max_page_count = ${pages}`);
  const big = write('big.txt', randomBytes(100_000).toString('hex'));
  const s = await scenario(ONE_STATE, [write('a.txt', 'a'), () => (limitPages(1), big), big, 'Ok.']);
  await expect(s.send()).rejects.toThrow('the disk is full');
  await expect
    .poll(() => s.call('sessions.stalled', {}))
    .toEqual([{ sessionId: 's', fault: expect.stringContaining('the disk is full') }]);
  limitPages(1e6);
  expect((await s.settle('sessions.resume')).kind).toBe('completed');
  expect(s.results()).toHaveLength(2);
});

it('does not report a park whose commit failed', async () => {
  const review = { type: 'human', instructions: 'Check.', transitions: edges('work') };
  const s = await scenario({ states: { work: { ...START, transitions: edges('review') }, review } }, [
    () => {
      const refuse = 'CREATE TRIGGER refuse BEFORE INSERT ON requests BEGIN SELECT zeroblob(2e9); END';
      databaseOf(s.workspace).exec(refuse);
      return advance('review');
    },
  ]);
  await expect(s.send()).rejects.toThrow(/./);
  await expect.poll(() => s.call('sessions.stalled', {})).toMatchObject([{ sessionId: 's' }]);
});

// Windows lets nobody delete or move a folder with an open file in it.
it.skipIf(process.platform === 'win32').each([
  ['deleted', (root) => rmSync(root, { recursive: true })],
  ['moved', (root) => renameSync(root, join(tempFolder(), 'moved'))],
])('says so when the workspace is %s under a running session, and does not make it anew', async (_, remove) => {
  const s = await scenario(ONE_STATE, [() => (remove(s.root), write('a.txt', 'a'))]);
  await expect(s.send()).rejects.toThrow('was moved or deleted');
  expect(statSync(s.root, { throwIfNoEntry: false })).toBeUndefined();
});

it.each(['INCREMENTAL', 'NONE'])('shrinks when sessions are deleted, if made with auto_vacuum = %s', async (mode) => {
  const s = await scenario(ONE_STATE, () => 'Ok.');
  const attach = (session) =>
    s.send({ session, files: { scan: { name: 'scan', base64: randomBytes(3_000_000).toString('base64') } } });
  await attach('first');
  await attach('second');
  await s.send();
  const db = databaseOf(s.workspace);
  if (mode === 'NONE') db.exec('PRAGMA auto_vacuum = NONE; VACUUM');
  expect(db.sql('PRAGMA auto_vacuum').pluck().get()).toBe(mode === 'NONE' ? 0 : 2);
  const kept = readEntries(s.workspace, 's');

  const megabytesWithout = async (session) => {
    await s.call('archive.delete', { sessions: [session] });
    return Math.floor(statSync(journalIn(s.root)).size / 1e6);
  };
  expect([await megabytesWithout('first'), await megabytesWithout('second')]).toEqual([3, 0]);
  expect(readEntries(s.workspace, 's')).toEqual(kept);
  expect(db.sql('PRAGMA integrity_check').pluck().get()).toBe('ok');
});
