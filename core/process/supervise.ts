import type { ChildProcess } from 'node:child_process';
import { existsSync } from 'node:fs';
import { spawn } from 'cross-spawn';
import type { Environment } from '../core.ts';
import { codeOf, messageOf } from '../pure/errors.ts';
import { stopTree } from './tree.ts';
import { stopOnExit } from './watchdog.ts';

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

/** Standard input, output and error: each an open file, a pipe for Node.js to make, or nothing. */
export type Stdio = (number | 'pipe' | 'ignore')[];

export interface Order extends Invocation {
  stdio: Stdio;
  timeoutMs?: number;
}

export type Ending =
  | { kind: 'exited'; exitCode: number }
  | { kind: 'signalled'; signal: string }
  | { kind: 'timeout' }
  | { kind: 'cancelled' }
  | { kind: 'unstarted'; message: string };

export interface Supervised {
  /** Absent when it could not be started, or was started by another process. */
  child?: ChildProcess;
  /** Resolves once the command, and all that it started, have stopped. */
  ending: Promise<Ending>;
  cancel: () => void;
}

/** Starts a command as a child of this process, and sees to its end. */
export function supervise(order: Order): Supervised {
  const { command, args, cwd, env, stdio, timeoutMs } = order;
  const { promise: ended, resolve: end } = Promise.withResolvers<Ending>();
  const cancel = (): void => end({ kind: 'cancelled' });
  const fail = (error: unknown): void => end({ kind: 'unstarted', message: whyUnstarted(error, order) });

  async function seeOut(child: ChildProcess): Promise<Ending> {
    using _watchdog = stopOnExit(child.pid);
    const deadline = timeoutMs === undefined ? undefined : setTimeout(end, timeoutMs, { kind: 'timeout' });
    child.on('error', fail).once('exit', (exitCode, by) => {
      const exited = exitCode !== null && exitCode !== WINDOWS_CTRL_C;
      end(exited ? { kind: 'exited', exitCode } : { kind: 'signalled', signal: by ?? 'Ctrl-C' });
    });
    const ending = await ended;
    clearTimeout(deadline);
    await stopTree(child);
    return ending;
  }

  try {
    // On Unix, `detached` gives the process a group of its own, by which its whole tree can be stopped.
    const child = spawn(command, args, { cwd, env, stdio, detached: process.platform !== 'win32', windowsHide: true });
    return { child, ending: seeOut(child), cancel };
  } catch (error) {
    fail(error);
    return { ending: ended, cancel };
  }
}

export function whyUnstarted(error: unknown, { command, cwd }: Invocation): string {
  const causes: Record<string, string> = {
    ENOENT: existsSync(cwd) ? 'there is no such program' : `its working folder, ${cwd}, is missing`,
    EACCES: 'it is not executable',
    E2BIG: 'its arguments and environment are too long',
  };
  return `Cannot start "${command}": ${causes[codeOf(error) ?? ''] ?? messageOf(error)}.`;
}
