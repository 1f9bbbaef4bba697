import { basename } from 'node:path';
import * as z from 'zod';
import type { Deletion } from '#core/adapters/journal/journal.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { sessionFolder } from '#core/adapters/journal/read.ts';
import { deleteSessions, shrinkJournal } from '#core/features/archive/delete.ts';
import { diskUse } from '#core/features/archive/disk-use.ts';
import { readLimits, setKeepDays } from '#core/verify/execution/limits.ts';
import { inBackground } from '#core/workspace/background/background.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { method } from '../requests/method.ts';
import { offer, takeUpload } from '../requests/transfers.ts';

const pruning = z.object({ before: z.number(), workflow: z.string().optional() });

async function deleteAndShrink(workspace: Workspace, choice: Deletion): Promise<string[]> {
  const deleted = await deleteSessions(workspace, choice);
  await shrinkJournal(workspace);
  return deleted;
}

export const methods = {
  /** Gives the ids that were deleted, which leaves out any session that is open. */
  delete: method(
    'administer',
    pruning
      .partial()
      .extend({ sessions: z.array(z.string()).optional(), dryRun: z.boolean().optional() })
      .refine(({ sessions, before }) => (sessions ?? before) !== undefined, 'it needs sessions or a time'),
    ({ sessions: ids, dryRun, ...rest }, { workspace }) =>
      dryRun ? journalOf(workspace).deletable({ ids, ...rest }) : deleteAndShrink(workspace, { ids, ...rest }),
  ),

  /** How many sessions `prune` would delete. */
  prunable: method(
    'read',
    pruning,
    async (input, { workspace }) => (await journalOf(workspace).deletable(input)).length,
  ),

  prune: method(
    'administer',
    pruning,
    async (input, { workspace }) => (await deleteAndShrink(workspace, input)).length,
  ),

  /** `name` is that of the session's folder: one that every disk can hold, and that no other session has. */
  export: method('read', z.object({ session: z.string() }), async ({ session }, { core, workspace }) => {
    const { all } = secretsOf(workspace);
    // A command has nothing else to do meanwhile, and would only wait for a thread to start.
    const content =
      core.host.kind === 'cli'
        ? await (await import('#core/features/archive/export.ts')).exportSession(workspace, session, all)
        : await inBackground(workspace, 'exportSession', session, all);
    return { ...offer(workspace, content), name: basename(await sessionFolder(workspace, session)) };
  }),

  import: method('edit', z.object({ upload: z.string() }), async ({ upload }, { workspace }) => {
    const sessionId = await inBackground(workspace, 'importSession', takeUpload(workspace, upload));
    workspace.changed('sessions');
    return { sessionId };
  }),

  spending: method('read', z.object({ since: z.number() }), ({ since }, { workspace }) =>
    journalOf(workspace).spendingSince(since),
  ),

  retention: method('read', z.object({}), (_, { core }) => ({ days: readLimits(core.home).keepDays })),

  setRetention: method(
    'administer',
    z.object({ days: z.number().positive().optional() }),
    async ({ days }, { core, workspace }) => {
      setKeepDays(core.home, days);
      workspace.changed('settings');
      await (await import('#core/features/archive/retention.ts')).applyRetention(workspace);
    },
  ),

  diskUse: method('read', z.object({}), (_, { workspace }) => diskUse(workspace)),
};
