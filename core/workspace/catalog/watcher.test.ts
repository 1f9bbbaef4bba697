import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { tempWorkspace, writeFiles } from '#core/testing/folders.ts';
import { watcherOf } from './watcher.ts';

async function watching(files) {
  const { core, root, workspace } = tempWorkspace(files);
  await watcherOf(workspace).ready;
  const seen = [];
  core.events.subscribe((event) => event.topic === 'files' && seen.push(event.key));
  async function expectSeen(path, change = () => writeFiles(root, { [path]: String(Math.random()) })) {
    seen.length = 0;
    change();
    await expect.poll(() => seen).toContain(path);
  }
  return { root, seen, expectSeen };
}

it('names a file that is changed, replaced by an atomic save, or removed', async () => {
  const { root, expectSeen } = await watching({ 'a b/ж.md': '', 'a b/next': '' });
  await expectSeen('a b/ж.md');
  await expectSeen('a b/ж.md', () => renameSync(join(root, 'a b/next'), join(root, 'a b/ж.md')));
  await expectSeen('a b/ж.md', () => rmSync(join(root, 'a b/ж.md')));
});

it('follows folders that are made, moved and made again', async () => {
  const { root, expectSeen } = await watching({});
  await expectSeen('a/b/c.md');
  await expectSeen('moved', () => renameSync(join(root, 'a'), join(root, 'moved')));
  await expectSeen('moved/b/c.md');
  rmSync(join(root, 'moved'), { recursive: true });
  await expectSeen('moved/b/d.md');
  await expectSeen('moved/b/d.md');
});

it("says nothing of .git, node_modules or the workspace's sessions", async () => {
  const quiet = { '.git/HEAD': '', 'lib/node_modules/a.js': '', 'sessions/journal': '' };
  const { root, seen, expectSeen } = await watching({ ...quiet, 'lib/sessions/a.js': '' });
  writeFiles(root, quiet);
  await expectSeen('lib/sessions/a.js');
  expect(seen.filter((path) => path in quiet)).toEqual([]);
});

it('reports a flood as one change to everything', async () => {
  const { root, expectSeen } = await watching({});
  await expectSeen(undefined, () =>
    writeFiles(root, Object.fromEntries(Array.from({ length: 500 }, (_, n) => [n, '']))),
  );
});
