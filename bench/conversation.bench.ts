import { callerOf } from '#core/api/dispatcher.ts';
import { sessionsOf } from '#core/engine/inputs/sessions.ts';
import { createCore } from '#core/features/hosting/create-core.ts';
import { startEndpoint } from './agent/endpoint.ts';
import { type BenchOptions, median, type Row, scratch, timeSignalbox } from './harness.ts';

const TURNS = { short: 100, long: 9000 };
/** The turns of one sample. The short session is a new one for each, so that it stays short. */
const SAMPLE = 20;
const WORKFLOW = 'states:\n  chat:\n    triggers: { manual: null }\n    instructions: Answer in a word.\n';

async function cpuMs(work: () => Promise<unknown>): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/** The two lengths take turns in one process, so that both run on code that is equally warm. */
export async function measure({ repeats }: BenchOptions): Promise<Row[]> {
  using folder = scratch({ 'workflows/chat/workflow.yaml': WORKFLOW });
  using home = scratch();
  using model = await startEndpoint(0);
  const env = {
    ARCHMAX_API_BASE_URL: model.url,
    ARCHMAX_API_KEY: 'none',
    ARCHMAX_MODEL: 'mock',
    SIGNALBOX_HOME: home.path,
  };
  const core = createCore({ kind: 'cli', trusts: () => true }, env);
  const workspace = core.open(folder.path);
  let sent = 0;

  async function converse(session: string, turns: number, wait = false): Promise<void> {
    const expected = model.requests + turns;
    for (let turn = 0; turn < turns; turn++) {
      const message = `Question ${sent++}: has the parcel for this order left the warehouse yet, and when will it reach the customer?`;
      await callerOf(core)('sessions.send', { workflow: 'chat', session, message, wait });
      await sessionsOf(workspace).idle(session);
    }
    if (model.requests < expected) throw new Error(`The model was not asked in each turn of ${session}.`);
  }

  const ways: Record<string, (session: string) => Promise<number>> = {
    'CPU for a turn': async (session) => (await cpuMs(() => converse(session, SAMPLE))) / SAMPLE,
    'CPU for a turn that gives the whole transcript': async (session) =>
      (await cpuMs(() => converse(session, SAMPLE, true))) / SAMPLE,
    '`signalbox run`': async (session) =>
      (await timeSignalbox(['run', 'And now?', '--session', session], { cwd: folder.path, env })).wallMs,
  };
  try {
    await converse('long', TURNS.long);
    const rows: Row[] = [];
    for (const [way, time] of Object.entries(ways)) {
      const samples = { short: [] as number[], long: [] as number[] };
      for (let round = 0; round < repeats * 3; round++) {
        const short = `short-${sent}`;
        await converse(short, TURNS.short - SAMPLE / 2);
        samples.short.push(await time(short));
        samples.long.push(await time('long'));
      }
      for (const length of ['short', 'long'] as const)
        rows.push({
          work: `${way}, at turn ${TURNS[length].toLocaleString('en')}`,
          unit: 'ms',
          signalbox: median(samples[length]),
        });
    }
    return rows;
  } finally {
    await core.close();
  }
}
