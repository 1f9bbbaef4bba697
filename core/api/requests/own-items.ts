import type { Principal } from '#core/domain/access/principal.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { keptEvidenceOf, ownsItem, ownsRequest } from '#core/features/inbox/audience.ts';
import { shownEvidenceOf } from '#core/features/inbox/evidence.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { MethodContext } from './method.ts';

type Owns = (workspace: Workspace, value: string, principal: Principal) => Promise<boolean>;

/** By the name of an input's field: whether what it names belongs to one of an approver's own items. */
const OWNS: Record<string, Owns> = {
  request: ownsItem,
  requestId: ownsItem,
  session: (workspace, id, principal) =>
    ownsRequest(workspace, principal, ({ session }) => session === id, { waiting: true }),
  hash: (workspace, hash, principal) =>
    ownsRequest(workspace, principal, (request) =>
      [...keptEvidenceOf(request), ...shownEvidenceOf(workspace).onScreen(request.park.id)].some(
        (file) => file.hash === hash,
      ),
    ),
  // Of a verification Run, which is evidence too.
  id: (workspace, runId, principal) =>
    ownsRequest(
      workspace,
      principal,
      ({ park }) => 'verificationRuns' in park && !!park.verificationRuns?.includes(runId),
    ),
};

/** The input of a caller who may decide and not read. What is another's and what does not exist get the same answer. */
export async function confined(input: unknown, context: MethodContext): Promise<unknown> {
  for (const [field, value] of Object.entries(input as object)) {
    if (value === undefined || (await OWNS[field]?.(context.workspace, value, context.principal)) !== false) continue;
    throw new SignalboxError('forbidden', 'This is not in your inbox. It is for someone else, or waits no longer.');
  }
  // What the session goes on to do is not theirs to see.
  return 'wait' in (input as object) ? { ...(input as object), wait: false } : input;
}
