import * as z from 'zod';
import { may } from '#core/domain/access/principal.ts';
import { jsonObject } from '#core/domain/basics/json-shapes.ts';
import { requireSigner } from '#core/features/inbox/audience.ts';
import { chainSignOffs } from '#core/features/inbox/chain.ts';
import { signOffsFor } from '#core/features/inbox/queue.ts';
import { STREAMS } from '#core/platform/process/output.ts';
import { discover } from '#core/verify/project/discovery.ts';
import { excerptOf, MAX_LINES } from '#core/verify/run/log-excerpt.ts';
import { outlineOf } from '#core/verify/run/outline.ts';
import { findConversation } from '#core/verify/run/saved-review.ts';
import { claim, pastSignOffs, runTool, submit, unclaim } from '#core/verify/sign-off/actions.ts';
import { answeredForm } from '#core/verify/sign-off/answered-form.ts';
import { draftSchema, dropDraft, keepDraft } from '#core/verify/sign-off/drafts.ts';
import { redacted } from '#core/workspace/config/secrets.ts';
import { method, type MethodContext } from '../requests/method.ts';

const id = z.string().min(1).max(300);
const request = z.object({ requestId: id });
const act = request.extend({ reviewer: z.string().optional(), claim: z.boolean().optional() });
const lineNumber = z.int().min(1).optional();

/** Whoever cannot run commands here has no other way to a secret. */
function shownTo<T>({ workspace, principal }: MethodContext, output: T): T {
  return may(principal, 'edit') ? output : redacted(workspace, output);
}

export const methods = {
  /** The whole project's state for the Artifacts view. Refetch on `artifacts`. */
  board: method(
    'read',
    z.object({ since: z.object({ graph: z.string(), rows: z.int() }).optional() }),
    async ({ since }, { workspace }) => (await import('#core/verify/status/board.ts')).boardOf(workspace, since),
  ),

  run: method('decide', z.object({ id }), (input, { workspace }) => outlineOf(workspace, input.id)),

  form: method('decide', request, ({ requestId }, { workspace }) => answeredForm(workspace, requestId)),

  /** The declaration files, valid or not, in project order. */
  declarations: method('read', z.object({}), async (_, { workspace }) =>
    (await discover(workspace.root, new Map())).found.map(({ declaration }) => declaration),
  ),

  /** The sign-offs that wait for a person, oldest first. */
  waiting: method('decide', z.object({ runId: id.optional() }), ({ runId }, { workspace, principal }) =>
    signOffsFor(workspace, principal, runId),
  ),

  briefing: method('decide', request, async ({ requestId }, { workspace, principal }) =>
    (await import('#core/verify/sign-off/briefing.ts')).briefingFor(workspace, requestId, principal),
  ),

  /** One of the files that a sign-off covers. */
  preview: method('decide', request.extend({ path: z.string() }), async ({ requestId, path }, context) => {
    const { workspace } = context;
    await (await import('#core/verify/sign-off/briefing.ts')).requireCovered(workspace, requestId, path);
    const { runOnFolder } = await import('#core/verify/review/folder-tools.ts');
    return /\.(png|jpe?g|webp)$/i.test(path)
      ? runOnFolder(workspace, { builtin: 'view_image' }, { path })
      : shownTo(context, await runOnFolder(workspace, { builtin: 'read', args: [path] }, {}));
  }),

  askAgain: method('decide', request, async ({ requestId }, { workspace }) =>
    (await import('#core/verify/sign-off/briefing.ts')).askAgain(workspace, requestId),
  ),

  claim: method('decide', act, async (input, { workspace, principal }) => {
    await requireSigner(workspace, input.requestId, principal);
    return claim(workspace, { ...input, principal });
  }),
  unclaim: method('decide', act, (input, { workspace, principal }) => unclaim(workspace, { ...input, principal })),
  runTool: method('decide', act.extend({ tool: id }), async (input, context) => {
    const { workspace, principal } = context;
    await requireSigner(workspace, input.requestId, principal);
    return shownTo(context, await runTool(workspace, { ...input, principal }, input.tool));
  }),

  submit: method(
    'decide',
    act.extend({ verdict: z.enum(['GREEN', 'RED']), fields: jsonObject.default({}) }),
    async (input, { workspace, principal }) => {
      const isOverride = await requireSigner(workspace, input.requestId, principal);
      const settled = await submit(workspace, { ...input, principal }, input.verdict, input.fields);
      dropDraft(workspace, principal, settled.evalId);
      const signed = { signedInBy: principal.signedInBy, override: isOverride || undefined };
      await chainSignOffs(workspace, pastSignOffs(workspace, { evalId: settled.evalId, limit: 1 }), signed);
      return settled;
    },
  ),

  keepDraft: method(
    'decide',
    z.object({ evalId: id, draft: draftSchema }),
    ({ evalId, draft }, { workspace, principal }) => keepDraft(workspace, principal, evalId, draft),
  ),

  excerpt: method(
    'read',
    request.extend({
      stream: z.enum(STREAMS),
      tail: z.int().min(1).max(MAX_LINES).optional(),
      start: lineNumber,
      end: lineNumber,
      search: z.string().min(1).max(4096).optional(),
      ignoreCase: z.boolean().optional(),
    }),
    ({ requestId, stream, ...query }, { workspace }) => excerptOf(workspace, requestId, stream, query),
  ),

  /** `ref` is the id of a request or of a conversation. */
  conversation: method('read', z.object({ ref: id }), ({ ref }, { workspace }) => findConversation(workspace, ref)),

  ask: method(
    'operate',
    z.object({ ref: id, question: z.string().trim().min(1).max(100_000) }),
    async (input, { workspace }) => {
      const conversation = await findConversation(workspace, input.ref);
      const { askFollowUp } = await import('#core/verify/review/follow-up.ts');
      return { sessionId: conversation.id, ...(await askFollowUp(workspace, conversation, input.question)) };
    },
  ),

  checkTools: method(
    'edit',
    z.object({
      evalId: id.optional(),
      artifactId: id.optional(),
      audience: z.enum(['agent', 'human']).optional(),
      tool: id.optional(),
      execute: z.boolean().optional(),
      args: jsonObject.optional(),
    }),
    async (input, { workspace }) => (await import('#core/verify/review/tool-check.ts')).checkTools(workspace, input),
  ),

  runBuiltin: method(
    'edit',
    z.object({
      builtin: z.enum(['read', 'list', 'glob', 'grep', 'view_image', 'section', 'help', 'open']),
      args: z.array(z.string()).optional(),
      input: jsonObject.default({}),
    }),
    async ({ input, ...tool }, { workspace }) =>
      (await import('#core/verify/review/folder-tools.ts')).runOnFolder(workspace, tool, input),
  ),
};
