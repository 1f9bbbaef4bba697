import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { writeFiles } from '#core/testing/folders.ts';
import { pastSignOffs } from '../sign-off/actions.ts';
import { artf, human, runtime } from '../testing/declare.ts';
import { check, only, project } from '../testing/project.ts';

const FILES = {
  'app/index.artf': artf('app', { e: runtime('console.log("x".repeat(100_000))') }),
  'lib/index.artf': artf('lib', { e: check('lib') }),
  'doc/index.artf': artf('doc', { e: human() }),
};

it('frees the space of old Runs, and keeps what people signed and what holds now', async () => {
  const { verify, write, call, core, workspace, sign, signOffs, status } = project(FILES);
  const first = await verify({ deferHuman: true });
  await sign(signOffs()[0].id);
  const ids = [];
  for (let round = 0; round < 8; round++) {
    write({ 'app/a': `${round}` });
    ids.push((await verify()).id);
  }
  const files = ['', '-wal'].map((suffix) => join(core.home, `verification.sqlite${suffix}`));
  const size = () => files.reduce((sum, file) => sum + statSync(file).size, 0);
  const before = size();
  expect((await call('artifacts.prune', {})).runs).toEqual([]);
  expect((await call('artifacts.prune', { runs: true, olderThanMs: 60_000 })).runs).toEqual([]);
  expect((await call('artifacts.prune', { runs: true, dryRun: true })).runs).toHaveLength(7);

  await call('artifacts.prune', { runs: true });
  expect((await call('runs.list', {})).map(({ id }) => id)).toEqual([ids.at(-1), first.id]);
  expect(size()).toBeLessThan(before / 3);
  expect(existsSync(join(core.home, 'runs', ids[0]))).toBe(false);
  expect(pastSignOffs(workspace, {})).toHaveLength(1);
  expect(Object.values(await status()).map(({ state }) => state)).toEqual(['PASS', 'PASS', 'PASS']);
});

it('never brings back a verdict that a deleted one had overruled', async () => {
  const flaky = runtime('process.exitCode = +fs.existsSync("../red")');
  const { verify, write, call, status } = project({
    ...FILES,
    'app/index.artf': artf('app', { e: flaky }),
    'app/a': '1',
  });
  await verify({ deferHuman: true });
  write({ red: '' });
  await verify({ ...only('app'), force: true });
  write({ 'app/a': '2' });
  await verify(only('app'));
  expect((await call('artifacts.prune', { runs: true })).runs).toHaveLength(1);
  write({ 'app/a': '1' });
  expect((await status())['app/e'].state).toBe('STALE');
});

it('deletes Runs by itself once keepDays is set', async () => {
  const { verify, call, core, alterStore } = project({ 'lib/index.artf': FILES['lib/index.artf'] });
  for (let round = 0; round < 3; round++) await verify();
  alterStore(`UPDATE runs SET json = json_set(json, '$.completedAt', '2020-01-01T00:00:00.000Z')`);
  await verify();
  expect(await call('runs.list', {})).toHaveLength(4);
  writeFiles(core.home, { 'limits.json': '{"keepDays": 30}' });
  await verify();
  await expect.poll(() => call('runs.list', {})).toHaveLength(3);
});
