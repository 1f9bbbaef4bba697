import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { verdictOf } from '#core/adapters/sandbox/results.ts';
import { sandboxOf } from '#core/adapters/sandbox/sandbox.ts';
import { AgentFiles } from '#core/adapters/tools/files/agent-files.ts';
import { runFileTool } from '#core/adapters/tools/files/run.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { isVisible } from '#core/domain/kernel/calls.ts';
// Hooks, and the file tools on a large mount, as the runtime calls them: with the kernel judging what is visible.
import { DEFAULT_LIMITS } from '#core/domain/workflow/spec.ts';
import { catalogOf } from '#core/workspace/catalog/catalog.ts';
import { loadWorkflow } from '#core/workspace/catalog/workflows.ts';
import { Core } from '#core/workspace/core.ts';
import { type BenchOptions, median, repeat, type Row, scratch } from './harness.ts';

const FILES = 20_000;
const LINE = 'The up goods train was held at the junction for the express to pass.\n';
const HOOK = `export default async ({ tools }) =>
  (await tools.readFile({ file_path: 'data/0/0.md' })).includes('junction') ? ok() : veto()`;

function workspaceFiles(): Record<string, string | Uint8Array> {
  const notes = Array.from({ length: FILES }, (_, n) => [`data/${n % 200}/${n}.md`, `${LINE.repeat(60)}Note ${n}.\n`]);
  return {
    ...Object.fromEntries(notes),
    'logs/big.log': Buffer.alloc(100 * 2 ** 20, LINE),
    'signalbox.toml': '[mounts.data]\npath = "data"\n[mounts.logs]\npath = "logs"\n',
    'workflows/look/workflow.yaml':
      'mounts: { allow_always: [data, logs] }\nstates: { look: { triggers: { manual: } } }',
  };
}

export async function measure({ repeats }: BenchOptions): Promise<Row[]> {
  using home = scratch();
  using folder = scratch(workspaceFiles());
  const core = new Core({ kind: 'cli', trusts: () => true }, { SIGNALBOX_HOME: home.path });
  const workspace = core.open(folder.path);
  const policy = { workflow: loadWorkflow(workspace, 'look').workflow, catalog: await catalogOf(workspace) };
  const sessionFolder = join(folder.path, 'sessions', 'one');
  const files = new AgentFiles({ workspace, sessionFolder, mounts: policy.catalog.mounts });
  const { signal } = new AbortController();
  const visible = (path: string): boolean => isVisible(policy, { state: 'look', caller: 'agent', variables: {} }, path);

  async function call(tool: string, args: JsonObject, expected: string): Promise<string> {
    const { text, changes = [] } = await runFileTool(tool, args, {
      files,
      isVisible: visible,
      forScript: false,
      signal,
    });
    if (!text.includes(expected)) throw new Error(`${tool} gave ${text.slice(0, 200)}`);
    for (const change of changes) files.apply(change);
    return text;
  }

  async function hook(): Promise<void> {
    const script = { kind: 'hook', source: HOOK, filename: 'hook.js', contractVersion: '2' } as const;
    const callTool = (tool: string, args: JsonObject): Promise<string> => call(tool, args, 'Note 0');
    const { verdict, reason } = verdictOf(
      await sandboxOf(core).run({ ...script, toolNames: ['read_file'], callTool, signal, limits: DEFAULT_LIMITS }),
    );
    if (verdict !== 'ok') throw new Error(reason);
  }

  const rows: Row[] = [];
  async function time(work: string, times: number, act: () => Promise<unknown>): Promise<void> {
    const samples = await repeat(times, async () => {
      const began = performance.now();
      await act();
      return performance.now() - began;
    });
    rows.push({ work, unit: 'ms', signalbox: median(samples) });
  }

  await time('First hook of a process', 1, hook);
  await time('A hook that reads a mounted file', 100 * repeats, hook);
  await time('100 such hooks at once', repeats, () => Promise.all(Array.from({ length: 100 }, hook)));
  await time('Write a session file', 100 * repeats, () =>
    call('write_file', { file_path: 'scratchpad/a.md', content: LINE }, 'wrote'),
  );

  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  const many = `${FILES.toLocaleString('en-US')} files`;
  await time(`glob, ${many}`, repeats, () => call('glob', { pattern: '**/*777.md', path: 'data' }, '/19777.md'));
  await time(`grep, ${many} (80 MB)`, repeats, () =>
    call('grep', { pattern: 'Note 19777.', path: 'data' }, '/19777.md'),
  );
  await time('Read 100 lines of a 100 MB log', repeats, () =>
    call('read_file', { file_path: 'logs/big.log', offset: 1e6 }, '1000100\t'),
  );
  await time('grep, a 100 MB log', repeats, () => call('grep', { pattern: 'derailed', path: 'logs' }, 'No matches'));
  rows.push({ work: 'Longest stall of the main thread in these searches', unit: 'ms', signalbox: delay.max / 1e6 });
  await core.close();
  return rows;
}
