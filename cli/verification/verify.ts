import type { RunOptions } from '#core/artifacts/run/records.ts';
import { submitRun } from '#core/artifacts/run/submit.ts';
import { readRuns } from '#core/artifacts/store/runs.ts';
import { checkStateDirectory, storeOf } from '#core/artifacts/store/store.ts';
import type { CommandLine } from '../command-line.ts';
import { Successor } from './successor.ts';
import { Watcher } from './watcher.ts';

/**
 * Submits a Run, and carries it out here for as long as an interruption would cost nothing. This calls the core, not the
 * API: a Run that the API starts stays in the process that was asked.
 */
export async function verifyAndWatch(
  line: CommandLine,
  options: RunOptions,
  { watch = false, detach = false }: { watch?: boolean; detach?: boolean },
): Promise<void> {
  const { workspace, core } = line;
  checkStateDirectory(workspace);
  using watcher = new Watcher(line, watch);
  // A folder's first Run knows no eval to be brief, so its successor starts while the declarations are read.
  using early = detach || readRuns(storeOf(core), workspace.root, 1, 0).length === 0 ? new Successor(line) : undefined;
  const submitted = await submitRun(workspace, options);
  const { id, status } = submitted.run;
  if (!detach) watcher.follow(id);
  if (submitted.plan && early) {
    await early.takeOver(id);
  } else if (submitted.plan) {
    const { driveRun } = await import('#core/artifacts/run/drive.ts');
    const ending = await driveRun(workspace, submitted, { leaving: watcher.interrupted });
    if (ending === 'paused') await new Successor(line).takeOver(id);
  }
  if (detach)
    line.print({ run: id, state: status }, () => `Run ${id}: ${status}\nFollow it with: signalbox runs watch ${id}`);
  else await watcher.conclude(id);
}
