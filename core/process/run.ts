import type { ChildProcess, StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { spawn } from 'cross-spawn';
import type { Environment } from '../core.ts';
import { codeOf, messageOf, SignalboxError } from '../pure/errors.ts';
import { Capture, type Stream, STREAMS } from './output.ts';
import { GRACE_MS, stopTree } from './tree.ts';

/** The exit code of a Windows process that was interrupted with its console, which is no answer of its own. */
const WINDOWS_CTRL_C = 0xc000013a;

/** Arguments are literal: no shell reads them. A bare command is found on the `PATH` (and `PATHEXT`) of `env`. */
export interface Invocation {
  command: string;
  args: readonly string[];
  cwd: string;
  /** The whole environment: nothing else is inherited. */
  env: Environment;
}

export interface RunOptions extends Invocation {
  /** Empty by default. */
  stdin?: string;
  /** No deadline by default. */
  timeoutMs?: number;
  signal?: AbortSignal;
  /** How much of the start of each stream the result keeps: 128 KiB by default. */
  captureBytes?: number;
  /** Files that the process writes its raw streams to, directly. To follow such output live, read the files. */
  logs?: Record<Stream, string>;
  /** Receives output as it arrives, unless it goes to `logs`. */
  onOutput?: (stream: Stream, chunk: Buffer) => void;
}

export type Ending =
  | { kind: 'exited'; exitCode: number }
  | { kind: 'signalled'; signal: string }
  | { kind: 'timeout' }
  | { kind: 'cancelled' }
  | { kind: 'unstarted'; message: string };

export interface ProcessResult {
  ending: Ending;
  stdout: Buffer;
  stderr: Buffer;
  /** Which streams were longer than `captureBytes`. */
  truncated: Record<Stream, boolean>;
  durationMs: number;
}

/**
 * Runs a command, and resolves once it and all that it started have stopped. How it ended is a value, never a
 * rejection. For a long-lived process give no timeout, watch `onOutput`, and abort `signal` to stop it.
 */
export async function runProcess(options: RunOptions): Promise<ProcessResult> {
  const began = performance.now();
  const limit = options.captureBytes ?? 128 * 1024;
  const output = { stdout: new Capture(limit), stderr: new Capture(limit) };
  const ending: Ending = options.signal?.aborted ? { kind: 'cancelled' } : await supervise(options, output);
  return {
    ending,
    stdout: output.stdout.bytes,
    stderr: output.stderr.bytes,
    truncated: { stdout: output.stdout.truncated, stderr: output.stderr.truncated },
    durationMs: Math.round(performance.now() - began),
  };
}

/** Starts a program and leaves it running, even after this process ends. Throws `spawn-failed` if it cannot start. */
export async function launchProcess(invocation: Invocation): Promise<void> {
  const { command, args, cwd, env } = invocation;
  try {
    const child = spawn(command, args, { cwd, env, stdio: 'ignore', detached: true });
    await once(child, 'spawn');
    child.unref();
  } catch (error) {
    throw new SignalboxError('spawn-failed', whyUnstarted(error, invocation), { cause: error });
  }
}

/** How a process ended, as a sentence. */
export function describeEnding(ending: Ending): string {
  switch (ending.kind) {
    case 'exited':
      return `The command exited with code ${ending.exitCode}.`;
    case 'signalled':
      return `The command was ended by ${ending.signal}.`;
    case 'timeout':
      return 'The command ran past its deadline and was stopped.';
    case 'cancelled':
      return 'The command was cancelled.';
    case 'unstarted':
      return ending.message;
  }
}

async function supervise(options: RunOptions, output: Record<Stream, Capture>): Promise<Ending> {
  const { logs, signal, timeoutMs } = options;
  let child: ChildProcess;
  try {
    child = start(options);
  } catch (error) {
    return { kind: 'unstarted', message: whyUnstarted(error, options) };
  }
  const closed = new Promise((resolve) => child.once('close', resolve));
  for (const stream of STREAMS) {
    child[stream]?.on('data', (chunk: Buffer) => {
      output[stream].add(chunk);
      options.onOutput?.(stream, chunk);
    });
  }
  // A command may well exit without reading its input.
  child.stdin?.on('error', () => {}).end(options.stdin);

  const { promise: ended, resolve: end } = Promise.withResolvers<Ending>();
  const cancel = (): void => end({ kind: 'cancelled' });
  const deadline = timeoutMs === undefined ? undefined : setTimeout(end, timeoutMs, { kind: 'timeout' });
  signal?.addEventListener('abort', cancel);
  child.on('error', (error) => end({ kind: 'unstarted', message: whyUnstarted(error, options) }));
  child.once('exit', (exitCode, by) => {
    const exited = exitCode !== null && exitCode !== WINDOWS_CTRL_C;
    end(exited ? { kind: 'exited', exitCode } : { kind: 'signalled', signal: by ?? 'Ctrl-C' });
  });
  const ending = await ended;
  clearTimeout(deadline);
  signal?.removeEventListener('abort', cancel);

  await stopTree(child);
  if (logs) {
    for (const stream of STREAMS) output[stream].addFile(logs[stream]);
  } else if (child.pid !== undefined) {
    // A descendant that left the process group can hold a pipe open for ever.
    await Promise.race([closed, sleep(GRACE_MS, undefined, { ref: false })]);
    for (const stream of STREAMS) child[stream]?.destroy();
  }
  return ending;
}

function start({ command, args, cwd, env, stdin, logs }: RunOptions): ChildProcess {
  using opened = new DisposableStack();
  const sinks = STREAMS.map((stream) => (logs ? opened.adopt(openSync(logs[stream], 'a', 0o600), closeSync) : 'pipe'));
  const stdio: StdioOptions = [stdin === undefined ? 'ignore' : 'pipe', ...sinks];
  // On Unix, `detached` gives the process a group of its own, by which its whole tree can be stopped.
  return spawn(command, args, { cwd, env, stdio, detached: process.platform !== 'win32', windowsHide: true });
}

function whyUnstarted(error: unknown, { command, cwd }: Invocation): string {
  const causes: Record<string, string> = {
    ENOENT: existsSync(cwd) ? 'there is no such program' : `its working folder, ${cwd}, is missing`,
    EACCES: 'it is not executable',
    E2BIG: 'its arguments and environment are too long',
  };
  return `Cannot start "${command}": ${causes[codeOf(error) ?? ''] ?? messageOf(error)}.`;
}
