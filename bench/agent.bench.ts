import { globSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type Endpoint, startEndpoint } from './agent/endpoint.ts';
import { type BenchOptions, LAUNCHER, median, type Row, scratch, type Timed, timeProcess } from './harness.ts';

const WORKFLOW = `
states:
  write:
    triggers: { manual: }
    instructions: You write scratch files.
    budget: { maxTurns: 100000 }
`;

interface Contender {
  name: string;
  args(endpoint: Endpoint, folder: string, resume: boolean): string[];
}

const SIGNALBOX: Contender = {
  name: 'Signalbox',
  args: (_endpoint, _folder, resume) => [
    LAUNCHER,
    ...(resume ? ['resume', 'one'] : ['run', 'Write the files.', '--session', 'one']),
  ],
};

function launch(
  contender: Contender,
  endpoint: Endpoint,
  folder: string,
  { resume = false, signal }: { resume?: boolean; signal?: AbortSignal } = {},
): Promise<Timed> {
  const args = [
    '--require',
    join(import.meta.dirname, 'agent/peak-memory.cjs'),
    ...contender.args(endpoint, folder, resume),
  ];
  const env = {
    ARCHMAX_API_BASE_URL: endpoint.url,
    ARCHMAX_API_KEY: 'none',
    ARCHMAX_MODEL: 'mock',
    SIGNALBOX_HOME: join(folder, 'home'),
  };
  return timeProcess(process.execPath, args, { cwd: folder, env, signal, killSignal: 'SIGKILL' });
}

function sizesOf(pattern: string, folder: string): number[] {
  return globSync(pattern, { cwd: folder }).map((file) => statSync(join(folder, file)).size);
}

/** One whole process. It counts only with one request per step and every file on disk. */
async function loop(contender: Contender, steps: number): Promise<Record<string, number>> {
  using folder = scratch({ 'workflows/bench/workflow.yaml': WORKFLOW });
  using endpoint = await startEndpoint(steps);
  const { stdout, stderr, wallMs, startedAt } = await launch(contender, endpoint, folder.path);
  const files = sizesOf('**/f*.txt', folder.path).filter((size) => size === 200).length;
  if (stdout.trim() !== 'done' || endpoint.requests !== steps + 1 || files !== steps) {
    throw new Error(
      `${contender.name} made ${endpoint.requests} requests and ${files} files for ${steps} steps:\n${stderr}`,
    );
  }
  return {
    wallMs,
    firstRequestMs: (endpoint.first?.at ?? Number.NaN) - startedAt,
    peakMb: Number(/peak-kb (\d+)/.exec(stderr)?.[1]) * 0.001024,
    databaseMb: sizesOf('{run,sessions/.journal/journal}.db*', folder.path).reduce((sum, size) => sum + size) / 1e6,
  };
}

/** Kills the process while it waits for the reply after `steps`, then times a new one up to its first request. */
async function resume(contender: Contender, steps: number): Promise<Record<string, number>> {
  using folder = scratch({ 'workflows/bench/workflow.yaml': WORKFLOW });
  const kill = new AbortController();
  // LangGraph saves in the background, so each contender gets a moment to finish that.
  using holding = await startEndpoint(steps, { holdAt: steps, onHold: () => setTimeout(() => kill.abort(), 300) });
  await launch(contender, holding, folder.path, { signal: kill.signal }).catch(
    () => new Promise((gone) => setTimeout(gone, 100)),
  );
  using endpoint = await startEndpoint(steps);
  const { stderr, startedAt } = await launch(contender, endpoint, folder.path, { resume: true });
  if (endpoint.first?.step !== steps) throw new Error(`${contender.name} did not resume at step ${steps}:\n${stderr}`);
  return { firstRequestMs: endpoint.first.at - startedAt };
}

export async function measure({ peers, repeats }: BenchOptions): Promise<Row[]> {
  const others = (...names: string[]): Contender[] =>
    (peers ? names : []).map((name) => ({
      name,
      args: ({ url }, folder, resume) => [
        join(peers ?? '', 'agent.mjs'),
        name,
        url,
        folder,
        ...(resume ? ['resume'] : []),
      ],
    }));

  /** Contenders take turns, so that a slow spell of the machine falls on all of them. */
  async function compare(
    work: typeof loop,
    steps: number,
    rivals: Contender[],
  ): Promise<(label: string, figure: string) => Row> {
    const samples = new Map(
      [SIGNALBOX, ...rivals].map((contender): [Contender, Record<string, number>[]] => [contender, []]),
    );
    for (let round = 0; round < repeats; round++) {
      for (const [contender, taken] of samples) taken.push(await work(contender, steps));
    }
    return (label, figure) => {
      const of = (contender: Contender): number =>
        median(samples.get(contender)?.map((sample) => sample[figure] ?? Number.NaN) ?? []);
      const compared = Object.fromEntries(rivals.map((rival) => [rival.name, of(rival)]));
      return { work: label, unit: figure.endsWith('Ms') ? 'ms' : 'MB', signalbox: of(SIGNALBOX), peers: compared };
    };
  }

  // The first run of each fills the file and compile caches.
  for (const contender of [SIGNALBOX, ...others('langgraph-delta')]) await loop(contender, 10);
  const rows: Row[] = [];
  for (const steps of [10, 100, 400, 1000]) {
    const row = await compare(
      loop,
      steps,
      others('langgraph-delta', ...(steps === 400 ? ['deepagents'] : []), 'floor'),
    );
    rows.push(row(`Agent loop, ${steps} steps, whole process`, 'wallMs'));
    if (steps === 10) rows.push(row('Start to first model request', 'firstRequestMs'));
    if (steps >= 400) rows.push(row(`Journal after ${steps} steps`, 'databaseMb'));
    if (steps === 1000) rows.push(row('Peak memory at 1000 steps', 'peakMb'));
  }
  const resumed = await compare(resume, 400, others('langgraph-delta', 'floor'));
  return [...rows, resumed('Resume at step 400, to the first request', 'firstRequestMs')];
}
