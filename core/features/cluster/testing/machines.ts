import { onTestFinished } from 'vitest';
import { startMockModel } from '#core/adapters/models/testing/mock-model.ts';
import { callerOf } from '#core/api/dispatcher.ts';
import { workflowFiles } from '#core/engine/testing/scenario.ts';
import { tempFolder, tempWorkspace } from '#core/testing/folders.ts';
import { newDatabase } from '#core/testing/postgres.ts';
import { createCore } from '../../hosting/create-core.ts';
import { hostServer, hostWorker } from '../hosts.ts';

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

  return { model, env, author, published, publish, server, worker };
}
