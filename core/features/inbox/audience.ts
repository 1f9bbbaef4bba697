import type { RequestRecord } from '#core/adapters/journal/journal.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { may, type Principal } from '#core/domain/access/principal.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { type DeciderVerdict, isAmong, judgeDecider } from '#core/domain/kernel/deciders.ts';
import type { Evidence } from '#core/domain/session/parks.ts';
import { earlierVersions } from '#core/domain/session/progress.ts';
import { standingOf, standingOfSignOff } from '#core/domain/session/standing.ts';
import { configOf, readConfig } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { givenSignOffs, waitingSignOffs } from './sign-offs.ts';

// Whoever may read sessions sees every item. An approver sees those that are, or were, theirs to answer.

export async function isFor(
  workspace: Workspace,
  { park, answer, answeredAt = Date.now() }: RequestRecord,
  principal: Principal,
): Promise<boolean> {
  if (may(principal, 'read')) return true;
  const signers = [answer, ...((answer ?? park.progress)?.approvals ?? [])].flatMap((each) =>
    each?.by === undefined || each.signedInBy === 'system' || each.signedInBy === 'owner' ? [] : each.by,
  );
  if (isAmong(signers, { name: principal.name })) return true;
  return judgeDecider(standingOf((await configOf(workspace)).decisions, park, answeredAt), principal).kind === 'allow';
}

type SignOffAsked = { evalId: string; createdAt: string };

async function judgeSigner(workspace: Workspace, signOff: SignOffAsked, principal: Principal): Promise<DeciderVerdict> {
  return judgeDecider(standingOfSignOff((await configOf(workspace)).decisions, signOff, Date.now()), principal);
}

export async function signOffIsFor(
  workspace: Workspace,
  signOff: SignOffAsked,
  principal: Principal,
): Promise<boolean> {
  return may(principal, 'read') || (await judgeSigner(workspace, signOff, principal)).kind === 'allow';
}

/** Seeing a sign-off is no right to give it. Tells whether giving it is the owner's override. */
export async function requireSigner(workspace: Workspace, id: string, principal: Principal): Promise<boolean> {
  // No fault in signalbox.toml keeps the owner from a sign-off.
  const { config } = await readConfig(workspace);
  const isUnruled = principal.kind === 'owner' && Object.keys(config.decisions).length === 0;
  if (isUnruled) return false;
  // A request whose session has ended is listed no more, yet still leads to a sign-off that others wait for.
  const signOff =
    (await waitingSignOff(workspace, id)) ?? (await import('#core/verify/run/views.ts')).showRequest(workspace, id);
  const verdict = await judgeSigner(workspace, signOff, principal);
  if (verdict.kind === 'deny') throw new SignalboxError('forbidden', verdict.message);
  return verdict.isOverride;
}

async function waitingSignOff(workspace: Workspace, id: string): Promise<SignOffAsked | undefined> {
  return (await waitingSignOffs(workspace)).find((each) => each.id === id || each.followers.includes(id));
}

export async function filtered<T>(items: readonly T[], keeps: (item: T) => Promise<boolean>): Promise<T[]> {
  const kept = await Promise.all(items.map(keeps));
  return items.filter((_, index) => kept[index]);
}

/** Whether a request or a sign-off, waiting or answered, is theirs. */
export async function ownsItem(workspace: Workspace, id: string, principal: Principal): Promise<boolean> {
  const request = await journalOf(workspace).request(id);
  if (request) return isFor(workspace, request, principal);
  const waiting = await waitingSignOff(workspace, id);
  if (waiting) return signOffIsFor(workspace, waiting, principal);
  const given = (await givenSignOffs(workspace)).find(({ requestId }) => requestId === id);
  return given !== undefined && signOffIsFor(workspace, { ...given, createdAt: given.askedAt }, principal);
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
export function keptEvidenceOf({ park, answer }: RequestRecord): Pick<Evidence, 'hash'>[] {
  return [
    ...('evidence' in park ? park.evidence : []),
    ...(answer?.evidence ?? []),
    ...earlierVersions(answer ?? park.progress),
  ];
}
