import { execFileSync, spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { readTextIfPresent } from '#core/platform/storage/files.ts';

/** What each `*.bench.ts` exports. */
export interface Benchmark {
  measure(options: BenchOptions): Promise<Row[]>;
}

export interface BenchOptions {
  /** The folder where the peers are installed, with the scripts of `bench/peers`. Absent under `--no-peers`. */
  peers?: string;
  repeats: number;
}

/** One line of the table. Lower is better. */
export interface Row {
  work: string;
  unit: 'ms' | 'MB' | 'count';
  signalbox: number;
  peers?: Record<string, number>;
}

export const LAUNCHER: string = join(import.meta.dirname, '..', 'bin', 'signalbox.js');

/** No inherited keys, and no telemetry or update checks, for Signalbox and its peers alike. */
export const QUIET_ENV: NodeJS.ProcessEnv = {
  PATH: process.env.PATH,
  HOME: process.env.HOME,
  DO_NOT_TRACK: '1',
  LANGSMITH_TRACING: 'false',
  NODE_RED_DISABLE_TELEMETRY: '1',
  NX_DAEMON: 'false',
  NX_NO_CLOUD: 'true',
  TURBO_NO_UPDATE_NOTIFIER: '1',
  TURBO_TELEMETRY_DISABLED: '1',
  npm_config_update_notifier: 'false',
};

export function installPeers(): string {
  const folder = join(tmpdir(), 'signalbox-bench-peers');
  const stamp = join(folder, 'installed.json');
  cpSync(join(import.meta.dirname, 'peers'), folder, { recursive: true });
  const wanted = readTextIfPresent(join(folder, 'package.json')) ?? '';
  if (readTextIfPresent(stamp) !== wanted) {
    execFileSync('npm', ['install', '--ignore-scripts', '--loglevel=error'], { cwd: folder, stdio: 'inherit' });
    writeFileSync(stamp, wanted);
  }
  return folder;
}

/** A temporary folder holding `files`. Declare it with `using`. */
export function scratch(files: Record<string, string | Uint8Array> = {}): { path: string } & Disposable {
  const path = realpathSync(mkdtempSync(join(tmpdir(), 'signalbox-bench-')));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), content);
  }
  return { path, [Symbol.dispose]: () => rmSync(path, { recursive: true, force: true }) };
}

export interface Timed {
  startedAt: number;
  wallMs: number;
  exitCode: number | null;
  stdout: string;
  stderr: string;
}

/** Times a whole process, from spawn to exit. */
export async function timeProcess(command: string, args: string[], options: SpawnOptions = {}): Promise<Timed> {
  const startedAt = performance.now();
  const child = spawn(command, args, { ...options, env: { ...QUIET_ENV, ...options.env }, stdio: 'pipe' });
  const [stdout, stderr, [exitCode]] = await Promise.all([
    child.stdout.toArray(),
    child.stderr.toArray(),
    once(child, 'close') as Promise<[number | null]>,
  ]);
  const wallMs = performance.now() - startedAt;
  return {
    startedAt,
    wallMs,
    exitCode,
    stdout: Buffer.concat(stdout).toString(),
    stderr: Buffer.concat(stderr).toString(),
  };
}

/** Times the built command line, and throws unless it succeeds. */
export async function timeSignalbox(args: string[], options: SpawnOptions): Promise<Timed> {
  const run = await timeProcess(process.execPath, [LAUNCHER, ...args], options);
  if (run.exitCode !== 0) throw new Error(`signalbox ${args.join(' ')} exited with ${run.exitCode}:\n${run.stderr}`);
  return run;
}

export async function repeat<T>(times: number, sample: () => Promise<T>): Promise<T[]> {
  const samples: T[] = [];
  while (samples.length < times) samples.push(await sample());
  return samples;
}

export function quantile(samples: readonly number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(share * samples.length) - 1)] ?? Number.NaN;
}

export function median(samples: readonly number[]): number {
  return quantile(samples, 0.5);
}

export async function timeMs(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}
