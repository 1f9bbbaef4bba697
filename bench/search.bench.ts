// `search` over a mount of help articles, and `read_file` on documents, as the runtime calls them.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { utils, write } from '@e965/xlsx';
import { paragraph, pdfOf, textAt, wordOf } from '#core/adapters/documents/testing/samples.ts';
import { AgentFiles } from '#core/adapters/tools/files/agent-files.ts';
import { runFileTool } from '#core/adapters/tools/files/run.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { isVisible } from '#core/domain/kernel/calls.ts';
import { catalogOf } from '#core/workspace/catalog/catalog.ts';
import { loadWorkflow } from '#core/workspace/catalog/workflows.ts';
import { Core } from '#core/workspace/core.ts';
import { type BenchOptions, median, type Row, scratch, timeSignalbox } from './harness.ts';

const FILES = 20_000;
const VOCABULARY = 30_000;

let seed = 1;

/** Words as often as a language uses them: the second half as often as the first, and so on. */
function words(count: number, fromRank = 1): string {
  return Array.from({ length: count }, () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return `w${Math.floor(fromRank * (VOCABULARY / fromRank) ** (seed / 2_147_483_647))}x`;
  }).join(' ');
}

function times<T>(length: number, make: (index: number) => T): T[] {
  return Array.from({ length }, (_, index) => make(index));
}

function workspaceFiles(scale = 1): Record<string, string | Uint8Array> {
  const articles = times(FILES * scale, (n) => [`help/${n % 200}/${n}.md`, times(6, () => words(60)).join('\n\n')]);
  const rows = times(20_000 * scale, (n) => [n, n * 1.5, ...words(6).split(' ')]);
  return {
    ...Object.fromEntries(articles),
    'papers/short.pdf': pdfOf([textAt(50, 700, words(12))]),
    'papers/long.pdf': pdfOf(
      times(200 * scale, () => times(50, (line) => textAt(50, 800 - 15 * line, words(12))).join('')),
    ),
    'papers/long.docx': wordOf(times(5000 * scale, () => paragraph(words(30))).join('')),
    'papers/long.xlsx': write(utils.book_new(utils.aoa_to_sheet(rows)), { type: 'buffer', compression: true }),
    'signalbox.toml': '[mounts.help]\npath = "help"\n[mounts.papers]\npath = "papers"\n',
    'workflows/look/workflow.yaml':
      'mounts: { allow_always: [help, papers] }\nstates: { look: { triggers: { manual: }, tools: { allow: [search] } } }',
  };
}

/** A whole `signalbox run` whose recorded agent makes one call, in a new process that has nothing cached. */
async function wholeRuns(scale: number): Promise<Row[]> {
  const size = (full: number): string => (full * scale).toLocaleString('en');
  const read = (kind: string): object => ({ tool: 'read_file', args: { file_path: `papers/long.${kind}` } });
  const calls = {
    [`searches ${size(FILES)} files`]: { tool: 'search', args: { query: words(2, 50), path: 'help' } },
    [`reads a PDF of ${size(200)} pages`]: read('pdf'),
    [`reads a Word file of ${size(150_000)} words`]: read('docx'),
    [`reads a workbook of ${size(160_000)} cells`]: read('xlsx'),
  };
  const recordings = Object.values(calls).map((call, n) => [
    `workflows/look/tests/call-${n}.recording.yaml`,
    JSON.stringify({
      version: 1,
      replies: [
        { state: 'look', calls: [call] },
        { state: 'look', text: 'Done.' },
      ],
    }),
  ]);
  using home = scratch();
  using folder = scratch({ ...workspaceFiles(scale), ...Object.fromEntries(recordings) });
  const options = { cwd: folder.path, env: { SIGNALBOX_HOME: home.path } };
  const rows: Row[] = [];
  for (const [n, work] of Object.keys(calls).entries()) {
    const { wallMs, stdout } = await timeSignalbox(['run', 'Look.', '--replay', `call-${n}`, '--json'], options);
    if ((stdout.match(/w\d+x/g) ?? []).length < 10) throw new Error(`A run that ${work} gave ${stdout}`);
    rows.push({ work: `\`signalbox run\` that ${work}`, unit: 'ms', signalbox: wallMs });
  }
  return rows;
}

export async function measure({ repeats }: BenchOptions): Promise<Row[]> {
  using home = scratch();
  using folder = scratch(workspaceFiles());
  const core = new Core({ kind: 'cli', trusts: () => true }, { SIGNALBOX_HOME: home.path });
  let workspace = core.open(folder.path);
  const policy = { workflow: loadWorkflow(workspace, 'look').workflow, catalog: await catalogOf(workspace) };
  const sessionFolder = join(folder.path, 'sessions', 'one');

  async function time(tool: string, args: JsonObject, expected: string): Promise<number> {
    const began = performance.now();
    const { text } = await runFileTool(tool, args, {
      files: new AgentFiles({ workspace, sessionFolder, mounts: policy.catalog.mounts }),
      isVisible: (path, kind) => isVisible(policy, { state: 'look', caller: 'agent', variables: {}, tool }, path, kind),
      forScript: false,
      signal: core.closing,
    });
    if (!text.includes(expected)) throw new Error(`${tool} gave ${text.slice(0, 200)}`);
    return performance.now() - began;
  }
  const search = (query: string, expected = '/help/'): Promise<number> =>
    time('search', { query, path: 'help' }, expected);
  const read = (name: string, offset = 0): Promise<number> =>
    time('read_file', { file_path: `papers/${name}`, offset }, 'w');

  const rows: Row[] = [];
  const add = (work: string, signalbox: number): number => rows.push({ work, unit: 'ms', signalbox });
  add(`First search, which indexes ${FILES.toLocaleString('en-US')} files`, await search(words(2, 50)));
  const queries = {
    'two keywords': () => words(2, 50),
    'a question of eight words': () => `${words(6)} ${words(2, 50)}`,
    'only the commonest words': () => 'w1x w2x w3x',
  };
  for (const [kind, query] of Object.entries(queries)) {
    const samples: number[] = [];
    for (let run = 0; run < 20 * repeats; run++) samples.push(await search(query()));
    add(`search, ${kind}`, median(samples));
    add(`search, ${kind}: 95th percentile`, samples.sort((a, b) => a - b)[Math.floor(samples.length * 0.95)]!);
  }
  writeFileSync(join(folder.path, 'help/7/new.md'), 'derailment');
  add('search, just after a file was added', await search('derailment', 'new.md'));
  await core.closeWorkspace(workspace);
  workspace = core.open(folder.path);
  add('First search after a restart', await search(words(2, 50)));

  add('First PDF of a process, one page', await read('short.pdf'));
  add('Read a PDF of 200 pages', await read('long.pdf'));
  add('Read on in it', await read('long.pdf', 5000));
  add('Read a Word file of 150,000 words', await read('long.docx'));
  add('Read a workbook of 160,000 cells', await read('long.xlsx'));
  await core.close();
  return [...rows, ...(await wholeRuns(0.1)), ...(await wholeRuns(1))];
}
