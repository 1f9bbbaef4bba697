import { ExperimentStore } from '#core/adapters/experiments/store.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { type Side, trialsOf } from '#core/domain/experiments/experiments.ts';
import { service } from '#core/platform/scope.ts';
import type { Workspace } from '#core/workspace/core.ts';

/** Every result of the workspace's cases, whichever process ran them. */
export const historyOf = service(
  (workspace: Workspace) => new ExperimentStore(workspace, () => workspace.changed('cases')),
);

export async function sideOf(workspace: Workspace, workflow: string, number: number): Promise<Side> {
  const history = historyOf(workspace);
  const [found] = await history.list(workflow, number);
  if (!found) throw new SignalboxError('usage', `Workflow '${workflow}' has no experiment ${number} in this folder.`);
  return { mode: found.mode, trials: trialsOf(await history.results(number)) };
}
