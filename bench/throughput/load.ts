import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { type AddressInfo, connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Contender, TOKEN } from './contenders.ts';
import { promptOf, startModel } from './model.ts';
import { cpuMsOf, type Started } from './processes.ts';

export interface Load {
  sessions: number;
  /** How many callers there are. Each waits for its session's last reply before it starts another. */
  atOnce: number;
  /** How long the model takes over each of a session's three replies. */
  modelMs?: number;
}

export interface Cost {
  /** From the first webhook until the contender's store holds every session as finished. */
  wallMs: number;
  /** For each session, in the contender's processes and its database server. */
  cpuMs: number;
}

export interface Rig extends AsyncDisposable {
  offer(load: Load): Promise<Cost>;
  /** New processes on the same store, warmed up like the first. */
  restart(): Promise<void>;
}

export const FAST: Load = { sessions: 500, atOnce: 32 };
const WARM_UP: Load = { sessions: 100, atOnce: 32 };
const PATIENCE_MS = 60_000;

/** A contender on a new store with a model of its own, warmed up. */
export async function setUp(contender: Contender): Promise<Rig> {
  await using stack = new AsyncDisposableStack();
  const port = await freePort();
  const model = stack.use(await startModel());
  const installation = stack.use(await contender.install(port, model.url));
  const agent = stack.adopt(new Agent({ keepAlive: true, timeout: 2000 }), (one) => one.destroy());
  let processes: Started[] = [];
  let jobs = 0;
  async function stop(): Promise<void> {
    for (const one of processes) await one[Symbol.asyncDispose]();
  }
  stack.defer(stop);

  async function until(what: string, isSo: () => Promise<boolean>): Promise<void> {
    for (const deadline = Date.now() + PATIENCE_MS; !(await isSo()); await sleep(10)) {
      for (const one of processes) one.check();
      if (Date.now() > deadline) throw new Error(`${contender.name} did not ${what}.`);
    }
  }

  async function callWebhook(job: number): Promise<void> {
    const headers = { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' };
    const call = request({ host: '127.0.0.1', port, path: '/hooks/job', method: 'POST', headers, agent });
    const [response] = await once(call.end(JSON.stringify({ text: promptOf(job) })), 'response');
    if (response.resume().statusCode !== 202) throw new Error(`${contender.name} answered ${response.statusCode}.`);
  }

  async function offer({ sessions, atOnce, modelMs = 0 }: Load): Promise<Cost> {
    const pids = [...processes.map(({ pid }) => pid), ...(installation.databasePid ? [installation.databasePid] : [])];
    const [total, cpuBefore, startedAt] = [jobs + sessions, cpuMsOf(pids), performance.now()];
    model.delayMs = modelMs;
    const caller = async (): Promise<void> => {
      while (jobs < total) await Promise.all([model.finished(++jobs), callWebhook(jobs)]);
    };
    await Promise.all(Array.from({ length: atOnce }, caller));
    await until('finish every session', async () => (await installation.countFinished()) === total);
    return { wallMs: performance.now() - startedAt, cpuMs: (cpuMsOf(pids) - cpuBefore) / sessions };
  }

  async function restart(): Promise<void> {
    await stop();
    processes = installation.start();
    await until('listen', () => isListening(port));
    await offer(WARM_UP);
  }

  await restart();
  const kept = stack.move();
  return { offer, restart, [Symbol.asyncDispose]: () => kept.disposeAsync() };
}

async function freePort(): Promise<number> {
  await using server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  return (server.address() as AddressInfo).port;
}

async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, '127.0.0.1');
  const isOpen = await once(socket, 'connect').then(Boolean, () => false);
  socket.destroy();
  return isOpen;
}
