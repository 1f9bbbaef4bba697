import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { stringify } from 'yaml';
import { startEndpoint } from './agent/endpoint.ts';
import {
  type BenchOptions,
  LAUNCHER,
  median,
  repeat,
  type Row,
  scratch,
  timeProcess,
  timeSignalbox,
} from './harness.ts';
import { serve } from './scale/served.ts';

/** Milliseconds, by the work that took them. */
type Figures = Record<string, number>;

const START = { triggers: { manual: null } };
const REPLAY = { kind: 'recording', name: 'main' } as const;
const to = (state: string): object[] => [{ to: state, description: 'When it is next.' }];
const count = (size: number): string => size.toLocaleString('en');
const range = (length: number): number[] => Array.from({ length }, (_, n) => n);

/** A workspace of workflows given by their states. `replies` are the recording of the workflow `main`. */
function workspace(
  workflows: Record<string, object>,
  { replies = [], files }: { replies?: object[]; files?: Record<string, string | Uint8Array> } = {},
): { cwd: string; env: NodeJS.ProcessEnv } & Disposable {
  const specs = Object.entries(workflows).map(([slug, states]) => [
    `workflows/${slug}/workflow.yaml`,
    stringify({ states }, { aliasDuplicateObjects: false }),
  ]);
  const recording = { 'workflows/main/tests/main.recording.yaml': JSON.stringify({ version: 1, replies }) };
  const [root, home] = [scratch({ ...Object.fromEntries(specs), ...recording, ...files }), scratch()];
  return {
    cwd: root.path,
    // With a secret to mask, as any real workspace has.
    env: { SIGNALBOX_HOME: home.path, SERVICE_TOKEN: 'bench-key-0123456789' },
    [Symbol.dispose]: () => [root, home].forEach((folder) => folder[Symbol.dispose]()),
  };
}

function family(children: number, kid: object): ReturnType<typeof workspace> {
  const tool = 'archmax_workflow_kid';
  const replies = [
    { state: 'work', calls: range(children).map((part) => ({ tool, args: { part } })) },
    { state: 'work', text: 'All done.' },
    { workflow: 'kid', state: 'end', text: 'Done.' },
  ];
  return workspace({ main: { work: { ...START, tools: { allow: [tool] } } }, kid }, { replies });
}

async function fanOut(children: number): Promise<Figures> {
  using folder = family(children, { end: START });
  const { wallMs, stdout } = await timeSignalbox(['run', 'main', 'Go.', '--replay', 'main', '--json'], folder);
  assert.equal(JSON.parse(stdout).auditTrail.length, children + 1);
  return { [`Fan-out of ${children} children`]: wallMs };
}

async function parkedFanOut(children: number): Promise<Figures> {
  using folder = family(children, { ask: { ...START, type: 'human', transitions: to('end') }, end: null });
  await using app = await serve(folder);
  const session = { session: 'family', wait: true };
  const parking = await app.time(() => app.call('sessions.send', { ...session, workflow: 'main', replies: REPLAY }));
  const deciding = await app.time(() => repeat(children, () => app.call('sessions.decide', { ...session, to: 'end' })));
  assert.equal((await app.call('sessions.get', session)).status, 'completed');
  return {
    [`Fan-out of ${children} children that all park`]: parking.wallMs,
    [`Deciding one of ${children} parked children, mean`]: deciding.wallMs / children,
    [`Longest stall with ${children} parked children`]: Math.max(parking.stallMs, deciding.stallMs),
  };
}

/** Copies the session `waiting` until there are enough. Every tenth copy has its request open. */
function crowd(root: string, sessions: number): void {
  const db = new Sqlite(join(root, 'sessions/.journal/journal.db'));
  db.exec(`
    WITH RECURSIVE numbers(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${sessions})
    INSERT INTO sessions (id, root, folder, workflow, status, seq, updated_at, summary)
      SELECT 's' || n, 's' || n, 's' || n, workflow, status, seq, updated_at - n, json_set(summary, '$.sessionId', 's' || n)
      FROM numbers, sessions;
    INSERT INTO entries SELECT key, entries.seq, at, events, large FROM sessions, entries WHERE key > 1;
    INSERT INTO requests
      SELECT sessions.id, sessions.id, kind, title, json_set(park, '$.id', sessions.id, '$.session', sessions.id),
        iif(key % 10, '{"to":"end"}', NULL), iif(key % 10, updated_at, NULL)
      FROM sessions, requests WHERE key > 1;`);
  db.close();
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

async function evidence(megabytes: number): Promise<Figures> {
  const content = randomBytes(megabytes * 1e6);
  const copy = { tool: 'copy_file', args: { source: 'docs/scan.bin', destination: 'scratchpad/scan.bin' } };
  using folder = workspace(
    {
      main: {
        ask: { ...START, type: 'human', evidence: ['docs/scan.bin'], transitions: [...to('end'), ...to('keep')] },
        keep: { tools: { allow: ['copy_file'] }, mounts: { allow: ['docs'] } },
        end: null,
      },
    },
    {
      replies: [
        { state: 'end', text: 'Done.' },
        { state: 'keep', calls: [copy] },
        { state: 'keep', text: 'Kept.' },
      ],
      files: { 'signalbox.toml': '[mounts.docs]\npath = "docs"\n', 'docs/scan.bin': content },
    },
  );
  await using app = await serve(folder);
  const send = (session: string, more = {}): Promise<unknown> =>
    app.call('sessions.send', { session, workflow: 'main', replies: REPLAY, wait: true, ...more });
  const decide = (session: string, state: string): Promise<unknown> =>
    app.call('sessions.decide', { session, to: state, wait: true });
  const figures: Figures = {};
  const time = async (what: string, work: () => Promise<unknown>): Promise<void> => {
    // Content that the journal has already would cost less.
    appendFileSync(join(folder.cwd, 'docs/scan.bin'), '.');
    const { wallMs, stallMs } = await app.time(work);
    figures[`${what}, ${megabytes} MB`] = wallMs;
    figures[`${what}, ${megabytes} MB: longest stall`] = stallMs;
  };
  await send('copying');
  await time('Parking on evidence', () => send('deciding'));
  await time('Deciding on edited evidence', () => decide('deciding', 'end'));
  await time('Deciding, then copying it', () => decide('copying', 'keep'));
  assert.match(JSON.stringify(await app.call('sessions.entries', { session: 'copying' })), /file\.changed/);
  await time('Attaching a file', async () => {
    const id = crypto.randomUUID();
    for (let offset = 0; offset < content.length; offset += 2 ** 20) {
      await app.call('sessions.upload', {
        id,
        size: content.length,
        offset,
        base64: content.toString('base64', offset, offset + 2 ** 20),
      });
    }
    await send('attaching', { files: { scan: { name: 'scan.bin', upload: id } } });
  });
  return figures;
}

async function editing(length: number): Promise<Figures> {
  const step = (n: number): object => ({ instructions: `Check part ${n}.`, transitions: to(`s${(n + 1) % length}`) });
  const states = Object.fromEntries(range(length).map((n) => [`s${n}`, { ...(n === 0 && START), ...step(n) }]));
  using folder = workspace({ main: states });
  await using app = await serve(folder);
  await app.call('workflows.catalog', {});
  const text = stringify({ states });
  const listing = await app.time(() => app.call('workflows.list', {}));
  const { wallMs, stallMs } = await app.time(() => app.call('workflows.validate', { workflow: 'main', text }));
  return {
    [`Validating ${count(length)} unsaved states`]: wallMs,
    [`Longest stall listing and validating ${count(length)} states`]: Math.max(listing.stallMs, stallMs),
  };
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
