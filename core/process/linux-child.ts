import { EventEmitter } from 'node:events';
import { closeSync, existsSync, openSync } from 'node:fs';
import { Socket } from 'node:net';
import { constants } from 'node:os';
import { resolve } from 'node:path';
import { codeOf } from '../pure/errors.ts';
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
  readonly stdin: Socket | null;
  readonly stdout: Socket;
  readonly stderr: Socket;
  exitCode: number | null = null;

  constructor(options: RunOptions) {
    super();
    using theirs = new DisposableStack();
    using ours = new DisposableStack();
    const connect = (writable: boolean): [theirs: number, ours: Socket] => {
      const [reader, writer] = libc.pipe();
      const end = theirs.adopt(writable ? reader : writer, closeSync);
      const socket = new Socket({ fd: writable ? writer : reader, readable: !writable, writable });
      return [end, ours.adopt(socket, () => void socket.destroy())];
    };
    const [input, stdin] =
      options.stdin === undefined ? [theirs.adopt(openSync('/dev/null', 'r'), closeSync), null] : connect(true);
    const [[output, stdout], [errors, stderr]] = [connect(false), connect(false)];
    [this.stdin, this.stdout, this.stderr] = [stdin, stdout, stderr];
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
  const folders = command.includes('/') ? [''] : (env.PATH ?? DEFAULT_PATH).split(':');
  let failure: unknown;
  for (const folder of folders) {
    const path = resolve(cwd, folder, command);
    if (!existsSync(path)) continue;
    try {
      return libc.spawn(path, [command, ...args], variables, cwd, stdio);
    } catch (error) {
      if (codeOf(error) === 'ENOEXEC') return libc.spawn('/bin/sh', ['/bin/sh', path, ...args], variables, cwd, stdio);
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
    child.stdin?.destroy();
    child.emit('exit', child.exitCode, child.exitCode === null ? nameOf(ending.signal) : null);
  }
  if (running.size > 0) return;
  clearInterval(heartbeat);
  heartbeat = undefined;
}

function nameOf(signal: number | undefined): string {
  return Object.entries(constants.signals).find(([, number]) => number === signal)?.[0] ?? 'an unknown cause';
}
