import type { RunOptions, RunRecord } from '#core/artifacts/run/records.ts';
import { readRuns } from '#core/artifacts/store/runs.ts';
import { checkStateDirectory, storeOf } from '#core/artifacts/store/store.ts';
import type { CommandLine } from '../command-line.ts';
import { startSuccessor } from './successor.ts';
import { Watcher } from './watcher.ts';

/** This calls the core, not the API: a Run that the API starts stays in the process that was asked. */
export async function verifyAndWatch(
  line: CommandLine,
  options: RunOptions,
  { watch = false, detach = false }: { watch?: boolean; detach?: boolean },
): Promise<void> {
  const { workspace, core } = line;
  checkStateDirectory(workspace);
  using watcher = new Watcher(line, watch);
  // A folder's first Run knows no eval to be brief, so there is none that it would run here.
  const isFirst = readRuns(storeOf(core), workspace.root, 1, 0).length === 0;
  const { run, gone } = await (detach || isFirst
    ? startSuccessor(line, { submit: options, isFirst })
    : runWhileBrief(line, options, watcher));
  const { id, status } = run;
  if (detach)
    line.print({ run: id, state: status }, () => `Run ${id}: ${status}\nFollow it with: signalbox runs watch ${id}`);
  else await watcher.conclude(id, { after: gone });
}

/** Carries a Run out here for as long as an interruption would cost nothing. */
async function runWhileBrief(
  line: CommandLine,
  options: RunOptions,
  watcher: Watcher,
): Promise<{ run: RunRecord; gone?: Promise<unknown> }> {
  const { workspace, core } = line;
  const { submitRun } = await import('#core/artifacts/run/submit.ts');
  const submitted = await submitRun(workspace, options);
  if (!submitted.plan) return submitted;
  watcher.follow(submitted.run.id);
  const { driveRun } = await import('#core/artifacts/run/drive.ts');
  if ((await driveRun(workspace, submitted, { leaving: watcher.interrupted })) === 'ended') return submitted;
  return startSuccessor(line, { adopt: submitted.run.id, owner: storeOf(core).owner.id });
}
