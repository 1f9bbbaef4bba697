import type { OwnedRun } from '#core/verify/run/submit.ts';
import type { RunOptions } from '#core/verify/store/records.ts';
import { checkStateDirectory, storeOf } from '#core/verify/store/verification-store.ts';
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
  using open = new DisposableStack();
  const watcher = open.use(new Watcher(line, watch));
  // A folder's first Run knows no eval to be brief, so its successor starts while the declarations are read.
  const isFirst = storeOf(core).readRuns(workspace.root, 1, 0).length === 0;
  let successor = isFirst ? open.use(new Successor(line, { hashing: options.fingerprintJobs !== 1 })) : undefined;
  const { submitRun } = await import('#core/verify/run/submit.ts');
  const submitted = await submitRun(workspace, options);
  const { id, status } = submitted.run;
  if (!detach) watcher.follow(id);

  if (!submitted.plan) {
    successor = undefined;
  } else if (successor) {
    await successor.takeOver({ id, read: readingOf(submitted) });
  } else if (detach || (await driveWhileBrief(line, submitted, watcher)) === 'paused') {
    successor = open.use(new Successor(line));
    await successor.takeOver({ id });
  }
  if (detach)
    line.print({ run: id, state: status }, () => `Run ${id}: ${status}\nFollow it with: signalbox runs watch ${id}`);
  else await watcher.conclude(id, { after: successor?.gone });
}

/** Without the checks of the stamps, which are in memory that only this process has. */
function readingOf({ plan, hints = new Map() }: OwnedRun): Pick<OwnedRun, 'plan' | 'hints'> {
  return { plan, hints: new Map(hints.entries().map(([key, { listings }]) => [key, { listings }])) };
}

async function driveWhileBrief(
  { workspace }: CommandLine,
  accepted: OwnedRun,
  watcher: Watcher,
): Promise<'ended' | 'paused'> {
  const { driveRun } = await import('#core/verify/run/drive.ts');
  return driveRun(workspace, accepted, { leaving: watcher.interrupted });
}
