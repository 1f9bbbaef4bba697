import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { agent, artf } from '../../testing/declare.ts';
import { GREEN, jsonTool, node, review, toolsOf } from '../testing/review.ts';

const log = (step) =>
  `require('fs').appendFileSync('log', ['${step}', process.pid, process.env.ARTIFACTIZE_SESSION_DIR].join('|') + '\\n');`;
const STAY = 'console.log("ready"); setInterval(() => {}, 1000)';

function project({ start = STAY, stop = '', call = '', profile } = {}) {
  const views = {
    agent_sessions: { rig: { start: node(log('start') + start), stop: node(log('stop') + stop) } },
    agent_tools: {
      poke: jsonTool(`${log('call')} ${call}; return { content: [{ type: 'text', text: 'ok' }] }`, { session: 'rig' }),
    },
  };
  return { 'index.artf': artf('app', { ok: agent({ profile }) }, { views }) };
}

function stepsIn(root) {
  const lines = readFileSync(join(root, 'log'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.split('|'));
  return {
    steps: lines.map(([step]) => step),
    harness: Number(lines[0][1]),
    dirs: [...new Set(lines.map((line) => line[2]))],
  };
}

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

const POKE = { calls: [{ name: 'poke_app' }] };

it('starts once on first use, shares its folder, and is cleaned up before the outcome', async () => {
  const { root, outcome } = await review(project(), [POKE, POKE, GREEN]);
  const { steps, harness, dirs } = stepsIn(root);
  expect(outcome.result).toEqual({ verdict: 'GREEN' });
  expect(steps).toEqual(['start', 'call', 'call', 'stop']);
  expect([dirs.length, existsSync(dirs[0]), isRunning(harness)]).toEqual([1, false, false]);
});

it('never starts when unused', async () => {
  const { root } = await review(project(), [GREEN]);
  expect(readdirSync(root)).toEqual(['index.artf']);
});

it('fails every bound call once start has exited, and does not restart', async () => {
  const { root, error, toolbox } = await toolsOf(project({ start: 'process.exit(0)' }));
  expect(await error('poke_app')).toMatch('is not running');
  expect(await error('poke_app')).toMatch('is not running');
  await toolbox.close();
  expect(stepsIn(root).steps).toEqual(['start', 'stop']);
});

it('fails the current call when the harness dies under it', async () => {
  const call = `process.kill(Number(fs.readFileSync('log', 'utf8').split('|')[1])); setInterval(() => {}, 1000)`;
  expect(await (await toolsOf(project({ call }))).error('poke_app')).toMatch('is not running');
});

it('waits for a whole first line, and is cleaned up when the review is cancelled meanwhile', async () => {
  const cancel = new AbortController();
  const files = project({ start: 'process.stdout.write("almost"); setInterval(() => {}, 1000)' });
  const reply = () => (setTimeout(() => cancel.abort(), 500), POKE);
  const { root, outcome } = await review(files, [reply], { signal: cancel.signal });
  const { steps, harness } = stepsIn(root);
  expect([outcome.errorCode, steps.sort(), isRunning(harness)]).toEqual(['CANCELLED', ['start', 'stop'], false]);
});

it('turns a verdict into an error when stop fails, and still ends the harness', async () => {
  const { root, outcome } = await review(project({ stop: 'process.exit(1)' }), [POKE, GREEN]);
  expect(outcome).toMatchObject({ errorCode: 'AGENT_ERROR', error: expect.stringContaining('"rig" did not stop') });
  expect([outcome.result, isRunning(stepsIn(root).harness)]).toEqual([undefined, false]);
});

it('is stopped by the next review after its owner crashed, but not while the owner lives', async () => {
  const { root, core, toolbox, scratchDir } = await toolsOf(project());
  const from = (path) => JSON.stringify(new URL(path, import.meta.url).href);
  const script = `
    import { Core } from ${from('../../../workspace/core.ts')};
    import { loadProject } from ${from('../../project/project.ts')};
    import { Toolbox } from ${from('../toolbox.ts')};
    const [root, scratchDir] = process.argv.slice(1);
    const project = await loadProject(root);
    const context = { project, scope: project.artifacts, env: {}, scratchDir, signal: new AbortController().signal };
    globalThis.toolbox = new Toolbox(new Core({ kind: 'cli' }), context);
    await toolbox.call('poke_app', {});
    console.log('called');`;
  const owner = spawn(process.execPath, ['--input-type=module', '-e', script, root, scratchDir], { env: core.env });
  await once(owner.stdout, 'data');
  await toolbox.recover();
  const whileAlive = stepsIn(root).steps;
  owner.kill('SIGKILL');
  await once(owner, 'exit');
  await toolbox.recover();

  const { steps, harness, dirs } = stepsIn(root);
  expect([whileAlive, steps]).toEqual([
    ['start', 'call'],
    ['start', 'call', 'stop'],
  ]);
  expect([dirs.length, existsSync(dirs[0])]).toEqual([1, false]);
  await expect.poll(() => isRunning(harness)).toBe(false);
});
