import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Eval, Project } from '../declarations/model.ts';
import { hasControl } from '../declarations/references.ts';
import { failure, type EvalVerdict } from '../execution/outcome.ts';
import { Fingerprinter } from '../fingerprint/fingerprinter.ts';
import { changedSince, scopeHash } from '../fingerprint/keys.ts';
import { loadProject } from '../project/project.ts';
import { type RequestView, showRequest } from '../run/views.ts';
import { storeFor } from '../store/announcer.ts';
import type { OpenSignOff, SessionNote } from '../store/sign-offs.ts';

// Every `requestId` here may be the original request's or a follower's.

/** A Human eval that waits for a person: one entry, however many Runs ask for it. */
export interface SignOff extends Pick<OpenSignOff, 'target' | 'title' | 'payload' | 'passSchema' | 'failSchema'> {
  /** The original request. */
  id: string;
  runId: string;
  evalId: string;
  status: 'WAITING_HUMAN' | 'DEFERRED';
  createdAt: string;
  claim: { reviewer: string; claimedAt: string } | null;
  /** The ids of the requests that joined it. */
  followers: string[];
  /** One for each workflow session that waits for it. */
  notes: SessionNote[];
}

function present({ start, askers, claim, target, title, payload, passSchema, failSchema }: OpenSignOff): SignOff {
  const [original = { requestId: start.id, runId: start.runId }, ...followers] = askers;
  const notes = new Map(askers.flatMap(({ note }) => (note ? [[note.sessionId, note]] : [])));
  return {
    id: original.requestId,
    runId: original.runId,
    evalId: start.evalId,
    target,
    title,
    payload,
    passSchema,
    failSchema,
    status: askers.every(({ deferred }) => deferred) ? 'DEFERRED' : 'WAITING_HUMAN',
    createdAt: start.startedAt,
    claim: claim ?? null,
    followers: followers.map(({ requestId }) => requestId),
    notes: [...notes.values()],
  };
}

/** The workspace's open sign-offs, oldest first; with `runId`, those which that Run asks for. */
export function listSignOffs(workspace: Workspace, runId?: string): SignOff[] {
  return storeFor(workspace)
    .openSignOffs(workspace.root)
    .filter(({ askers }) => runId === undefined || askers.some((asker) => asker.runId === runId))
    .map(present);
}

/** Takes these sessions off the sign-offs that they asked for. One that nobody else asks for ends as CANCELLED. */
export function withdrawSessions(workspace: Workspace, sessionIds: ReadonlySet<string>): void {
  const store = storeFor(workspace);
  store.write(() => {
    for (const signOff of store.openSignOffs(workspace.root)) {
      const askers = signOff.askers.filter(({ note }) => !note || !sessionIds.has(note.sessionId));
      if (askers.length === 0)
        store.closeSignOff(signOff, failure('CANCELLED', 'The session that asked for it has ended.'));
      else if (askers.length < signOff.askers.length) store.saveSignOff({ ...signOff, askers });
    }
  });
}

/** Throws `not-waiting` unless the request is open. */
export function showSignOff(workspace: Workspace, requestId: string): SignOff {
  return present(requireOpen(workspace, requestId));
}

/** Repeating one's own claim succeeds. Throws `claimed` when it is someone else's. */
export function claimSignOff(workspace: Workspace, requestId: string, reviewer: string): SignOff {
  if (reviewer.trim() === '' || reviewer.length > 200 || hasControl(reviewer)) {
    throw new SignalboxError('bad-reviewer', "A reviewer's name is 1 to 200 characters, not blank, on one line.");
  }
  const store = storeFor(workspace);
  return store.write(() => {
    const signOff = requireOpen(workspace, requestId);
    signOff.claim ??= { reviewer, claimedAt: new Date().toISOString() };
    store.saveSignOff(requireClaim(signOff, requestId, reviewer));
    return present(signOff);
  });
}

