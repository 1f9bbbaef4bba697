import { EventEmitter } from 'node:events';
import { closeSync, existsSync, openSync, writeSync } from 'node:fs';
import { Socket } from 'node:net';
import { constants } from 'node:os';
import { codeOf } from '#core/domain/basics/errors.ts';
import * as libc from './libc.ts';
import type { Child, Invocation, RunOptions } from './run.ts';

// On Linux, Node.js starts a command by forking, which blocks for longer the more memory the process holds. And what it
// calls a pipe is a socket, which cannot be opened by name: `echo no > /dev/stderr` would fail. This has neither fault.

const DEFAULT_PATH = '/bin:/usr/bin';
/** Keeps the process alive while it has children, which listening for a signal does not. */
const HEARTBEAT_MS = 200;

const running = new Map<number, LinuxChild>();
let heartbeat: NodeJS.Timeout | undefined;

/** A command that leads a session of its own. Making one throws if it cannot start. */
export class LinuxChild extends EventEmitter implements Child {
  readonly pid: number;
  readonly stdin = null;
  readonly stdout: Socket;
  readonly stderr: Socket;
  exitCode: number | null = null;

  constructor(options: RunOptions) {
    super();
    using theirs = new DisposableStack();
    using ours = new DisposableStack();
    const connect = (): [writer: number, reader: Socket] => {
      const [reader, writer] = libc.pipe();
      theirs.adopt(writer, closeSync);
      return [writer, ours.adopt(new Socket({ fd: reader, writable: false }), (socket) => void socket.destroy())];
    };
    // A file, so that all of the input and its end are there at once, however busy this process is.
    const input = theirs.adopt(options.stdin === undefined ? openSync('/dev/null', 'r') : libc.memoryFile(), closeSync);
    if (options.stdin) writeSync(input, options.stdin, 0);
    const [[output, stdout], [errors, stderr]] = [connect(), connect()];
    [this.stdout, this.stderr] = [stdout, stderr];
    if (!process.listeners('SIGCHLD').includes(reapAll)) process.on('SIGCHLD', reapAll);
    this.pid = spawnFromPath(options, [input, output, errors]);
    ours.move();
    running.set(this.pid, this);
    heartbeat ??= setInterval(reapAll, HEARTBEAT_MS);
  }
}

/** Finds the program as `execvp` does, and like it gives a script without a `#!` line to the shell. */
function spawnFromPath({ command, args, cwd, env }: Invocation, stdio: number[]): number {
  const variables = Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`));
  const onPath = (env.PATH ?? DEFAULT_PATH).split(':').map((folder) => `${folder || '.'}/${command}`);
  let failure: unknown;
  for (const path of command.includes('/') ? [command] : onPath) {
    // Not normalised: after a link, `..` leads somewhere else than it reads.
    if (!existsSync(path.startsWith('/') ? path : `${cwd}/${path}`)) continue;
    try {
      return libc.spawn(path, [command, ...args], variables, cwd, stdio);
    } catch (error) {
      if (codeOf(error) === 'ENOEXEC')
        return libc.spawn('/bin/sh', ['/bin/sh', '--', path, ...args], variables, cwd, stdio);
      if (codeOf(error) !== 'EACCES' && codeOf(error) !== 'ENOENT') throw error;
      failure ??= error;
    }
  }
  throw failure ?? Object.assign(new Error('not found'), { code: 'ENOENT' });
}

function reapAll(): void {
  for (const [pid, child] of running) {
    const ending = libc.reap(pid);
    if (!ending) continue;
    running.delete(pid);
    child.exitCode = ending.exitCode ?? null;
    child.emit('exit', child.exitCode, child.exitCode === null ? nameOf(ending.signal) : null);
  }
  if (running.size > 0) return;
  clearInterval(heartbeat);
  heartbeat = undefined;
}

function nameOf(signal: number | undefined): string {
  return Object.entries(constants.signals).find(([, number]) => number === signal)?.[0] ?? 'an unknown cause';
}
