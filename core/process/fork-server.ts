import { type ChildProcess, fork } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { workerFile } from '../workers.ts';
import { type Ending, type Order, supervise, type Supervised } from './supervise.ts';

// Linux starts a command by forking, which blocks for about a millisecond for each 50 MB that the parent holds, and slows
// it afterwards. So a burst of commands is passed to a small process that does nothing else.

/** Once forking has taken as long as starting the server would, it is started. */
const WORTHWHILE_MS = 20;
const IDLE_MS = 10_000;
/** Enough to keep the server busy, and too few for the wait to count much in a command's duration. */
const MAX_BACKLOG = 4;

/** Without an order, it cancels that command. */
export interface Request {
  id: number;
  order?: Order;
}

export type Reply = { kind: 'ready' | 'started' } | { kind: 'ended'; id: number; ending: Ending };

class ForkServer {
  isReady = false;
  readonly #process: ChildProcess;
  readonly #running = new Map<number, (ending: Ending) => void>();
  readonly #waiting: (() => void)[] = [];
  #backlog = 0;
  #nextId = 0;

  constructor() {
    this.#process = fork(workerFile('process/fork-server'), [realpathSync('/proc/self/fd')], {
      cwd: '/',
      env: {},
      execArgv: [],
      stdio: 'ignore',
      // Out of reach of a terminal's Ctrl-C.
      detached: true,
    });
    this.#process.on('message', (reply: Reply) => this.#receive(reply));
    this.#process.on('error', () => this.close()).on('disconnect', () => this.close());
    this.#process.unref();
    this.#process.channel?.unref();
  }

  get isIdle(): boolean {
    return this.#running.size === 0;
  }

  /** The files of `order.stdio` must stay open until the command has ended. */
  supervise({ command, args, cwd, env, stdio, timeoutMs }: Order): Supervised {
    const id = this.#nextId++;
    const ending = new Promise<Ending>((end) => this.#running.set(id, end));
    this.#backlog++;
    this.#process.channel?.ref();
    this.#send({ id, order: { command, args, cwd: resolve(cwd), env, stdio, timeoutMs } });
    return { ending, cancel: () => this.#send({ id }) };
  }

  caughtUp(): Promise<void> | undefined {
    return this.#backlog < MAX_BACKLOG ? undefined : new Promise((go) => this.#waiting.push(go));
  }

  /** The server leaves, if it has not died already, and its watchdog stops the commands. */
  close(): void {
    this.isReady = false;
    this.#backlog = 0;
    if (this.#process.connected) this.#process.disconnect();
    for (const end of this.#running.values()) end({ kind: 'signalled', signal: 'SIGTERM' });
    this.#running.clear();
    for (const go of this.#waiting.splice(0)) go();
  }

  #send(request: Request): void {
    if (this.#process.connected) this.#process.send(request);
  }

  #receive(reply: Reply): void {
    if (reply.kind === 'ended') {
      this.#running.get(reply.id)?.(reply.ending);
      this.#running.delete(reply.id);
      if (this.isIdle) this.#process.channel?.unref();
    } else if (reply.kind === 'started') {
      this.#backlog--;
      this.#waiting.shift()?.();
    } else {
      this.isReady = this.#process.connected;
    }
  }
}

// One for the whole process, since it is the process's size that it makes up for.
let server: ForkServer | undefined;
let forkingMs = 0;
let idleTimer: NodeJS.Timeout | undefined;

/** Starts a command from this process or from the server, whichever is quicker. */
export function startCommand(order: Order): Supervised {
  keepAwake();
  if (server?.isReady && !order.stdio.includes('pipe')) return server.supervise(order);
  const began = performance.now();
  const supervised = supervise(order);
  forkingMs += performance.now() - began;
  if (forkingMs > WORTHWHILE_MS) expectManyCommands();
  return supervised;
}

/** Other systems start commands without forking, and an installed Electron cannot be run as Node.js. */
export function expectManyCommands(): void {
  if (process.platform !== 'linux' || process.versions.electron || !existsSync('/proc/self/fd')) return;
  server ??= new ForkServer();
  keepAwake();
}

/** Await this between the starts of many commands, so that none waits in a queue. */
export function startsCaughtUp(): Promise<void> | undefined {
  return server?.caughtUp();
}

function keepAwake(): void {
  idleTimer?.refresh();
  idleTimer ??= setTimeout(() => {
    if (server?.isIdle === false) return keepAwake();
    server?.close();
    [server, forkingMs] = [undefined, 0];
  }, IDLE_MS).unref();
}
