import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { callerOf } from '#core/api/dispatcher.ts';
import { sessionsOf } from '#core/engine/inputs/sessions.ts';
import { createCore } from '#core/features/hosting/create-core.ts';
import type { Core } from '#core/workspace/core.ts';
import { type BenchOptions, median, type Row, scratch, timeSignalbox } from './harness.ts';

const TURNS = { short: 100, long: 9000 };
/** The turns of one sample. The short session is a new one for each, so that it stays short. */
const SAMPLE = 20;
const WORKFLOW = 'states:\n  chat:\n    triggers: { manual: null }\n    instructions: Answer in a word.\n';
/** In a process of its own, since to receive a long request takes processor time too. */
const MODEL = `import(${JSON.stringify(import.meta.resolve('./agent/endpoint.ts'))})
  .then(async ({ startEndpoint }) => process.stdout.write((await startEndpoint(0)).url))`;

let sent = 0;

/** The processor time of each turn. */
async function converse(core: Core, session: string, turns: number, wait = false): Promise<number> {
  const call = callerOf(core);
  const before = process.cpuUsage();
  for (let turn = 0; turn < turns; turn++) {
    const message = `Question ${sent++}: has the parcel for this order left the warehouse yet, and when will it reach the customer?`;
    await call('sessions.send', { workflow: 'chat', session, message, wait });
    await sessionsOf(core.workspace(core.current?.id)).idle(session);
  }
  const { user, system } = process.cpuUsage(before);
  const { exit } = await call('sessions.summary', { session });
  if (!exit?.success) throw new Error(`Session ${session} ended with ${JSON.stringify(exit)}.`);
  return (user + system) / 1000 / turns;
}

/** The two lengths take turns in one process, so that both run on code that is equally warm. */
async function rowsFor(
  work: string,
  core: Core,
  rounds: number,
  time: (session: string) => Promise<number>,
): Promise<Row[]> {
  const samples = { short: [] as number[], long: [] as number[] };
  for (let round = 0; round < rounds; round++) {
    const short = `short-${sent}`;
    await converse(core, short, TURNS.short - SAMPLE / 2);
    samples.short.push(await time(short));
    samples.long.push(await time('long'));
  }
  return (['short', 'long'] as const).map((length) => ({
    work: `${work}, at turn ${TURNS[length].toLocaleString('en')}`,
    unit: 'ms',
    signalbox: median(samples[length]),
  }));
}

export async function measure({ repeats }: BenchOptions): Promise<Row[]> {
  using folder = scratch({ 'workflows/chat/workflow.yaml': WORKFLOW });
  using home = scratch();
  using model = spawn(process.execPath, ['-e', MODEL]);
  const url = String((await once(model.stdout, 'data'))[0]);
  const env = { ARCHMAX_API_BASE_URL: url, ARCHMAX_API_KEY: 'none', ARCHMAX_MODEL: 'mock', SIGNALBOX_HOME: home.path };
  await using cores = new AsyncDisposableStack();
  const open = (more = {}): Core => {
    const core = cores.adopt(createCore({ kind: 'cli', trusts: () => true }, { ...env, ...more }), (own) =>
      own.close(),
    );
    core.open(folder.path);
    return core;
  };
  const command = async (session: string): Promise<number> =>
    (await timeSignalbox(['run', 'And now?', '--session', session], { cwd: folder.path, env })).wallMs;

  const core = open();
  // With a small window the requests are of about one size, so that only the history differs.
  const narrow = open({ SIGNALBOX_CONTEXT_TOKENS: '16000' });
  await converse(core, 'long', TURNS.long);
  const rounds = repeats * 3;
  return [
    ...(await rowsFor('CPU for a turn', core, rounds, (id) => converse(core, id, SAMPLE))),
    ...(await rowsFor('The same, giving the whole transcript', core, rounds, (id) => converse(core, id, SAMPLE, true))),
    ...(await rowsFor('`signalbox run`', core, repeats, command)),
    ...(await rowsFor('CPU for a turn in a window of 16,000 tokens', narrow, rounds, (id) =>
      converse(narrow, id, SAMPLE),
    )),
  ];
}
