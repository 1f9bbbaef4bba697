import * as z from 'zod';
import { lookAtSession } from '#core/adapters/journal/folds.ts';
import { unknownSession } from '#core/adapters/journal/journal.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { findSummary } from '#core/adapters/journal/read.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { awaitOutcome } from '#core/engine/inputs/outcomes.ts';
import { writeArtifacts } from '#core/features/programs/artifacts.ts';
import { deliverFromProgram, sendFromProgram } from '#core/features/programs/inputs.ts';
import { maskedBytes } from '#core/platform/masks.ts';
import { withDeadline } from '#core/workspace/changes.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import { filesOf } from '../requests/attachments.ts';
import { method } from '../requests/method.ts';
import { firingFields, replyChoice } from '../requests/session-inputs.ts';

const named = z.object({ session: z.string() });
const waitMs = z.union([z.number().min(0).max(3_600_000), z.literal('unlimited')]).default(0);
const input = z.object({
  ...firingFields,
  key: z.string().min(1).max(1000).optional(),
  callback: z.string().max(4000).optional(),
  waitMs,
});

/** What the HTTP API, `mcp --expose` and the library need beyond what a window does. */
export const methods = {
  /** As `sessions.send`. With no `workflow`, the session must exist. */
  send: method(
    'operate',
    input.extend({
      workflow: z.string().optional(),
      session: z.string().optional(),
      trigger: z.string().default('manual'),
      replies: replyChoice.optional(),
    }),
    async ({ key, callback, waitMs, files, ...rest }, { workspace, principal }) => {
      const message = { ...rest, files: await filesOf(workspace, files) };
      return sendFromProgram(workspace, principal, message, { key, callback, waitMs });
    },
  ),

  deliver: method(
    'operate',
    input.extend({ ...named.shape, trigger: z.string(), request: z.string().optional() }),
    async ({ key, callback, waitMs, files, ...rest }, { workspace, principal }) => {
      const delivery = { ...rest, files: await filesOf(workspace, files) };
      return deliverFromProgram(workspace, principal, delivery, { key, callback, waitMs });
    },
  ),

  /** Nothing if the session is still running after `waitMs`. */
  outcome: method('read', named.extend({ waitMs }), async ({ session, waitMs }, { workspace }) => {
    if (!(await findSummary(workspace, session))) throw unknownSession(session);
    return withDeadline(waitMs, (signal) => awaitOutcome(workspace, session, { signal }));
  }),

  files: method('read', named, async ({ session }, { workspace }) =>
    (await lookAtSession(workspace, session, ({ files }) => [...files])).flatMap(([path, version]) =>
      version ? { path, ...version } : [],
    ),
  ),

  /** It comes from the journal, so no path can lead anywhere else. */
  file: method('read', named.extend({ path: z.string() }), async ({ session, path }, { workspace }) => {
    const version = await lookAtSession(workspace, session, ({ files }) => files.get(path));
    if (!version) throw new SignalboxError('not-found', `Session ${session} has no file "${path}".`);
    const content = maskedBytes(await journalOf(workspace).blob(version.hash), redactorOf(workspace));
    return { base64: Buffer.from(content).toString('base64') };
  }),

  writeArtifacts: method('operate', named, ({ session }, { workspace }) => writeArtifacts(workspace, session)),
};
