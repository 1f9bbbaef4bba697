// What input costs under Anthropic's cache rules. BENCH_BASELINE names a built checkout of another version to compare.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import type { Recording } from '#core/domain/session/recording.ts';
import { type Claude, type Reply, startClaude } from './cost/claude.ts';
import { type Row, scratch, timeProcess } from './harness.ts';

const OWN = join(import.meta.dirname, '..');
const BASELINE = process.env.BENCH_BASELINE;
const CENTS_PER_TOKEN = 300 / 1e6;
const TURNS = 150;
/** How long a person takes to read an answer and write again. */
const PAUSE_MS = 45_000;

const ROUTES = {
  Anthropic: { protocol: 'anthropic', model: 'claude-sonnet-4-6' },
  OpenRouter: { protocol: 'compatible', model: 'anthropic/claude-sonnet-4.6' },
};
const SAMPLE_CASES = [
  ['approve-invoice', 'approved'],
  ['onboard-supplier', 'admitted'],
  ['screen-supplier', 'high-risk'],
] as const;

interface Work {
  files?: Record<string, string>;
  /** A checkout whose samples to copy in. */
  samplesOf?: string;
  script: (request: string) => Reply;
  run(signalbox: (...args: string[]) => Promise<void>, claude: Claude): Promise<void>;
}

async function centsFor(work: Work, checkout: string, route: keyof typeof ROUTES): Promise<number> {
  using folder = scratch(work.files);
  using home = scratch();
  for (const name of work.samplesOf ? ['workflows', 'skills', 'data', 'signalbox.toml'] : []) {
    cpSync(join(work.samplesOf!, name), join(folder.path, name), { recursive: true });
  }
  const env = { SIGNALBOX_HOME: home.path, BENCH_CLOCK_FILE: join(home.path, 'clock') };
  using claude = await startClaude(env.BENCH_CLOCK_FILE, work.script);
  const launch = ['--require', join(import.meta.dirname, 'cost/clock.cjs'), join(checkout, 'bin/signalbox.js')];
  const signalbox = async (...args: string[]): Promise<void> => {
    const ran = await timeProcess(process.execPath, [...launch, ...args], { cwd: folder.path, env });
    if (ran.exitCode !== 0) throw new Error(`signalbox ${args.join(' ')} failed:\n${ran.stdout}\n${ran.stderr}`);
  };
  const { protocol, model } = ROUTES[route];
  await signalbox('models', 'add', 'custom', '--url', claude.url, '--protocol', protocol, '--model', model);
  await work.run(signalbox, claude);
  return claude.cost * CENTS_PER_TOKEN;
}

/** Each turn reads a report of 10 to 30 KB. In a chat a person asks for each, and is answered; else it is one task. */
function readingReports(isChat: boolean): Work {
  const report = (turn: number): string =>
    Array.from({ length: 125 + ((turn * 97) % 250) }, (_, line) => `${turn}-${line},`.padEnd(79, ' late')).join('\n');
  const files = Object.fromEntries(Array.from({ length: TURNS }, (_, turn) => [`reports/${turn}.csv`, report(turn)]));
  const answer = 'The report shows that most trains ran late, and gives the minutes for each. '.repeat(5);
  let replies = 0;
  return {
    files: {
      ...files,
      'signalbox.toml': '[mounts.reports]\npath = "reports"\ngoverned = false\n',
      'workflows/desk/workflow.yaml': `states:\n  desk:\n    triggers: { manual: }\n    budget: { maxTurns: 1000 }\n`,
    },
    script(request) {
      if (request.includes('Summarise this conversation')) return { text: answer.repeat(10) };
      const turn = isChat ? replies++ / 2 : replies++;
      if (turn >= TURNS || !Number.isInteger(turn)) return { text: answer };
      return { calls: [{ tool: 'read_file', args: { file_path: `reports/${turn}.csv`, limit: 1000 } }] };
    },
    async run(signalbox, claude) {
      for (let turn = 0; turn < (isChat ? TURNS : 1); turn++) {
        await signalbox('run', `What does report ${turn} say?`, '--session', 'one');
        claude.pass(PAUSE_MS);
      }
      if (replies < TURNS) throw new Error(`The session ended after ${replies} replies.`);
    },
  };
}

/** A sample's case, with the replies of its demo recording. Both versions run the baseline's copy of the sample. */
function sample(workflow: string, name: string): Work {
  const samplesOf = BASELINE ?? OWN;
  const { replies }: Recording = parse(
    readFileSync(join(samplesOf, 'workflows', workflow, 'tests/demo.recording.yaml'), 'utf8'),
  );
  return {
    samplesOf,
    script(request) {
      const state = /## Current state: ([\w-]+)/.exec(request)?.[1];
      const isParked = !state || request.slice(-600).includes('Do not make or predict the decision');
      const role = request.includes('submit_verdict') ? 'rubric' : isParked ? 'parked' : undefined;
      const at = replies.findIndex((reply) => reply.as === role && (role || reply.state === state));
      return at < 0 ? { text: 'It is with a person now.' } : replies.splice(at, 1)[0]!;
    },
    run: (signalbox) => signalbox('test', workflow, name),
  };
}

export async function measure(): Promise<Row[]> {
  const works: [string, () => Work][] = [
    [`A chat of ${TURNS} turns`, () => readingReports(true)],
    [`One task of ${TURNS} steps`, () => readingReports(false)],
    ...SAMPLE_CASES.map(([workflow, name]): [string, () => Work] => [workflow, () => sample(workflow, name)]),
  ];
  const rows: Row[] = [];
  for (const [name, work] of works) {
    for (const route of ['Anthropic', 'OpenRouter'] as const) {
      const peers = BASELINE ? { baseline: await centsFor(work(), BASELINE, route) } : undefined;
      const signalbox = await centsFor(work(), OWN, route);
      rows.push({ work: `${name}, ${route}: cents of input`, unit: 'count', signalbox, peers });
    }
  }
  return rows;
}
