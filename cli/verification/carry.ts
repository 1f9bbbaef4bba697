import { once } from 'node:events';
import { hasherOf } from '#core/verify/fingerprint/hasher.ts';
import { adoptRun, driveRun, type Handover } from '#core/verify/run/drive.ts';
import { storeOf } from '#core/verify/store/verification-store.ts';
import type { CommandLine } from '../command-line.ts';

/** What a `Successor` does. */
export async function carry(line: CommandLine, { hashing = false }: { hashing?: boolean }): Promise<void> {
  // Closing stops the Run's commands, which a plain exit would leave behind.
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => void line.close());
  const { workspace, core } = line;
  if (hashing) void hasherOf(core).expect(Infinity);
  storeOf(core);
  const [handover] = (await once(process, 'message')) as [Handover];
  const accepted = await adoptRun(workspace, handover);
  // Whoever asked may have left by now, and the Run goes on all the same.
  process.send?.('taken', () => {});
  if (accepted) await driveRun(workspace, accepted);
}
