import type { SpawnOptions } from 'node:child_process';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import pg from 'pg';
import { startPostgres } from '#core/testing/postgres-server.ts';
import { LAUNCHER, scratch, timeSignalbox } from '../harness.ts';
import { type Started, startNode } from './processes.ts';

export const TOKEN = 'the-token-of-the-throughput-benchmark';

/** A product on a new, empty store. */
export interface Installation extends AsyncDisposable {
  /** Starts its processes. They take webhooks at `/hooks/job`. */
  start(): Started[];
  /** Of its database server, if it has one. */
  databasePid?: number;
  /** How many sessions its own store holds as finished. */
  countFinished(): Promise<number>;
}

export interface Contender {
  name: string;
  install(port: number, modelUrl: string): Promise<Installation>;
}

const WORKFLOW = `
states:
  write:
    triggers: { manual: , hook: { message: text } }
    instructions: You write scratch files.
`;

function workspace(
  port: number,
  modelUrl: string,
  limit: number,
): { cwd: string; env: NodeJS.ProcessEnv } & Disposable {
  const folder = scratch({
    'workflows/job/workflow.yaml': WORKFLOW,
    'signalbox.toml': `webhook_port = ${port}
      limits.parallel_sessions = ${limit}
      webhooks.job = { workflow = "job", trigger = "hook", token_env = "JOB_TOKEN" }`,
  });
  const env = {
    ARCHMAX_API_BASE_URL: modelUrl,
    ARCHMAX_API_KEY: 'none',
    ARCHMAX_MODEL: 'mock',
    ARCHMAX_STREAMING: '0',
    JOB_TOKEN: TOKEN,
    SIGNALBOX_HOME: join(folder.path, 'home'),
    SIGNALBOX_KEYCHAIN: 'off',
  };
  return { ...folder, cwd: folder.path, env };
}

export const ON_SQLITE: Contender = {
  name: 'Signalbox',
  async install(port, modelUrl) {
    const place = workspace(port, modelUrl, 500);
    return {
      start: () => [startNode([LAUNCHER, 'serve', '--port', '0'], place)],
      async countFinished() {
        const db = new Sqlite(join(place.cwd, 'sessions/.journal/journal.db'), { readonly: true });
        const count = db
          .prepare("SELECT count(*) FROM sessions WHERE status = 'completed' AND id = root")
          .pluck()
          .get();
        db.close();
        return count as number;
      },
      [Symbol.asyncDispose]: async () => place[Symbol.dispose](),
    };
  },
};

/** With its default settings, so each commit waits for the disk. `finished` names the rows of finished sessions. */
async function database(finished: string): Promise<{ url: string } & Omit<Installation, 'start'>> {
  const server = await startPostgres({ durable: true });
  const url = await server.newDatabase();
  const client = new pg.Client(url);
  await client.connect();
  return {
    url,
    databasePid: server.pid,
    countFinished: async () => Number((await client.query(`SELECT count(*) FROM ${finished}`)).rows[0].count),
    async [Symbol.asyncDispose]() {
      await client.end();
      await server[Symbol.asyncDispose]();
    },
  };
}

/** One `serve`, which takes the webhooks, and workers that each run `limit` sessions at once. */
export function onPostgres(workers: number, limit: number): Contender {
  return {
    name: 'Signalbox on Postgres',
    async install(port, modelUrl) {
      const store = await database("signalbox.sessions WHERE status = 'completed'");
      const place = workspace(port, modelUrl, limit);
      const machine = (name: string): SpawnOptions => ({
        cwd: place.cwd,
        env: { ...place.env, SIGNALBOX_DATABASE_URL: store.url, SIGNALBOX_HOME: join(place.cwd, 'home', name) },
      });
      await timeSignalbox(['publish'], machine('author'));
      return {
        ...store,
        start: () => [
          startNode([LAUNCHER, 'serve', '--port', String(port)], machine('serve')),
          ...Array.from({ length: workers }, (_, n) => startNode([LAUNCHER, 'worker'], machine(`worker-${n}`))),
        ],
        [Symbol.asyncDispose]: () => (place[Symbol.dispose](), store[Symbol.asyncDispose]()),
      };
    },
  };
}

export function rivalsIn(peers: string): Contender[] {
  const rival = (name: string, finished: string): Contender => ({
    name,
    async install(port, modelUrl) {
      const store = await database(finished);
      const folder = scratch();
      const args = [join(peers, 'sessions.mjs'), name.toLowerCase(), String(port), modelUrl, store.url];
      return {
        ...store,
        start: () => [startNode(args, { cwd: folder.path })],
        [Symbol.asyncDispose]: () => (folder[Symbol.dispose](), store[Symbol.asyncDispose]()),
      };
    },
  });
  return [
    rival('DBOS', "dbos.workflow_status WHERE status = 'SUCCESS'"),
    // Three calls of the model and two of the tool.
    rival('LangGraph', "checkpoints WHERE metadata ->> 'step' = '5'"),
  ];
}
