import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { tempFolder, writeFiles } from '#core/testing/folders.ts';
import { adoptRun } from '#core/verify/run/drive.ts';
import { submitRun } from '#core/verify/run/submit.ts';
import { storeOf } from '#core/verify/store/verification-store.ts';
import { artf, human } from '#core/verify/testing/declare.ts';
import { check, controls, held, project, statesOf } from '#core/verify/testing/project.ts';
import { pressCtrlC } from '../testing/ctrl-c.ts';
import { signalbox } from '../testing/signalbox.ts';

function terminal(files) {
  const control = controls();
  const opened = project(files, {}, control);
  const run = (...args) => signalbox(args, { root: opened.root, env: control.env });
  const json = async (...args) => JSON.parse((await run(...args, '--json')).stdout);
  return { ...opened, run, json, latest: async () => (await opened.call('runs.list', {}))[0].id };
}

const pair = {
  'app/index.artf': artf('app', { unit: check('app', { needs: ['lib'] }) }),
  'lib/index.artf': artf('lib', { unit: check('lib') }),
};
const slow = { 'index.artf': artf('app', { e: held('e', { mutex: ['use-computer'] }) }) };

describe('verify', () => {
  it('waits, prints a line for each request, and exits with the outcome', async () => {
    const { run, write } = terminal(pair);
    expect(await run('verify', 'app')).toMatchObject({
      exitCode: 4,
      stdout: expect.stringContaining('Add --recursive'),
    });
    expect((await run('verify', 'app', '--recursive', '--wait')).exitCode).toBe(0);
    write({ 'app/red': '' });
    expect(await run('status')).toMatchObject({
      exitCode: 1,
      stdout: expect.stringMatching(
        /changed: \+red[^]*Verify actions: will execute 1, will reuse 1, wait 0, blocked 0$/,
      ),
    });
    const { exitCode, stdout, stderr } = await run('verify', '--all');
    expect(exitCode).toBe(1);
    expect(stdout).toMatch(
      /^ {2}app\/unit \[run-\w+-1]: RED\n {2}lib\/unit \[run-\w+-2]: GREEN \(reused from run-\w+\)$/m,
    );
    expect(stdout).toMatch(
      /Summary: executed 1 \(runtime 1, agent 0, human 0\), reused 1 \(runtime 1, agent 0, human 0\)$/,
    );
    expect(stderr).toContain('The command exited with code 1.');
  });

  it('streams JSON lines under --watch, and exits with 5 when sign-offs are deferred', async () => {
    const { run } = terminal({ 'index.artf': artf('app', { sign: human(), unit: check('unit') }) });
    const { stdout, exitCode } = await run('verify', '--all', '--defer-human', '--watch', '--json');
    const lines = stdout.split('\n').map((line) => JSON.parse(line));
    expect(lines).toContainEqual({
      kind: 'eval_result',
      data: expect.objectContaining({ evalId: 'app/unit', status: 'GREEN' }),
    });
    expect([exitCode, lines.at(-1).kind, lines.at(-1).data.status]).toEqual([5, 'outcome', 'SIGNOFFS_PENDING']);
  });

  it('selects from lists and files, in order and without duplicates', async () => {
    const { json } = terminal(pair);
    const folder = tempFolder({
      lines: '\uFEFFlib\r\n\r\napp\r\nlib\r\n',
      array: '["lib/unit", "app/unit"]',
      broken: '[1]',
    });
    const selectors = [
      ['--evals', 'lib/unit, app/unit,lib/unit'],
      ['--artifacts-file', join(folder, 'lines')],
      ['--evals-file', join(folder, 'array')],
    ];
    for (const selector of selectors) {
      expect(Object.keys(statesOf(await json('verify', '--max-executions', '0', ...selector)))).toEqual([
        'lib/unit',
        'app/unit',
      ]);
    }
    expect((await json('verify', '--evals-file', join(folder, 'broken'))).error).toContain('JSON array of strings');
  });

  it.each([
    [''],
    ['app --all'],
    ['--all --ignore-gates'],
    ['--all --detach --timeout-ms 5'],
    ['--all --jobs 0'],
    ['--all --reuse-only robot'],
    ['nope'],
  ])('exits with 2 on "%s"', async (args) => {
    expect(await terminal(pair).run('verify', ...args.split(' ').filter(Boolean))).toMatchObject({
      exitCode: 2,
      stdout: '',
    });
  });

  it('starts no Run, and leaves no process, when a first verification meets a broken declaration', async () => {
    const { run, json, root } = terminal({ 'index.artf': 'name = 1' });
    expect(await run('verify', '--all')).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('index.artf:1:1'),
    });
    expect(await json('runs', 'list')).toEqual([]);
    if (process.platform === 'win32') return;
    await expect
      .poll(() => String(execFileSync('ps', ['-Aww', '-o', 'args'])))
      .not.toContain(`background-run.worker.cjs ${root}`);
  });

  it('verifies for the first time a large folder that status has hashed', async () => {
    const files = Object.fromEntries(Array.from({ length: 8000 }, (_, n) => [`lib/${n}`, '']));
    const { run } = terminal({ ...pair, ...files });
    await run('status');
    expect((await run('verify', '--all')).exitCode).toBe(0);
  });

  it('finishes the rest where nobody can sign, says who must, and takes the answer later', async () => {
    const { run, signOffs, sign, call } = terminal({
      'index.artf': artf('app', { sign: human(), unit: check('unit') }),
    });
    expect(await run('verify', '--all')).toMatchObject({
      exitCode: 5,
      stdout: expect.stringMatching(/app\/unit .*GREEN\nA person must sign off app\/sign \(It is approved\)/),
    });
    await sign(signOffs()[0].id);
    expect((await call('runs.list', {}))[0].now.counts).toEqual({ GREEN: 2 });
    expect((await run('verify', '--all')).exitCode).toBe(0);
  });

  it('waits for a person under --wait, until --timeout-ms cancels the Run', async () => {
    const { run, call } = terminal({ 'index.artf': artf('app', { sign: human() }) });
    expect(await run('verify', '--all', '--wait', '--timeout-ms', '500')).toMatchObject({
      exitCode: 3,
      stderr: expect.stringContaining('cancelled after 500 ms'),
    });
    expect(await call('runs.list', {})).toMatchObject([{ errorCode: 'CANCELLED' }]);
  });

  it('only submits under --detach', async () => {
    const { json, run, release, started } = terminal(slow);
    const { run: id, state } = await json('verify', '--all', '--detach');
    await started('e');
    expect([state, (await run('runs', 'show', id, '--wait', '--timeout-ms', '1')).exitCode]).toEqual(['RUNNING', 3]);
    release('e', 1);
    expect((await run('runs', 'watch', id)).exitCode).toBe(1);
    expect(await json('runs', 'list')).toMatchObject([{ id, status: 'RED' }]);
  });

  it('ends a Run whose declarations change before it is taken over', async () => {
    const { workspace, core, write, show, again } = terminal(pair);
    const { id } = (await submitRun(workspace, { selection: { kind: 'all' } })).run;
    write({ 'lib/index.artf': artf('lib', { unit: check('other') }) });
    expect(await adoptRun(again().workspace, { id, owner: storeOf(core).owner.id })).toBeUndefined();
    expect(await show(id)).toMatchObject({ status: 'ERROR', errorCode: 'INPUT_CHANGED', executionsStarted: 0 });
  });
});

