import { once } from 'node:events';
import { closeSync } from 'node:fs';
import { spawn } from 'cross-spawn';
import { SignalboxError } from '../pure/errors.ts';
import { startCommand } from './fork-server.ts';
import { Capture, type Stream, STREAMS } from './output.ts';
import { openInput, openPipe } from './stdio.ts';
import { type Ending, type Invocation, type Stdio, whyUnstarted } from './supervise.ts';
import { GRACE_MS } from './tree.ts';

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
  const ending: Ending = options.signal?.aborted ? { kind: 'cancelled' } : await runPiped(options, output);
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

async function runPiped(options: RunOptions, output: Record<Stream, Capture>): Promise<Ending> {
  const { signal, stdin } = options;
  using open = new DisposableStack();
  const input = stdin === undefined ? 'ignore' : (openInput(stdin) ?? 'pipe');
  if (typeof input === 'number') open.adopt(input, closeSync);
  const pipes = STREAMS.map(() => open.use(openPipe()));
  const stdio: Stdio = [input, ...pipes.map((pipe) => pipe?.writer ?? 'pipe')];
  const { child, ending, cancel } = startCommand({ ...options, stdio });

  const drained = STREAMS.flatMap((stream, index) => {
    const reader = pipes[index]?.reader ?? open.adopt(child?.[stream], (made) => made?.destroy());
    reader?.on('data', (chunk: Buffer) => {
      output[stream].add(chunk);
      options.onOutput?.(stream, chunk);
    });
    return reader ? new Promise((closed) => reader.once('close', closed)) : [];
  });
  // A command may well exit without reading its input.
  child?.stdin?.on('error', () => {}).end(stdin);
  signal?.addEventListener('abort', cancel);
  const ended = await ending;
  signal?.removeEventListener('abort', cancel);

  for (const pipe of pipes) pipe?.closeWriter();
  // A descendant that left the process group can hold a pipe open for ever.
  const overdue = new Promise((giveUp) => open.use(setTimeout(giveUp, GRACE_MS)));
  if (ended.kind !== 'unstarted') await Promise.race([Promise.all(drained), overdue]);
  return ended;
}