export function unclaimSignOff(workspace: Workspace, requestId: string, reviewer: string): SignOff {
  const store = storeFor(workspace);
  return store.write(() => {
    const signOff = { ...requireClaim(requireOpen(workspace, requestId), requestId, reviewer), claim: undefined };
    store.saveSignOff(signOff);
    return present(signOff);
  });
}

/**
 * Call before each Human tool. It loads the project again, and throws unless the claimant would be judging what was
 * asked. Changed declarations (`declarations-changed`) leave the request waiting; a changed fingerprint
 * (`input-changed`) settles it as INPUT_CHANGED.
 */
export async function reconnect(
  workspace: Workspace,
  requestId: string,
  reviewer: string,
): Promise<{ project: Project; evaluation: Eval; signOff: SignOff }> {
  const signOff = requireClaim(requireOpen(workspace, requestId), requestId, reviewer);
  const { evalId, id, key } = signOff.start;
  const project = await loadProject(workspace.root);
  const evaluation = project.evals.get(evalId);
  if (!evaluation || scopeHash(project, evaluation) !== signOff.scopeHash) {
    throw new SignalboxError(
      'declarations-changed',
      `The declarations behind ${evalId} have changed since this sign-off was asked for. Restore them, or verify again.`,
    );
  }
  const { fingerprints } = signOff.inputs;
  const current = await new Fingerprinter(workspace, project).require(key === null ? [] : Object.keys(fingerprints));
  const changed = key === null ? [] : changedSince(fingerprints, current);
  if (changed.length === 0) return { project, evaluation, signOff: present(signOff) };

  const message = `${changed.join(', ')} changed after this sign-off was asked for. Verify again to review what is there now.`;
  const store = storeFor(workspace);
  store.write(() => store.findSignOff(id) && store.closeSignOff(signOff, failure('INPUT_CHANGED', message)));
  throw new SignalboxError('input-changed', message);
}

/**
 * Reconnects, then records the claimant's verdict, exactly once. `fields` must already fit the verdict's schema.
 * The verdict also answers every other sign-off that waits under the same key.
 */
export async function settleSignOff(
  workspace: Workspace,
  requestId: string,
  { reviewer, verdict, fields }: { reviewer: string; verdict: EvalVerdict; fields: JsonObject },
): Promise<RequestView> {
  await reconnect(workspace, requestId, reviewer);
  const store = storeFor(workspace);
  const settle = (): void => {
    const signOff = requireClaim(requireOpen(workspace, requestId), requestId, reviewer);
    const outcome = { result: { ...fields, verdict }, provenance: { reviewer } };
    store.closeSignOff(signOff, outcome);
    store.settleUnder(signOff.start.key, outcome);
  };
  store.writeDurably(settle);
  return showRequest(workspace, requestId);
}

function requireOpen(workspace: Workspace, requestId: string): OpenSignOff {
  const store = storeFor(workspace);
  const signOff = store.findSignOff(store.readRequest(requestId).executionId);
  if (!signOff) {
    const { status, error } = showRequest(workspace, requestId);
    throw new SignalboxError(
      'not-waiting',
      `The request ${requestId} is not waiting for a person: it is ${status}.${error ? ` ${error}` : ''}`,
    );
  }
  const { repoPath } = signOff.start;
  if (repoPath !== workspace.root) {
    throw new SignalboxError(
      'other-project',
      `The request ${requestId} belongs to ${repoPath}. Open that folder, or pass it as --repo.`,
    );
  }
  return signOff;
}

function requireClaim(signOff: OpenSignOff, requestId: string, reviewer: string): OpenSignOff {
  if (!signOff.claim) throw new SignalboxError('unclaimed', `Claim the request ${requestId} first.`);
  if (signOff.claim.reviewer === reviewer) return signOff;
  throw new SignalboxError('claimed', `The request ${requestId} is claimed by ${signOff.claim.reviewer}.`);
}
