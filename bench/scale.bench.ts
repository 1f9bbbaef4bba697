import assert from 'node:assert/strict';
import { startEndpoint } from './agent/endpoint.ts';
import { type BenchOptions, LAUNCHER, median, repeat, type Row, timeProcess, timeSignalbox } from './harness.ts';
import { changedWorkflow, editing, evidence, longSession, parkedFanOut, pruning, replaying } from './scale/in-app.ts';
import { verifying } from './scale/verifying.ts';
import { count, crowd, family, type Figures, range, START, to, workspace } from './scale/workspaces.ts';

async function fanOut(children: number): Promise<Figures> {
  using folder = family(children, { end: START });
  const { wallMs, stdout } = await timeSignalbox(['run', 'main', 'Go.', '--replay', 'main', '--json'], folder);
  assert.equal(JSON.parse(stdout).auditTrail.length, children + 1);
  return { [`Fan-out of ${children} children`]: wallMs };
}

async function crowded(sessions: number): Promise<Figures> {
  using folder = workspace({
    main: { ask: { ...START, type: 'human', transitions: to('end') }, end: null },
    chat: { end: START },
  });
  using model = await startEndpoint(0);
  const env = { ...folder.env, ARCHMAX_API_BASE_URL: model.url, ARCHMAX_API_KEY: 'none', ARCHMAX_MODEL: 'mock' };
  const online = { ...folder, env };
  await timeSignalbox(['run', 'main', 'Go.', '--session', 'waiting'], online);
  crowd(folder.cwd, sessions);
  // With no model it fails, and can be resumed.
  await timeProcess(process.execPath, [LAUNCHER, 'run', 'chat', 'Go.', '--session', 'stuck'], folder);
  const figures: Figures = {};
  for (const args of [
    ['sessions'],
    ['inbox'],
    ['reply', 'waiting', 'Why?'],
    ['decide', 'waiting', '--to', 'end'],
    ['resume', 'stuck'],
  ]) {
    figures[`\`${args[0]}\` among ${count(sessions)} sessions`] = (await timeSignalbox(args, online)).wallMs;
  }
  return figures;
}

/** Ten hooks guard each move. */
async function hooks(runs: number): Promise<Figures> {
  const moves = range(runs / 10);
  const after = range(10).map(() => ({ script: 'hooks/pass.js' }));
  const states = moves.map((n) => [`s${n}`, { ...(n === 0 && START), after, transitions: to(`s${n + 1}`) }]);
  const last = `s${moves.length}`;
  const replies = moves.map((n) => ({
    state: `s${n}`,
    calls: [{ tool: 'archmax_advance', args: { to: `s${n + 1}`, reason: 'Done here.' } }],
  }));
  using folder = workspace(
    { main: { ...Object.fromEntries(states), [last]: null } },
    {
      replies: [...replies, { state: last, text: 'All done.' }],
      files: { 'workflows/main/hooks/pass.js': 'export default () => ok()' },
    },
  );
  const { wallMs, stdout } = await timeSignalbox(['run', 'main', 'Go.', '--replay', 'main'], folder);
  assert.equal(stdout.trim(), 'All done.');
  return { [`A session with ${count(runs)} hook runs`]: wallMs };
}

/** Commands with next to nothing to do. */
async function startUp(): Promise<Figures> {
  const wait = { tool: 'archmax_wait', args: { reason: 'For the parcel.' } };
  const replies = [
    { state: 'work', text: 'Waiting.', calls: [wait] },
    { state: 'work', text: 'It came.' },
  ];
  using folder = workspace({ main: { work: START } }, { replies, files: { 'index.artf': 'name = "all"\n' } });
  await timeSignalbox(['run', 'main', 'Go.', '--replay', 'main', '--session', 'one'], folder);
  const figures: Figures = {};
  for (const command of COMMANDS) {
    const { wallMs, exitCode, stderr } = await timeProcess(process.execPath, [LAUNCHER, ...command.split(' ')], folder);
    // 1 is a finding, such as that no model is set up.
    assert.ok(exitCode === 0 || exitCode === 1, `${command}: ${stderr}`);
    figures[`\`signalbox ${command}\``] = wallMs;
  }
  return figures;
}

const COMMANDS = [
  '--help',
  'deliver one --trigger parcel',
  'status',
  'runs list',
  'config check',
  'cache list',
  'prune',
  'request list',
  'tools check',
  'models',
  'doctor',
  'init fresh',
];

export async function measure({ repeats }: BenchOptions): Promise<Row[]> {
  const usual = [
    [fanOut, 20],
    [parkedFanOut, 20],
    [crowded, 1000],
    [hooks, 100],
    [evidence, 5],
    [editing, 100],
    [changedWorkflow, 100],
    [longSession, 500],
    [replaying, 10],
    [pruning, 1000],
    [verifying, 200],
  ] as const;
  const works = usual.flatMap(([work, size]) => [() => work(size), () => work(size * 10)]);
  const rows: Row[] = [];
  for (const work of [startUp, ...works]) {
    const samples = await repeat(repeats, work);
    for (const name of Object.keys(samples[0] ?? {})) {
      rows.push({ work: name, unit: 'ms', signalbox: median(samples.map((sample) => sample[name] ?? Number.NaN)) });
    }
  }
  return rows;
}
