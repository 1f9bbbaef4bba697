import type { RequestRecord } from '#core/adapters/journal/journal.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { may, mayDecide, nameKey, type Principal } from '#core/domain/access/principal.ts';
import type { Evidence } from '#core/domain/session/parks.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { givenSignOffs, waitingSignOffs } from './sign-offs.ts';

// Whoever may read sessions sees every item. An approver sees those that are, or were, theirs to answer.

export async function isFor(
  _workspace: Workspace,
  { park, answer }: RequestRecord,
  principal: Principal,
): Promise<boolean> {
  if (may(principal, 'read')) return true;
  if (answer?.by !== undefined && nameKey(answer.by) === nameKey(principal.name)) return true;
  return 'evidence' in park && mayDecide(principal, park.approvers ?? []);
}

export async function signOffIsFor(_workspace: Workspace, _evalId: string, _principal: Principal): Promise<boolean> {
  return true;
}

export async function filtered<T>(items: readonly T[], keeps: (item: T) => Promise<boolean>): Promise<T[]> {
  const kept = await Promise.all(items.map(keeps));
  return items.filter((_, index) => kept[index]);
}

/** Whether a request or a sign-off, waiting or answered, is theirs. */
export async function ownsItem(workspace: Workspace, id: string, principal: Principal): Promise<boolean> {
  const request = await journalOf(workspace).request(id);
  if (request) return isFor(workspace, request, principal);
  const signOff =
    (await waitingSignOffs(workspace)).find((each) => each.id === id || each.followers.includes(id)) ??
    (await givenSignOffs(workspace)).find(({ requestId }) => requestId === id);
  return signOff !== undefined && signOffIsFor(workspace, signOff.evalId, principal);
}

/** Whether any of their requests passes a test. Those that wait are tried first. */
export async function ownsRequest(
  workspace: Workspace,
  principal: Principal,
  test: (request: RequestRecord) => boolean,
  { waiting = false }: { waiting?: boolean } = {},
): Promise<boolean> {
  const journal = journalOf(workspace);
  for (const requests of [await journal.openRequests(), waiting ? [] : journal.answeredRequests()]) {
    for await (const request of requests)
      if (test(request) && (await isFor(workspace, request, principal))) return true;
  }
  return false;
}

/** The files as they were when it was asked, and when it was answered. */
export function keptEvidenceOf({ park, answer }: RequestRecord): Evidence[] {
  return [...('evidence' in park ? park.evidence : []), ...(answer?.evidence ?? [])];
}
