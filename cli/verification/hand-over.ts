import { setTimeout as sleep } from 'node:timers/promises';
import { abandonRun, controlOf } from '#core/artifacts/store/runs.ts';
import { storeOf } from '#core/artifacts/store/store.ts';
import { launchProcess } from '#core/process/run.ts';
import type { CommandLine } from '../command-line.ts';

const PATIENCE_MS = 60_000;

/** Gives a Run that this process owns to a detached one, and waits until that has taken it: a Run is never ownerless. */
export async function handOver({ core, workspace }: CommandLine, runId: string): Promise<void> {
  const store = storeOf(core);
  const { id: owner } = store.owner;
  await launchProcess({
    command: process.execPath,
    args: [...process.argv.slice(1, 2), 'runs', 'adopt', runId, owner, '--repo', workspace.root],
    cwd: process.cwd(),
    env: { ...core.env, SIGNALBOX_HOME: core.home },
  });
  const deadline = performance.now() + PATIENCE_MS;
  while (controlOf(store, runId)?.owner === owner) {
    if (performance.now() > deadline)
      return abandonRun(store, runId, 'OWNER_DIED', 'No background process took the Run over.');
    await sleep(10);
  }
}
