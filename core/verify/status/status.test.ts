import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { storeOf } from '../store/verification-store.ts';
import { artf } from '../testing/declare.ts';
import { check, only, project } from '../testing/project.ts';
import { watchedStatusOf } from './watched-status.ts';

const files = {
  'app/index.artf': artf('app', { e: check('app', { needs: ['lib'] }) }),
  'app/old.md': '1',
  'app/gone.md': '1',
  'lib/index.artf': artf('lib', { e: check('lib') }),
};
const actionsOf = (evals) => Object.values(evals).map(({ state, action }) => `${state} ${action}`);

describe('status', () => {
  it('predicts what verify will do, and records nothing', async () => {
    const { status, verify, write, call, starts } = project(files);
    expect(actionsOf(await status())).toEqual(['WAIT_DEPENDENCY wait', 'UNREVIEWED execute']);
    expect([await call('runs.list', {}), starts()]).toEqual([[], []]);
    await verify();
    expect(actionsOf(await status())).toEqual(['PASS reuse', 'PASS reuse']);
    expect(actionsOf(await status({ ...only('app'), force: true }))).toEqual(['STALE execute', 'PASS reuse']);
    write({ 'lib/red': '' });
    await verify();
    expect(actionsOf(await status())).toEqual(['BLOCKED blocked', 'RED reuse']);
    expect((await call('artifacts.status', only('app'))).counts).toEqual({
      artifacts: 2,
      evals: 2,
      execute: 0,
      reuse: 0,
      wait: 0,
      blocked: 1,
    });
  });

  it('says which files and dependencies changed', async () => {
    const { status, verify, write, root } = project(files);
    const { id } = await verify();
    write({ 'app/old.md': '2', 'app/new.md': '', 'lib/x': '' });
    rmSync(join(root, 'app/gone.md'));
    expect((await status())['app/e'].changes).toEqual({
      sinceRunId: id,
      files: ['-gone.md', '+new.md', 'old.md'],
      dependencies: ['lib'],
      summary: 'changed: -gone.md, +new.md, old.md; dependency lib changed',
    });
  });

  it('says only that the fingerprint changed when the manifest was too large to keep', async () => {
    const many = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`lib/${'x'.repeat(200)}${n}`, '']));
    const { status, verify, write } = project({ ...files, ...many });
    await verify(only('lib'));
    write({ 'lib/x': '' });
    expect((await status())['lib/e'].changes.summary).toBe('fingerprint changed');
  });
});

describe('the watched status', () => {
  async function watching() {
    const opened = project(files, { host: { kind: 'serve' } });
    await opened.verify();
    const states = async () => (await watchedStatusOf(opened.workspace).current()).artifacts.map(({ state }) => state);
    expect(await states()).toEqual(['PASS', 'PASS']);
    const save = (path, text) => {
      opened.write({ [path]: text });
      opened.workspace.changed('files', path);
    };
    return { ...opened, states, save };
  }

  it('follows saved files and declarations at once', async () => {
    const { states, save } = await watching();
    save('app/old.md', '2');
    expect(await states()).toEqual(['STALE', 'PASS']);
    save('app/old.md', '1');
    save('lib/index.artf', 'broken');
    await expect(states()).rejects.toMatchObject({ code: 'invalid-declaration' });
    save('lib/index.artf', files['lib/index.artf']);
    expect(await states()).toEqual(['PASS', 'PASS']);
  });

  it('follows results that are added, shared from a copy of the project, or forgotten', async () => {
    const { states, save, verify, again, core, status } = await watching();
    save('app/old.md', '2');
    expect(await states()).toEqual(['STALE', 'PASS']);
    await verify();
    expect(await states()).toEqual(['PASS', 'PASS']);
    save('app/old.md', '3');
    expect(await states()).toEqual(['STALE', 'PASS']);
    const copy = again({ copy: true });
    copy.write({ 'app/old.md': '3' });
    await copy.verify();
    expect(await states()).toEqual(['PASS', 'PASS']);
    storeOf(core).forgetKey((await status())['app/e'].key);
    expect(await states()).toEqual(['STALE', 'PASS']);
  });

  it('drops the Artifacts of a folder that is reported gone', async () => {
    const { states, root, workspace } = await watching();
    rmSync(join(root, 'app'), { recursive: true });
    workspace.changed('files', 'app');
    expect(await states()).toEqual(['PASS']);
  });

  it('announces a change that the watcher missed', async () => {
    const { states, write, core } = await watching();
    let shown;
    core.events.subscribe(({ topic }) => topic === 'artifacts' && states().then((now) => (shown = now)));
    write({ 'app/old.md': '2' });
    await states();
    await expect.poll(() => shown).toEqual(['STALE', 'PASS']);
  });
});
