import { onTestFinished } from 'vitest';
import { startMockModel } from '#core/adapters/models/testing/mock-model.ts';
import { callerOf } from '#core/api/dispatcher.ts';
import { calls, edges, START, workflowFiles } from '#core/engine/testing/scenario.ts';
import { tempFolder, tempWorkspace } from '#core/testing/folders.ts';
import { connect, newDatabase } from '#core/testing/postgres.ts';
import { createCore } from '../../hosting/create-core.ts';
import { hostServer, hostWorker } from '../hosts.ts';

export const read = (file_path) => calls('read_file', { file_path });
export const ONE_STATE = { states: { work: { ...START, instructions: 'Work.' } } };
export const approval = (evidence, last = {}, more = {}) => ({
  ...more,
  states: {
    draft: { ...START, transitions: edges('review') },
    review: { type: 'human', instructions: 'Check.', evidence, transitions: edges('pay', 'draft') },
    pay: { instructions: 'Pay.', ...last },
  },
});
export const BILLS = { 'signalbox.toml': '[mounts.bills]\npath = "bills"\nwritable = true\n' };
export const resultsOf = async (server) => (await server.events('call.finished')).map(({ text }) => text);

/**
 * A workspace whose workflow `main` is `spec`, published to a new database. `server()` and `worker()` each start a core
 * with a state directory and a folder of its own, as on another machine.
 */
export async function machines(spec, replies = [], { workflows = {}, files = {}, env: more = {} } = {}) {
  const model = await startMockModel(replies);
  onTestFinished(() => model.close());
  const env = { ...model.env, ...more, SIGNALBOX_DATABASE_URL: await newDatabase() };
  const author = tempWorkspace({ ...workflowFiles({ main: spec, ...workflows }), ...files }, { env });
  const publish = () => author.call('workspaces.publish', {});
  const published = await publish();

  const newCore = () =>
    createCore(
      { kind: 'serve', trusts: () => true },
      { PATH: process.env.PATH, SIGNALBOX_HOME: tempFolder(), SIGNALBOX_KEYCHAIN: 'off', ...env },
    );

  async function server() {
    const core = newCore();
    onTestFinished(() => core.close());
    const workspace = await hostServer(core, tempFolder());
    const call = callerOf(core);
    const settle = async (method, input) => (await call(method, { session: 's', wait: true, ...input })).outcome;
    return {
      core,
      workspace,
      call,
      settle,
      send: (input = {}) => settle('sessions.send', { workflow: 'main', message: 'Go.', ...input }),
      decide: (to, input = {}) => settle('sessions.decide', { to, ...input }),
      statusOf: async (session = 's') => (await call('sessions.summary', { session })).status,
      async events(type, session = 's') {
        const entries = await call('sessions.entries', { session, whole: true });
        return entries.flatMap(({ events }) => events).filter((event) => event.type === type);
      },
    };
  }

  async function worker({ has = [], files: own = {} } = {}) {
    const [core, root] = [newCore(), tempFolder(own)];
    let running;
    const stop = async () => {
      await running?.[Symbol.asyncDispose]();
      running = undefined;
      await core.close();
    };
    onTestFinished(stop);
    running = await hostWorker(core, root, has);
    return { core, root, stop };
  }

  /** Shuts every process out of the database. What it gives lets them in again. */
  async function outage() {
    const [admin, name] = [await connect(), new URL(env.SIGNALBOX_DATABASE_URL).pathname.slice(1)];
    await admin.run(`ALTER DATABASE ${name} ALLOW_CONNECTIONS false`);
    await admin.run('SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = $1', [name]);
    return () => admin.run(`ALTER DATABASE ${name} ALLOW_CONNECTIONS true`);
  }

  return { model, env, author, published, publish, server, worker, outage };
}