describe('a Run belongs to the product', () => {
  it('goes on, without starting anything twice, when the command is interrupted', async () => {
    const { run, started, release, ended, latest, starts } = terminal(slow);
    const waiting = run('verify', '--all');
    await started('e');
    await pressCtrlC(waiting);
    expect(await waiting).toMatchObject({ exitCode: 130, stderr: expect.stringContaining('The Run goes on') });
    release('e');
    expect([(await ended(await latest())).status, starts()]).toEqual(['GREEN', ['e']]);
  });

  it('is cancelled by SIGTERM, which leaves no process', async ({ skip }) => {
    skip(process.platform === 'win32', 'Windows has no SIGTERM');
    const { run, started, show, latest, root } = terminal(slow);
    const waiting = run('verify', '--all');
    await started('e');
    waiting.kill('SIGTERM');
    expect([(await waiting).exitCode, (await show(await latest())).errorCode]).toEqual([143, 'CANCELLED']);
    await expect.poll(() => String(execFileSync('ps', ['-Aww', '-o', 'args']))).not.toContain(root);
  });

  it('is handed over midway when the command was running a brief eval itself', async () => {
    const { alterStore, run, core, started, release, ended, latest, starts, verify, write } = terminal({
      'a/index.artf': artf('a', { e: held('a') }),
      'b/index.artf': artf('b', { e: check('b', { needs: ['a'] }) }),
    });
    release('a');
    await verify();
    alterStore(`UPDATE executions SET json = json_set(json, '$.durationMs', 1)`);
    release('a', '');
    write({ 'a/x': '' });
    const waiting = run('verify', '--all');
    await started('a', 'b', 'a');
    const id = await latest();
    expect(storeOf(core).controlOf(id).owner).toMatch(`${waiting.pid}-`);
    await pressCtrlC(waiting);
    release('a');
    expect([(await waiting).exitCode, (await ended(id)).status, starts()]).toEqual([
      130,
      'GREEN',
      ['a', 'b', 'a', 'b'],
    ]);
  });

  it('holds nothing once its process is dead, but its sign-off stays open', async () => {
    const { json, started, start, core, reaches, release, ended, show, signOffs } = terminal({
      ...slow,
      doc: '',
      'doc.artf': artf('doc', { sign: human() }),
    });
    const { run: id } = await json('verify', '--all', '--detach');
    await started('e');
    await reaches(id, { 'doc/sign': 'WAITING_HUMAN' });
    const waiter = await start({ selection: { kind: 'artifact', artifactId: 'app' }, force: true });
    await expect.poll(async () => (await show(waiter)).requests[0].blockedReason).toContain(id);
    process.kill(Number.parseInt(storeOf(core).controlOf(id).owner), 'SIGKILL');
    await started('e', 'e');
    release('e');
    expect((await ended(waiter)).status).toBe('GREEN');
    expect([statesOf(await show(id)), signOffs().length]).toEqual([
      { 'app/e': 'OWNER_DIED', 'doc/sign': 'WAITING_HUMAN' },
      1,
    ]);
  });

  it('is cancelled from another terminal', async () => {
    const { run, started, latest } = terminal(slow);
    const waiting = run('verify', '--all');
    await started('e');
    expect((await run('runs', 'cancel', await latest())).exitCode).toBe(0);
    expect(await waiting).toMatchObject({ exitCode: 2, stdout: expect.stringContaining('cancelled') });
  });
});

