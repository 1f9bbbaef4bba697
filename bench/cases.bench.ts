import { stringify } from 'yaml';
import { type BenchOptions, median, repeat, type Row, scratch, timeSignalbox } from './harness.ts';

const WORKFLOW = {
  instructions: 'Quote for the order, and have the quote approved.',
  states: {
    quote: { triggers: { manual: null }, transitions: [{ to: 'review', description: 'The quote is written.' }] },
    review: { type: 'human', instructions: 'Check it.', transitions: [{ to: 'done', description: 'Approve' }] },
    done: null,
  },
};

/** Each case has a recording of its own, with four replies, a file, a park and a decision. */
function filesOf(cases: number): Record<string, string> {
  const files: Record<string, string> = { 'workflows/quotes/workflow.yaml': stringify(WORKFLOW) };
  for (let n = 0; n < cases; n++) {
    files[`workflows/quotes/tests/order-${n}.test.yaml`] = stringify({
      title: `Order ${n}`,
      description: 'The quote is approved.',
      steps: [
        { send: `Quote for order ${n}.` },
        { parked: 'decision' },
        { decide: { to: 'done' } },
        { succeeded: true },
        { reply: { includes: `Order ${n}` } },
      ],
    });
    files[`workflows/quotes/tests/order-${n}.recording.yaml`] = stringify({
      version: 1,
      paths: [{ states: ['quote', 'review', 'done'] }],
      replies: [
        { state: 'quote', calls: [{ tool: 'write_file', args: { file_path: 'quote.md', content: `Total: ${n}` } }] },
        { state: 'quote', calls: [{ tool: 'archmax_advance', args: { to: 'review', reason: 'Written.' } }] },
        { state: 'review', as: 'parked', text: 'It is with the approver.' },
        { state: 'done', text: `Order ${n} is quoted.` },
      ],
    });
  }
  return files;
}

export async function measure({ repeats }: BenchOptions): Promise<Row[]> {
  const rows: Row[] = [];
  for (const cases of [1, 100, 1000]) {
    using folder = scratch(filesOf(cases));
    const options = { cwd: folder.path, env: { SIGNALBOX_HOME: `${folder.path}/home` } };
    const times = await repeat(repeats, async () => (await timeSignalbox(['test', '--replay'], options)).wallMs);
    rows.push({ work: `Replay ${cases.toLocaleString('en')} case(s)`, unit: 'ms', signalbox: median(times) });
  }
  return rows;
}
