import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { callerOf } from '#core/api/dispatcher.ts';
import { Core } from '#core/core.ts';
import { type BenchOptions, LAUNCHER, median, QUIET_ENV, repeat, type Row, scratch, timeProcess } from './harness.ts';

/** Long enough for every tool to trust the times of files that were just written. */
const SETTLE_MS = 2000;

/** A tool that runs `true` once for each package whose files have changed. */
interface Tool {
  command: [string, ...string[]];
  configure(packages: string[]): Record<string, string>;
  /** How many commands its output says that it ran. */
  ran(output: string, packages: number): number;
  /** Peers work in a committed git repository, where they are fastest. */
  modules?: string;
}

type Timings = Record<'first run' | 'nothing changed' | 'one file changed', number>;

const each = (packages: string[], file: string, text: (name: string) => string): Record<string, string> =>
  Object.fromEntries(packages.map((name) => [`packages/${name}/${file}`, text(name)]));

const signalbox: Tool = {
  command: [process.execPath, LAUNCHER, 'verify', '--all'],
  configure: (packages) =>
    each(packages, 'index.artf', (name) =>
      [
        `name = "${name}"`,
        '[evals.check]',
        'title = "It passes"',
        'profile = { kind = "runtime", command = "true", args = [] }',
        'payload.instruction = "Run the check."',
      ].join('\n'),
    ),
  ran: (output) => Number(/Summary: executed (\d+)/.exec(output)?.[1]),
};

function turbo(modules: string): Tool {
  const json = JSON.stringify;
  const root = { name: 'root', workspaces: ['packages/*'] };
  const locked = (name: string): [string, object][] => [
    [`packages/${name}`, { version: '1.0.0' }],
    [`node_modules/${name}`, { resolved: `packages/${name}`, link: true }],
  ];
  return {
    modules,
    command: [join(modules, '.bin', 'turbo'), 'run', 'check', '--output-logs=errors-only'],
    configure: (packages) => ({
      ...each(packages, 'package.json', (name) => json({ name, version: '1.0.0', scripts: { check: 'true' } })),
      'package.json': json({ ...root, private: true, packageManager: 'npm@11.19.1' }),
      'package-lock.json': json({
        lockfileVersion: 3,
        packages: { '': root, ...Object.fromEntries(packages.flatMap(locked)) },
      }),
      'turbo.json': json({
        noUpdateNotifier: true,
        remoteCache: { enabled: false },
        tasks: { check: { outputs: [] } },
      }),
    }),
    ran: (output, packages) => packages - Number(/(\d+) cached, \d+ total/.exec(output)?.[1]),
  };
}

function nx(modules: string): Tool {
  const json = JSON.stringify;
  return {
    modules,
    command: [join(modules, '.bin', 'nx'), 'run-many', '-t', 'check', '--output-style=static'],
    configure: (packages) => ({
      ...each(packages, 'project.json', (name) => json({ name, targets: { check: { command: 'true' } } })),
      'package.json': json({ name: 'root', private: true }),
      'nx.json': json({
        analytics: false,
        neverConnectToCloud: true,
        targetDefaults: { check: { cache: true, outputs: [] } },
      }),
    }),
    ran: (output, packages) =>
      packages - Number((/for (\d+) out of \d+ tasks/.exec(output) ?? /(\d+)\/\d+ hit/.exec(output))?.[1] ?? 0),
  };
}

function contentOf(seed: string): string {
  return createHash('shake256', { outputLength: 2048 }).update(seed).digest('hex');
}

/** `count` packages of `size` files of 4 KB. */
async function treeFor(tool: Tool, count: number, size: number): Promise<{ path: string } & Disposable> {
  const packages = Array.from({ length: count }, (_, index) => `p${index}`);
  const paths = packages.flatMap((name) =>
    Array.from({ length: size }, (_, index) => `packages/${name}/f${index}.txt`),
  );
  const files = Object.fromEntries(paths.map((path) => [path, contentOf(path)]));
  const tree = scratch({ ...files, ...tool.configure(packages), '.gitignore': 'node_modules\n.turbo\n.nx\n' });
  await sleep(SETTLE_MS);
  if (tool.modules) {
    const author = ['-c', 'user.name=bench', '-c', 'user.email=bench@example.invalid', '-c', 'gc.auto=0'];
    for (const args of [['init'], ['add', '-A'], [...author, 'commit', '-m', 'tree']]) {
      execFileSync('git', args, { cwd: tree.path, stdio: 'ignore' });
    }
    symlinkSync(tool.modules, join(tree.path, 'node_modules'), 'junction');
  }
  return tree;
}

