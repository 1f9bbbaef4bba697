import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { journalOf } from '#core/adapters/journal/open.ts';
import { callerOf } from '#core/api/dispatcher.ts';
import { createCore } from '#core/features/hosting/create-core.ts';
import { type BenchOptions, type Row, scratch } from './harness.ts';

const EDITS = 300;
const REWRITES = 2000;
const WORKFLOW = `states:
  work:
    triggers: { manual: null }
    tools: { allow: [edit_file, write_file, archmax_eval] }
    budget: { maxTurns: 1000 }
`;

type Attachments = Record<string, { name: string; base64: string }>;

const digestOf = (seed: number): string => createHash('sha256').update(`${seed}`).digest('hex');

/** The size of the journal once the agent has made these calls, which write `count` versions of a file. */
async function journalMbAfter(count: number, calls: object[], files?: Attachments): Promise<number> {
  const replies = [...calls.map((call) => ({ state: 'work', calls: [call] })), { state: 'work', text: 'Done.' }];
  using folder = scratch({
    'workflows/work/workflow.yaml': WORKFLOW,
    'workflows/work/tests/calls.recording.yaml': JSON.stringify({ version: 1, replies }),
  });
  using home = scratch();
  const core = createCore({ kind: 'cli', trusts: () => true }, { SIGNALBOX_HOME: home.path });
  try {
    const workspace = core.open(folder.path);
    const input = { workflow: 'work', session: 's', message: 'Go.', files, wait: true };
    await callerOf(core)('sessions.send', { ...input, replies: { kind: 'recording', name: 'calls' } });
    const versions = await journalOf(workspace).heldBy(['s']);
    if (versions.length < count) throw new Error(`The journal has ${versions.length} contents, not ${count}.`);
  } finally {
    await core.close();
  }
  return statSync(join(folder.path, 'sessions/.journal/journal.db')).size / 1e6;
}

function afterEdits(): Promise<number> {
  const words = Array.from({ length: 60_000 }, (_, n) => digestOf(n).slice(0, 16));
  const edits = Array.from({ length: EDITS }, (_, n) => ({
    tool: 'edit_file',
    args: {
      file_path: 'scratchpad/attachments/book.txt',
      old_string: words[(n * 7919) % words.length],
      new_string: `word${n}`,
    },
  }));
  return journalMbAfter(EDITS, edits, { book: { name: 'book.txt', base64: btoa(words.join('\n')) } });
}

function afterRewrites(): Promise<number> {
  const code = (from: number): string => `
    const file_path = 'scratchpad/orders.csv';
    const token = () => Math.random().toString(36).slice(2, 12);
    let csv = ${from} ? await tools.readFile({ file_path }) : 'id,order,customer,total,note\\n';
    for (let n = ${from}; n < ${from} + 100; n++) {
      const note = 'Sent on to the warehouse to be packed as ' + token() + ' soon';
      csv += [n, token(), token() + '@example.com', (Math.random() * 999).toFixed(2), note].join() + '\\n';
      await tools.writeFile({ file_path, content: csv });
    }`;
  const calls = Array.from({ length: REWRITES / 100 }, (_, n) => ({
    tool: 'archmax_eval',
    args: { code: code(n * 100) },
  }));
  return journalMbAfter(REWRITES, calls);
}

export async function measure(_options: BenchOptions): Promise<Row[]> {
  return [
    { work: 'Journal after 300 one-word edits of a 1 MB file', unit: 'MB', signalbox: await afterEdits() },
    {
      work: 'Journal after a script rewrites a growing 200 KB CSV 2,000 times',
      unit: 'MB',
      signalbox: await afterRewrites(),
    },
  ];
}
