import type { ChildProcess } from 'node:child_process';
import { addAbortListener, type EventEmitter, once } from 'node:events';
import { existsSync } from 'node:fs';
import { spawn } from 'cross-spawn';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { Environment } from '../environment.ts';
import { Capture, type Stream, STREAMS } from './output.ts';
import { GRACE_MS, type HoldTree, treeHolder } from './tree.ts';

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
  /** Receives output as it arrives. */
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
  const system = await (loading ??= loadSystem());
  const began = performance.now();
  const limit = options.captureBytes ?? 128 * 1024;
  const output = { stdout: new Capture(limit), stderr: new Capture(limit) };
  const ending: Ending = options.signal?.aborted ? { kind: 'cancelled' } : await supervise(system, options, output);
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

async function supervise(system: System, options: RunOptions, output: Record<Stream, Capture>): Promise<Ending> {
  const { signal, timeoutMs } = options;
  let child: Child;
  try {
    child = system.start(options);
  } catch (error) {
    return { kind: 'unstarted', message: whyUnstarted(error, options) };
  }
  using open = new DisposableStack();
  const stopTree = system.hold(child.pid);
  const drained = STREAMS.flatMap((stream) => {
    open.defer(() => void child[stream]?.destroy());
    const reader = child[stream]?.on('data', (chunk: Buffer) => {
      output[stream].add(chunk);
      options.onOutput?.(stream, chunk);
    });
    return reader ? new Promise((closed) => reader.once('close', closed)) : [];
  });
  // A command may well exit without reading its input.
  child.stdin?.on('error', () => {}).end(options.stdin);

  const { promise: ended, resolve: end } = Promise.withResolvers<Ending>();
  if (timeoutMs !== undefined) open.use(setTimeout(end, timeoutMs, { kind: 'timeout' }));
  if (signal) open.use(addAbortListener(signal, () => end({ kind: 'cancelled' })));
  child.on('error', (error) => end({ kind: 'unstarted', message: whyUnstarted(error, options) }));
  child.once('exit', (exitCode: number | null, by: string | null) => {
    const exited = exitCode !== null && exitCode !== WINDOWS_CTRL_C;
    end(exited ? { kind: 'exited', exitCode } : { kind: 'signalled', signal: by ?? 'Ctrl-C' });
  });
  const ending = await ended;

  await stopTree();
  // A descendant that left the process group can hold a pipe open for ever.
  const overdue = new Promise((giveUp) => open.use(setTimeout(giveUp, GRACE_MS)));
  if (child.pid !== undefined) await Promise.race([Promise.all(drained), overdue]);
  return ending;
}

export type Child = EventEmitter & Pick<ChildProcess, 'pid' | 'exitCode' | 'stdin' | Stream>;
type Starter = (options: RunOptions) => Child;

/** How this system starts a command, and holds what that starts. */
interface System {
  start: Starter;
  hold: HoldTree;
}

let loading: Promise<System> | undefined;

async function loadSystem(): Promise<System> {
  return { start: await chooseStarter(), hold: await treeHolder() };
}

async function chooseStarter(): Promise<Starter> {
  if (process.platform !== 'linux') return startWithNode;
  // It cannot load where its native part was not installed, or the C library is from before 2019.
  const linux = await import('./linux-child.ts').catch(() => undefined);
  return linux ? (options) => new linux.LinuxChild(options) : (await import('./relayed-child.ts')).startRelayed;
}

function startWithNode({ command, args, cwd, env, stdin }: RunOptions): Child {
  return spawn(command, args, {
    cwd,
    env,
    stdio: [stdin === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe'],
    // On Unix, this gives the process a group of its own, by which its whole tree can be stopped.
    detached: process.platform !== 'win32',
    windowsHide: true,
  });
}

function whyUnstarted(error: unknown, { command, cwd }: Invocation): string {
  const causes: Record<string, string> = {
    ENOENT: existsSync(cwd) ? 'there is no such program' : `its working folder, ${cwd}, is missing`,
    EACCES: 'it is not executable',
    E2BIG: 'its arguments and environment are too long',
  };
  return `Cannot start "${command}": ${causes[codeOf(error) ?? ''] ?? messageOf(error)}.`;
}
