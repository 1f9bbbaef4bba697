import { basename } from 'node:path';
import * as z from 'zod';
import { journalOf } from '#core/adapters/journal/open.ts';
import { sessionFolder } from '#core/adapters/journal/read.ts';
import { deleteSessions, shrinkJournal } from '#core/features/archive/delete.ts';
import { diskUse } from '#core/features/archive/disk-use.ts';
import { inBackground } from '#core/workspace/background/background.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import { method } from '../requests/method.ts';
import { offer, takeUpload } from '../requests/transfers.ts';

const retention = () => import('#core/features/archive/retention.ts');

export const methods = {
  /** Gives the ids that were deleted, which leaves out any session that is open. */
  delete: method(
    'administer',
    z
      .object({
        before: z.number().optional(),
        workflow: z.string().optional(),
        sessions: z.array(z.string()).optional(),
        dryRun: z.boolean().optional(),
      })
      .refine(({ sessions, before }) => (sessions ?? before) !== undefined, 'it needs sessions or a time'),
    async ({ sessions: ids, dryRun, ...rest }, { workspace }) => {
      if (dryRun) return journalOf(workspace).deletable({ ids, ...rest });
      const deleted = await deleteSessions(workspace, { ids, ...rest });
      await shrinkJournal(workspace);
      return deleted;
    },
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

  retention: method('read', z.object({}), async (_, { workspace }) => ({
    days: await (await retention()).keepDaysOf(workspace),
  })),

  setRetention: method(
    'administer',
    z.object({ days: z.number().positive().optional() }),
    async ({ days }, { workspace }) => (await retention()).setRetention(workspace, days),
  ),

  diskUse: method('read', z.object({}), (_, { workspace }) => diskUse(workspace)),
};
