import * as z from 'zod';
import { decision } from '#core/api/requests/session-inputs.ts';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { standingApprovals } from '#core/domain/session/progress.ts';
import { maskedBytes } from '#core/platform/masks.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import { operation, type Operation } from './operation.ts';
import { download } from './sessions.ts';
import { SHAPES } from './shapes.ts';

const PART_BYTES = 2 ** 20;

export const INBOX_OPERATIONS: Operation[] = [
  operation({
    id: 'listInbox',
    method: 'get',
    path: '/inbox',
    summary: 'List what waits for the caller',
    answer: z.object({ items: z.array(SHAPES.InboxItem) }),
    async handle({ call, workspace }) {
      const { items, problems } = await call('inbox.list', {});
      const isHere = (each: { workspace: string }): boolean => each.workspace === workspace.id;
      const problem = problems.find(isHere);
      // A list with a part missing would pass for all that waits.
      if (problem) throw new SignalboxError('storage', problem.message);
      return { items: items.filter(isHere) };
    },
  }),
  operation({
    id: 'getRequest',
    method: 'get',
    path: '/inbox/{request}',
    summary: "Read a session's request, with its evidence as it is now",
    answer: SHAPES.InboxItem.omit({ choices: true }).extend({ evidence: z.array(SHAPES.Evidence) }),
    async handle({ call, params }) {
      const detail = await call('inbox.request', params);
      if (!detail) throw new SignalboxError('no-request', `There is no request "${params.request}".`);
      return { ...detail, evidence: detail.decided?.evidence ?? (await call('inbox.evidence', params)) };
    },
  }),
  operation({
    id: 'decide',
    method: 'post',
    path: '/inbox/{request}/decision',
    summary: 'Decide a request, or add an approval to one that takes several',
    body: decision.omit({ wait: true }).strict(),
    answer: z.object({
      status: z.enum(['decided', 'waiting']),
      sessionId: z.string(),
      approvedBy: z.array(z.string()).optional(),
      approvalsNeeded: z.int().optional(),
    }),
    async handle({ call, params, body }) {
      if (!(await call('inbox.request', params)))
        throw new SignalboxError('no-request', `There is no request "${params.request}".`);
      const { sessionId } = await call('inbox.decide', { ...body, ...params });
      const { park, terms } = (await call('inbox.request', params)) ?? {};
      if (!terms) return { status: 'decided' as const, sessionId };
      const approvedBy = standingApprovals(park?.progress).map(({ by }) => by);
      return { status: 'waiting' as const, sessionId, approvedBy, approvalsNeeded: terms.approvalsNeeded };
    },
  }),
  operation({
    id: 'getEvidence',
    method: 'get',
    path: '/evidence/{hash}',
    summary: 'Fetch a piece of evidence',
    answer: 'application/octet-stream',
    async handle({ call, params, workspace }) {
      const parts: Buffer[] = [];
      do {
        const { base64 } = await call('inbox.content', {
          ...params,
          offset: parts.length * PART_BYTES,
          length: PART_BYTES,
        }).catch((error: unknown) => {
          const isUnknown = codeOf(error) === 'storage' && messageOf(error).includes(params.hash);
          throw isUnknown ? new SignalboxError('not-found', 'There is no evidence with this hash.') : error;
        });
        parts.push(Buffer.from(base64, 'base64'));
      } while (parts.at(-1)!.length === PART_BYTES);
      return download(maskedBytes(Buffer.concat(parts), redactorOf(workspace)));
    },
  }),
];
