import { once } from 'node:events';
import { hasherOf } from '#core/artifacts/fingerprint/hasher.ts';
import { adoptRun, driveRun } from '#core/artifacts/run/drive.ts';
import { submitRun } from '#core/artifacts/run/submit.ts';
import { toErrorData } from '#core/pure/errors.ts';
import type { CommandLine } from '../command-line.ts';
import type { Answer, Errand } from './successor.ts';

/** The other end of `startSuccessor`. */
export async function carry(line: CommandLine): Promise<void> {
  // Closing stops the Run's commands, which a plain exit would leave behind.
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => void line.close());
  const [errand] = (await once(process, 'message')) as [Errand];
  // Whoever asked may have left by now, and the Run goes on all the same.
  const answer = (message: Answer): unknown => process.send?.(message, () => {});
  try {
    const { workspace, core } = line;
    if ('submit' in errand && errand.isFirst) hasherOf(core).expect(Infinity, errand.submit.fingerprintJobs);
    const taken = await ('submit' in errand
      ? submitRun(workspace, errand.submit)
      : adoptRun(workspace, errand.adopt, errand.owner));
    answer({ run: taken.run });
    if (taken.plan) await driveRun(workspace, taken);
  } catch (error) {
    answer({ error: toErrorData(error) });
  }
}
