import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { callerOf } from '#core/api/dispatcher.ts';
import { Core } from '#core/workspace/core.ts';
import { type BenchOptions, LAUNCHER, median, QUIET_ENV, repeat, type Row, scratch, timeProcess } from './harness.ts';

/** Long enough for every tool to trust the times of files that were just written. */
const SETTLE_MS = 2000;
/** A first run that takes longer is not repeated. */
const ONE_SAMPLE_MS = 10_000;

/** A tool that runs `true` once for each package whose files have changed. */
interface Tool {
  name: string;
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
  name: 'Signalbox',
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
    name: 'turbo',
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
    name: 'nx',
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
  // Or the disk would still be writing the tree out during the first run.
  execFileSync('sync');
  return tree;
}

/** A tool with a tree and a state of its own. */
interface Bench extends Disposable {
  /** Times one command, which must run this many checks. */
  time(expected: number): Promise<number>;
  edit(seed: string): void;
}

async function benchFor(tool: Tool, count: number, size: number): Promise<Bench> {
  const folders = new DisposableStack();
  const tree = folders.use(await treeFor(tool, count, size));
  const env = { SIGNALBOX_HOME: folders.use(scratch()).path, NX_TUI: 'false' };
  const [command, ...args] = tool.command;
  return {
    async time(expected) {
      const run = await timeProcess(command, args, { cwd: tree.path, env });
      const output = stripVTControlCharacters(run.stdout + run.stderr);
      if (run.exitCode === 0 && tool.ran(output, count) === expected) return run.wallMs;
      throw new Error(`${command} should have run ${expected} commands:\n${output.slice(-1500)}`);
    },
    edit: (seed) => writeFileSync(join(tree.path, 'packages/p7/f7.txt'), contentOf(seed)),
    [Symbol.dispose]: () => folders.dispose(),
  };
}

/** The tools take turns, so that a slow spell of the machine falls on all of them. Each first run has a new tree. */
async function timeTools(tools: Tool[], repeats: number, count: number, size: number): Promise<Timings[]> {
  using open = new DisposableStack();
  const entrants: { tool: Tool; bench: Bench; first: number[]; cached: number[]; edited: number[] }[] = [];
  for (const tool of tools) {
    const bench = open.use(await benchFor(tool, count, size));
    entrants.push({ tool, bench, first: [await bench.time(count)], cached: [], edited: [] });
    await bench.time(0);
  }
  for (let round = 1; round < repeats; round++) {
    for (const { tool, first } of entrants.filter((entrant) => (entrant.first[0] ?? 0) < ONE_SAMPLE_MS))
      first.push(await open.use(await benchFor(tool, count, size)).time(count));
  }
  for (let round = 0; round < repeats * 3; round++) {
    for (const { bench, cached } of entrants) cached.push(await bench.time(0));
  }
  for (let round = 0; round < repeats * 3; round++) {
    for (const { bench, edited } of entrants) {
      bench.edit(`edit ${round}`);
      edited.push(await bench.time(1));
    }
  }
  return entrants.map(({ first, cached, edited }) => ({
    'first run': median(first),
    'nothing changed': median(cached),
    'one file changed': median(edited),
  }));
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

async function rowsFor(tools: Tool[], repeats: number, count: number, size: number): Promise<Row[]> {
  const [ours, ...theirs] = await timeTools(tools, repeats, count, size);
  return Object.entries(ours ?? {}).map(([work, ms]) => ({
    work: `Verify ${count.toLocaleString('en')} Artifacts of ${size} files: ${work}`,
    unit: 'ms',
    signalbox: ms,
    peers: Object.fromEntries(theirs.map((timings, index) => [tools[index + 1]?.name, timings[work as keyof Timings]])),
  }));
}

export async function measure({ peers, repeats }: BenchOptions): Promise<Row[]> {
  const rivals = peers ? [turbo, nx].map((peer) => peer(join(peers, 'node_modules'))) : [];
  return [
    ...(await rowsFor([signalbox, ...rivals], repeats, 200, 100)),
    // These have no peer to be compared with, and only show how the time grows.
    ...(await rowsFor([signalbox], 1, 200, 10)),
    ...(await rowsFor([signalbox], 1, 2000, 10)),
    ...(await timeApp(repeats)),
  ];
}
