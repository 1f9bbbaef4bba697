import { expect, it } from 'vitest';
import { tempWorkspace, writeFiles } from '#core/testing/folders.ts';
import { artf, runtime } from '../testing/declare.ts';

async function verified(files) {
  const opened = tempWorkspace(files);
  const { id } = await opened.call('runs.start', {});
  await opened.call('runs.wait', { id });
  const save = (changes) => {
    writeFiles(opened.root, changes);
    for (const path of Object.keys(changes)) opened.workspace.changed('files', path);
  };
  const rows = async () =>
    Object.fromEntries((await opened.call('reviews.board', {})).artifacts.map((row) => [row.id, row]));
  return { ...opened, save, rows };
}

it('says which file made an Artifact stale, even while it waits for another', async () => {
  const { save, rows } = await verified({
    'lib/index.artf': artf('lib', { unit: runtime() }),
    'lib/+page.js': '',
    'app/index.artf': artf('app', { unit: runtime('', { needs: ['lib'] }) }),
  });
  save({ 'lib/+page.js': 'edited', 'lib/new.js': '' });
  const { lib, app } = await rows();
  expect(lib).toMatchObject({
    state: 'STALE',
    changes: {
      files: [
        { path: '+page.js', change: 'changed' },
        { path: 'new.js', change: 'added' },
      ],
    },
  });
  expect(app).toMatchObject({ state: 'WAIT_DEPENDENCY', changes: { own: false, inputs: [{ name: 'lib' }] } });
  save({ 'app/main.js': '' });
  expect((await rows()).app.state).toBe('STALE');
});

it('sends each view only the rows that changed since its own version, until the graph does', async () => {
  const declared = (name, needs) => ({ [`${name}/index.artf`]: artf(name, { unit: runtime('', { needs }) }) });
  const { save, call } = await verified({ ...declared('a'), ...declared('b') });
  const since = async ({ version }) => {
    const { graph, artifacts, ...rest } = await call('reviews.board', { since: version });
    return { ...rest, sent: [graph?.names, ...artifacts.map(({ id, state }) => `${id} ${state}`)] };
  };
  const first = await since({});
  expect(first.sent).toEqual([['a', 'b'], 'a GREEN', 'b GREEN']);
  save({ 'a/x': '' });
  const second = await since(first);
  expect([second.sent, (await since(second)).sent]).toEqual([[undefined, 'a STALE'], [undefined]]);
  expect((await since(first)).sent).toEqual([undefined, 'a STALE']);

  const [, { key }] = (await call('artifacts.status', {})).evals;
  await call('artifacts.cacheRemove', { key });
  expect((await since(second)).sent).toEqual([undefined, 'b STALE']);
  save(declared('c', ['a']));
  expect((await since(second)).sent).toEqual([['a', 'b', 'c'], 'a STALE', 'b STALE', 'c WAIT_DEPENDENCY']);
});

it('shows an error until the files change', async () => {
  const broken = { ...runtime(), profile: { kind: 'runtime', command: 'no-such-program', args: [] } };
  const { save, rows } = await verified({ 'lib/index.artf': artf('lib', { unit: broken }) });
  expect((await rows()).lib.state).toBe('ERROR');
  save({ 'lib/a.js': '' });
  expect((await rows()).lib.state).toBe('STALE');
});
