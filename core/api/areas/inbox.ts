import * as z from 'zod';
import { journalOf } from '#core/adapters/journal/open.ts';
import { DOCUMENT_FORMATS } from '#core/domain/resources/documents.ts';
import { decisionHistory } from '#core/features/inbox/history.ts';
import { needsPerson, queueOf } from '#core/features/inbox/queue.ts';
import { deciderOf, setDecider } from '#core/workspace/settings/decider.ts';
import { method } from '../requests/method.ts';
import { decision, receipt } from '../requests/session-inputs.ts';

const MAX_PART_BYTES = 2 ** 20;
const MAX_COMMENT_CHARS = 100_000;

const request = z.object({ request: z.string().max(300) });
const hash = z.string().regex(/^[0-9a-f]{64}$/);
const search = z.string().max(1000).optional();
const comment = z.string().max(MAX_COMMENT_CHARS);

// The queue is asked for at each start, so what only an open item needs is loaded when one is opened.
const requests = () => import('#core/features/inbox/request.ts');
const evidence = () => import('#core/features/inbox/evidence.ts');
const standing = () => import('#core/features/inbox/standing.ts');
const drafts = () => import('#core/features/inbox/drafts.ts');

export const methods = {
  /** These four span every open workspace. Refetch on `inbox` and `workspaces`. */
  list: method('decide', z.object({}), (_, { core, principal }) => queueOf(core, principal)),

  count: method('decide', z.object({}), async (_, { core, principal }) => ({
    total: (await queueOf(core, principal)).items.filter(needsPerson).length,
  })),

  history: method('decide', z.object({ search, limit: z.int().positive() }), (filter, { core, principal }) =>
    decisionHistory(core, filter, principal),
  ),

  export: method(
    'read',
    z.object({ search, format: z.enum(['csv', 'json']) }),
    async ({ search, format }, { core }) => {
      const { csvOf, exportedHistory } = await import('#core/features/inbox/export.ts');
      const records = await exportedHistory(core, search);
      return { text: format === 'csv' ? csvOf(records) : `${JSON.stringify(records, null, 2)}\n` };
    },
  ),

  /** Checks this workspace's history against its hash chain. */
  verify: method('read', z.object({ lastHash: hash.optional() }), async ({ lastHash }, { workspace }) =>
    (await import('#core/features/inbox/chain.ts')).auditHistory(workspace, lastHash),
  ),

  request: method('decide', request, async ({ request }, { workspace, principal }) =>
    (await requests()).requestDetail(workspace, request, principal),
  ),

  /** Nothing announces an edit to a session's file, so a view asks for this again while it shows it. */
  evidence: method('decide', request, async ({ request }, { workspace }) =>
    (await evidence()).shownEvidenceOf(workspace).current(request),
  ),

  content: method(
    'decide',
    z.object({
      hash,
      offset: z.int().min(0),
      length: z.int().positive().max(MAX_PART_BYTES),
    }),
    async ({ hash, offset, length }, { workspace, principal }) => ({
      base64: (await (await evidence()).shownEvidenceOf(workspace).readAs(principal, hash, offset, length)).toString(
        'base64',
      ),
    }),
  ),

  document: method(
    'decide',
    z.object({ hash, format: z.enum(DOCUMENT_FORMATS), maxChars: z.int().positive().max(2_000_000) }),
    async (input, { workspace }) =>
      (await import('#core/features/inbox/documents.ts')).previewDocument(workspace, input),
  ),

  decide: method(
    'decide',
    decision.extend({ ...request.shape, comment: comment.optional() }),
    async ({ wait, ...deciding }, { workspace, principal }) => {
      const accepted = await receipt((await requests()).decideRequest(workspace, { ...deciding, principal }), wait);
      const record = await journalOf(workspace).request(deciding.request);
      return { ...accepted, isSettled: record?.answer !== undefined };
    },
  ),

  /** Answers a session that waits for input. */
  answer: method(
    'decide',
    request.extend({ message: comment }),
    async ({ request, message }, { workspace, principal }) =>
      receipt((await standing()).answerInput(workspace, principal, request, message), false),
  ),

  handOver: method(
    'decide',
    request.extend({ to: z.string().max(200) }),
    async ({ request, to }, { workspace, principal }) =>
      receipt((await standing()).handOver(workspace, principal, request, to), false),
  ),

  draft: method('decide', request, async ({ request }, { workspace, principal }) =>
    (await drafts()).readDraft(workspace, principal, request),
  ),

  keepDraft: method('decide', request.extend({ text: comment }), async ({ request, text }, { workspace, principal }) =>
    (await drafts()).keepDraft(workspace, principal, request, text),
  ),

  decider: method('decide', z.object({}), (_, { core, principal }) => deciderOf(core, principal)),

  setDecider: method(
    'administer',
    z.object({
      name: z
        .string()
        .trim()
        .max(200)
        .regex(/^\P{Cc}*$/u, 'a name is one line of text'),
    }),
    ({ name }, { core, principal }) => setDecider(core, principal, name),
  ),
};