async function timeTool(tool: Tool, repeats: number, count = 200, size = 100): Promise<Timings> {
  using tree = await treeFor(tool, count, size);
  using home = scratch();
  const [command, ...args] = tool.command;
  async function time(expected: number): Promise<number> {
    const run = await timeProcess(command, args, {
      cwd: tree.path,
      env: { SIGNALBOX_HOME: home.path, NX_TUI: 'false' },
    });
    const output = stripVTControlCharacters(run.stdout + run.stderr);
    if (run.exitCode === 0 && tool.ran(output, count) === expected) return run.wallMs;
    throw new Error(`${command} should have run ${expected} commands:\n${output.slice(-1500)}`);
  }
  const first = await time(count);
  await time(0);
  const cached = await repeat(repeats, () => time(0));
  let edits = 0;
  const edited = await repeat(repeats, () => {
    writeFileSync(join(tree.path, 'packages/p7/f7.txt'), contentOf(`edit ${edits++}`));
    return time(1);
  });
  return { 'first run': first, 'nothing changed': median(cached), 'one file changed': median(edited) };
}

/** What the Artifacts view waits for, from the watcher's report of a save; and how long the app is ever unresponsive. */
async function timeApp(repeats: number): Promise<Row[]> {
  using tree = await treeFor(signalbox, 200, 100);
  using home = scratch();
  const core = new Core({ kind: 'serve', trusts: () => true }, { ...QUIET_ENV, SIGNALBOX_HOME: home.path });
  try {
    const workspace = core.open(tree.path);
    const call = callerOf(core);
    // Loading modules from source is no part of what the built app does.
    await Promise.all([call('artifacts.check', {}), call('runs.list', {})]);
    const delay = monitorEventLoopDelay({ resolution: 1 });
    delay.enable();
    await call('runs.wait', { id: (await call('runs.start', {})).id });
    await call('reviews.board', {});
    let saves = 0;
    const samples = await repeat(Math.min(repeats, 200), async () => {
      const path = `packages/p${saves++}/f7.txt`;
      writeFileSync(join(tree.path, path), 'edited');
      const began = performance.now();
      workspace.changed('files', path);
      const { counts } = await call('reviews.board', {});
      if (counts.execute !== saves) throw new Error(`${saves} Artifacts should be stale, not ${counts.execute}.`);
      return performance.now() - began;
    });
    delay.disable();
    return [
      { work: 'App, 20,000 files: from a reported save to its status', unit: 'ms', signalbox: median(samples) },
      { work: 'App, 20,000 files: longest main-thread stall in a first run', unit: 'ms', signalbox: delay.max / 1e6 },
    ];
  } finally {
    await core.close();
  }
}

function rowsOf(subject: string, ours: Timings, peers: [string, Timings][] = []): Row[] {
  return (Object.keys(ours) as (keyof Timings)[]).map((work) => ({
    work: `${subject}: ${work}`,
    unit: 'ms',
    signalbox: ours[work],
    peers: Object.fromEntries(peers.map(([name, timings]) => [name, timings[work]])),
  }));
}

export async function measure({ peers, repeats }: BenchOptions): Promise<Row[]> {
  const ours = await timeTool(signalbox, repeats);
  const theirs: [string, Timings][] = [];
  for (const peer of peers ? [turbo, nx] : []) {
    theirs.push([peer.name, await timeTool(peer(join(peers ?? '', 'node_modules')), repeats)]);
  }
  return [
    ...rowsOf('Verify 200 Artifacts of 100 files', ours, theirs),
    ...rowsOf('Verify 200 Artifacts of 10 files', await timeTool(signalbox, repeats, 200, 10)),
    ...rowsOf('Verify 2,000 Artifacts of 10 files', await timeTool(signalbox, repeats, 2000, 10)),
    ...(await timeApp(repeats)),
  ];
}
