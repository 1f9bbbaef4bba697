import { expect, it } from 'vitest';
import { tempWorkspace, writeFiles } from '../../testing/folders.ts';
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
  return { save, rows };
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
  expect(app).toMatchObject({ state: 'WAIT_DEPENDENCY', changes: { own: false, inputs: ['lib'] } });
  save({ 'app/main.js': '' });
  expect((await rows()).app.state).toBe('STALE');
});

it('shows an error until the files change', async () => {
  const broken = { ...runtime(), profile: { kind: 'runtime', command: 'no-such-program', args: [] } };
  const { save, rows } = await verified({ 'lib/index.artf': artf('lib', { unit: broken }) });
  expect((await rows()).lib.state).toBe('ERROR');
  save({ 'lib/a.js': '' });
  expect((await rows()).lib.state).toBe('STALE');
});
