import { once } from 'node:events';
import { Core } from '#core/workspace/core.ts';
import { hasherOf } from '../fingerprint/hasher.ts';
import { storeOf } from '../store/verification-store.ts';
import { adoptRun, driveRun, type Handover } from './drive.ts';

/** The whole life of a `BackgroundProcess`. The command that started it was typed in the folder, which is trust. */
export async function driveInBackground(): Promise<void> {
  const [root = '', work] = process.argv.slice(2);
  const core = new Core({ kind: 'cli', trusts: () => true });
  // Closing stops the Run's commands, which a plain exit would leave behind.
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => void core.close());
  try {
    const workspace = core.open(root);
    if (work === 'hashing') void hasherOf(core).expect(Infinity);
    storeOf(core);
    const [handover] = (await once(process, 'message')) as [Handover];
    const owned = await adoptRun(workspace, handover);
    // Whoever asked may have left by now, and the Run goes on all the same.
    process.send?.('taken', () => {});
    if (owned) await driveRun(workspace, owned);
  } finally {
    await core.close();
  }
}
