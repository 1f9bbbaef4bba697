import { expect, onTestFinished, vi } from 'vitest';
import { storeOf } from '#core/adapters/automation/store.ts';
import { listSessions } from '#core/adapters/journal/testing/stored.ts';
import { mockModel } from '#core/adapters/models/testing/clients.ts';
import { openFolder, tempFolder } from '#core/testing/folders.ts';
import { sealedFiring } from '../firings.ts';
import { automationOf, startAutomation } from '../start.ts';

export const WORKFLOW = `states:
  work:
    triggers:
      manual:
      ticket: { session: ticket.id, message: ticket.text }
`;

/** Sets the wall clock, which then stands still. Timers are real. */
export function setClock(time) {
  vi.useFakeTimers({ toFake: ['Date'], now: new Date(time) });
  onTestFinished(() => vi.useRealTimers());
}

export function addFiring(workspace, firing) {
  return storeOf(workspace).addFirings([sealedFiring(workspace, firing)]);
}

/** A folder with the workflow `job` and this `signalbox.toml`. Each `start()` is like another process on it. */
export async function folderWithAutomation(toml, { files = {}, script = () => 'Done.', env = {} } = {}) {
  const mock = await mockModel(script);
  const root = tempFolder({ 'workflows/job/workflow.yaml': WORKFLOW, 'signalbox.toml': toml, ...files });

  async function start(host = {}) {
    const opened = openFolder(root, { env: { ...mock.env, ...env }, host: { kind: 'serve', ...host } });
    const { workspace, call } = opened;
    /** A whole look that begins now, after any that is under way. */
    const look = () =>
      automationOf(workspace)
        .tick()
        .then(() => automationOf(workspace).tick());
    const binding = async () => (await call('automation.status', {})).bindings[0];
    const sessions = () => listSessions(workspace);
    /** Looks until the first binding's firings have these outcomes, newest first, and gives them. */
    async function settled(...statuses) {
      const outcomes = async () => (
        await look(),
        (await binding()).firings.map(({ state, outcome }) => outcome?.status ?? state)
      );
      await expect.poll(outcomes, { interval: 10 }).toEqual(statuses);
      return (await binding()).firings;
    }
    startAutomation(workspace);
    await look();
    return { ...opened, look, binding, sessions, settled };
  }
  return { root, mock, start };
}
