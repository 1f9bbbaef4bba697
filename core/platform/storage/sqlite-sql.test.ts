import { existsSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { tempWorkspace } from '#core/testing/folders.ts';
import { WorkspaceDatabase } from '#core/workspace/sessions-folder.ts';
import { SqliteSql } from './sqlite-sql.ts';

function notes(workspace = tempWorkspace().workspace) {
  const file = new WorkspaceDatabase(workspace, 'notes.db', ['CREATE TABLE notes (n INTEGER PRIMARY KEY, body BLOB)']);
  const sql = new SqliteSql(file);
  onTestFinished(() => sql[Symbol.asyncDispose]());
  const stored = async () => (await sql.all('SELECT n FROM notes')).map(({ n }) => n);
  const add = (n, then = () => {}) =>
    sql.transaction(async (tx) => (await tx.run('INSERT INTO notes (n) VALUES ($1)', [n]), then(tx)), { sync: true });
  return { workspace, file, sql, stored, add };
}

const statuses = async (promises) => (await Promise.allSettled(promises)).map(({ status }) => status);

test('makes no file until something is stored', async () => {
  const { file, sql, stored } = notes();
  expect([await stored(), await sql.run('DELETE FROM notes'), await sql.isAlive('other')]).toEqual([[], 0, false]);
  expect(existsSync(file.path)).toBe(false);
  await sql.run('INSERT INTO notes (n) VALUES ($1)', [1]);
  expect(existsSync(file.path)).toBe(true);
});

test('transactions share one synced commit, and one that fails takes no other with it', async () => {
  const { workspace, file, add } = notes();
  const commits = vi.spyOn(file.connect(true), 'writeLater');
  const other = notes(workspace);
  const seen = add(1, (tx) => tx.first('PRAGMA synchronous')).then(async (mode) => [mode, await other.stored()]);
  expect(await statuses([add(2, () => Promise.reject(new Error('No.'))), add(1), add(3)])).toEqual([
    'rejected',
    'rejected',
    'fulfilled',
  ]);
  expect(await seen).toEqual([{ synchronous: 2 }, [1, 3]]);
  expect(commits).toHaveBeenCalledOnce();
});

test('a full disk fails none that was stored, and passes none that was not', async () => {
  const { file, stored, add } = notes();
  file.connect(true).exec('PRAGMA max_page_count = 10');
  const overflow = (tx) => tx.run('INSERT INTO notes VALUES (9, $1)', [Buffer.alloc(1e6)]);
  const results = await statuses([add(1), add(2, overflow), add(3)]);
  expect(results[1]).toBe('rejected');
  expect(await stored()).toEqual([1, 2, 3].filter((n) => results[n - 1] === 'fulfilled'));
  await expect(add(4, overflow)).rejects.toThrow(/the disk is full/);
  await add(5);
});

test('a query sees nothing of a transaction that is under way', async () => {
  const { stored, add } = notes();
  let during: Promise<number[]>;
  await statuses([add(1, () => ((during = stored()), Promise.reject(new Error('No.'))))]);
  expect(await during).toEqual([]);
});

test('commits what is waiting before it closes', async () => {
  const { workspace, sql, add } = notes();
  await Promise.all([add(1), sql[Symbol.asyncDispose]()]);
  expect(await notes(workspace).stored()).toEqual([1]);
});
