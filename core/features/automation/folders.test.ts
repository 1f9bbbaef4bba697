import { readFileSync, renameSync, rmSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { storeOf } from '#core/adapters/automation/store.ts';
import { sessionFolder } from '#core/adapters/journal/testing/stored.ts';
import { tempFolder, tempWorkspace, writeFiles } from '#core/testing/folders.ts';
import { WatchedFolder } from './folders.ts';
import { folderWithAutomation, setClock } from './testing/folder.ts';

/** A watch that a test scans by hand. `settle` scans until new files have been still for long enough. */
async function watching(files, watch = {}) {
  const { workspace, root } = tempWorkspace(files);
  const values = { workflow: 'job', trigger: 'manual', path: 'in', variable: 'file', ...watch };
  const folder = await WatchedFolder.open(workspace, 'inbox', values, Date.now() + 1000);
  const scan = () => (setClock(Date.now() + 3000), folder.scan(0));
  const fired = () => storeOf(workspace).recentFirings('watch', 'inbox', 100);
  async function settle() {
    await scan();
    await scan();
    return (await fired()).map(({ detail }) => String(detail)).sort();
  }
  await scan();
  return { root, scan, settle, fired };
}

it('gives a file that arrived while nothing ran to one session, late', async () => {
  const toml = '[watches.inbox]\nworkflow = "job"\npath = "in box"\nvariable = "invoice"\n';
  const { start, root } = await folderWithAutomation(toml, { files: { 'in box/.keep': '' } });
  await (await start()).core.close();
  setClock(Date.now() + 60_000);
  writeFiles(root, { 'in box/счёт 1.csv': 'total,12' });
  const [app] = await Promise.all([start(), start()]);
  await expect.poll(async () => (setClock(Date.now() + 3000), await app.look(), app.sessions().length)).toBe(1);

  const [firing] = await app.settled('completed');
  expect(firing).toMatchObject({ late: true, detail: 'счёт 1.csv' });
  expect(
    readFileSync(join(sessionFolder(app.workspace, firing.session), 'scratchpad/attachments/счёт 1.csv'), 'utf8'),
  ).toBe('total,12');
});

it('fires for new content only, once it has stopped changing', async () => {
  const { root, scan, settle, fired } = await watching({ 'in/old.txt': 'was here' });
  for (const content of ['a', 'ab', 'abc']) {
    writeFiles(root, { 'in/new.txt': content });
    await scan();
  }
  expect(await fired()).toEqual([]);
  expect(await settle()).toEqual(['new.txt']);

  writeFiles(root, { 'in/old.txt': 'was here', 'in/new.txt': 'abc' });
  expect(await settle()).toEqual(['new.txt']);
  writeFiles(root, { 'in/old.txt': 'changed' });
  expect(await settle()).toEqual(['new.txt', 'old.txt']);
});

it('takes what the pattern names, but no passing, hidden, linked or session file', async () => {
  const { root, settle } = await watching({ 'batch.tmp/moved.csv': 'x' }, { path: '.', glob: '**/*.csv*' });
  const ignored = ['a.txt', 'b.csv.part', '~$c.csv', '.d.csv', '.git/e.csv', 'sessions/s/f.csv'];
  writeFiles(root, Object.fromEntries([...ignored, 'deep/G.CSV'].map((path) => [path, 'x'])));
  writeFiles(root, { 'empty.csv': '' });
  if (process.platform !== 'win32') symlinkSync(join(root, 'a.txt'), join(root, 'link.csv'));
  renameSync(join(root, 'batch.tmp'), join(root, 'batch'));
  expect(await settle()).toEqual(['batch/moved.csv', 'deep/G.CSV']);
});

// Windows lets nobody delete a file that is open.
it.skipIf(process.platform === 'win32')('goes on after sessions/ is deleted, and fires nothing again', async () => {
  const { root, settle } = await watching({ 'in/old.txt': 'x' });
  rmSync(join(root, 'sessions'), { recursive: true });
  writeFiles(root, { 'in/new.txt': 'y' });
  expect(await settle()).toEqual(['new.txt']);
});

it('records a file past the size limit as not started', async () => {
  const { root, settle, fired } = await watching({ 'in/.keep': '' });
  writeFiles(root, { 'in/huge.bin': 'x' });
  truncateSync(join(root, 'in/huge.bin'), 20_000_001);
  await settle();
  expect(await fired()).toMatchObject([{ state: 'failed', error: expect.stringContaining('20 MB') }]);
});

it('takes a list of patterns, and a folder from ~/', async () => {
  const home = tempFolder({ 'in/.keep': '' });
  for (const name of ['HOME', 'USERPROFILE']) vi.stubEnv(name, home);
  onTestFinished(() => vi.unstubAllEnvs());
  const { settle } = await watching({}, { path: '~/in', glob: '*.csv, *.{tsv,txt}' });
  writeFiles(home, { 'in/a.csv': '1', 'in/b.tsv': '2', 'in/c.pdf': '3' });
  expect(await settle()).toEqual(['a.csv', 'b.tsv']);
});
