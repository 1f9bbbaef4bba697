import { fork } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { WebSocket } from 'ws';
import type { ApiCaller } from '#core/api/contract.ts';
import { LAUNCHER, QUIET_ENV } from '../harness.ts';
import type { Figures } from './workspaces.ts';

export interface Served extends AsyncDisposable {
  call: ApiCaller;
  /** How long `work` takes, and the longest that the server's main thread is busy without a break meanwhile. */
  time(work: () => Promise<unknown>): Promise<{ wallMs: number; stallMs: number }>;
  /** Does `work`, and adds its time and its longest stall to `figures`. */
  record<T>(what: string, work: () => Promise<T>): Promise<T>;
  figures: Figures;
}

/** The built `serve` in a folder, and a connection to it like the app's. */
export async function serve({ cwd, env }: { cwd: string; env: NodeJS.ProcessEnv }): Promise<Served> {
  const server = fork(LAUNCHER, ['serve', '--port', '0'], {
    cwd,
    env: { ...QUIET_ENV, ...env },
    execArgv: ['--require', join(import.meta.dirname, 'stalls.cjs')],
    silent: true,
  });
  const [address] = await once(createInterface(server.stdout!), 'line');
  const { host, searchParams } = new URL(address);
  const socket = new WebSocket(`ws://${host}/api`, ['signalbox', searchParams.get('token') ?? '']);
  const responses = new EventEmitter();
  socket.on('message', (data: Buffer) => {
    const { id, response } = JSON.parse(data.toString());
    responses.emit(String(id), response);
  });
  await once(socket, 'open');

  let requests = 0;
  let workspace: string | undefined;
  const call = async (method: string, input: unknown): Promise<unknown> => {
    const id = ++requests;
    socket.send(JSON.stringify({ id, request: { method, input, workspace } }));
    const [{ error, output }] = await once(responses, String(id));
    if (error) throw new Error(`${method}: ${error.message}`);
    return output;
  };
  workspace = (await (call as ApiCaller)('workspaces.list', {})).current;
  const longestStall = async (): Promise<number> => {
    server.send('stall');
    return (await once(server, 'message'))[0];
  };
  const time: Served['time'] = async (work) => {
    await longestStall();
    const startedAt = performance.now();
    await work();
    return { wallMs: performance.now() - startedAt, stallMs: await longestStall() };
  };
  const figures: Figures = {};
  return {
    call: call as ApiCaller,
    time,
    figures,
    async record<T>(what: string, work: () => Promise<T>) {
      let result: T | undefined;
      const { wallMs, stallMs } = await time(async () => (result = await work()));
      Object.assign(figures, { [what]: wallMs, [`${what}: longest stall`]: stallMs });
      return result as T;
    },
    async [Symbol.asyncDispose]() {
      socket.terminate();
      server.kill('SIGKILL');
      await once(server, 'close');
    },
  };
}
