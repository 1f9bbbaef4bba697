import * as z from 'zod';
import { shrinkJournal } from '#core/adapters/journal/shrink.ts';
import { deleteSessions, prunableSessions, pruneSessions } from '#core/features/archive/delete.ts';
import { diskUse, spendingSince } from '#core/features/archive/statistics.ts';
import { inBackground } from '#core/workspace/background/background.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { method } from '../requests/method.ts';
import { offer, takeUpload } from '../requests/transfers.ts';

const pruning = z.object({ before: z.number(), workflow: z.string().optional() });

async function thenShrink(workspace: Workspace, deleting: Promise<string[]>): Promise<string[]> {
  const deleted = await deleting;
  await shrinkJournal(workspace);
  return deleted;
}

export const methods = {
  /** Gives the ids that were deleted, which leaves out any session that is open. */
  delete: method('administer', z.object({ sessions: z.array(z.string()) }), ({ sessions }, { workspace }) =>
    thenShrink(workspace, deleteSessions(workspace, sessions)),
  ),

  /** How many sessions `prune` would delete. */
  prunable: method('read', pruning, (input, { workspace }) => prunableSessions(workspace, input).length),

  prune: method(
    'administer',
    pruning,
    async (input, { workspace }) => (await thenShrink(workspace, pruneSessions(workspace, input))).length,
  ),

  export: method('read', z.object({ session: z.string() }), async ({ session }, { workspace }) =>
    offer(workspace, await inBackground(workspace, 'exportSession', session, secretsOf(workspace).all)),
  ),

  import: method('edit', z.object({ upload: z.string() }), async ({ upload }, { workspace }) => {
    const sessionId = await inBackground(workspace, 'importSession', takeUpload(workspace, upload));
    workspace.changed('sessions');
    return { sessionId };
  }),

  spending: method('read', z.object({ since: z.number() }), ({ since }, { workspace }) =>
    spendingSince(workspace, since),
  ),

  diskUse: method('read', z.object({}), (_, { workspace }) => diskUse(workspace)),
};