it('checks declarations and shows their graph', async () => {
  const { run, json, root } = terminal(pair);
  expect((await run('config', 'check')).stdout).toBe('Folder configuration is valid.');
  expect(await json('config', 'check')).toEqual({ ok: true, artifacts: 2, evals: 2 });
  expect(Object.keys((await json('config', 'graph', 'lib')).artifacts)).toEqual(['lib']);
  expect(await json('config', 'graph', 'lib', '--impact')).toMatchObject({
    relations: [{ source: 'lib', target: 'app', kind: 'instruction', cyclic: false }],
    components: [
      { artifacts: ['lib'], gates: [] },
      { artifacts: ['app'], dependencies: [0], gates: ['lib/unit'] },
    ],
  });
  writeFiles(root, { 'lib/index.artf': 'name = 1' });
  expect(await run('config', 'check')).toMatchObject({
    exitCode: 2,
    stderr: 'error: lib/index.artf:1:1: name: Expected a string.',
  });
});

it('lists, shows, removes and prunes', async () => {
  const { run, json, verify } = terminal(pair);
  await verify();
  const [{ key }] = await json('cache', 'list');
  expect(await json('cache', 'show', key)).toMatchObject({ evalId: 'app/unit', result: { verdict: 'GREEN' } });
  await run('cache', 'rm', key);
  expect((await run('cache', 'show', key)).exitCode).toBe(4);
  expect([(await json('prune', '--older-than', '7d')).removed.length, (await json('prune')).removed.length]).toEqual([
    0, 2,
  ]);
});
