import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Statement } from '#core/adapters/journal/chain.ts';
import { findSummary } from '#core/adapters/journal/read.ts';
import { jsonAsText } from '#core/domain/basics/json.ts';
import type { Choice } from '#core/domain/session/parks.ts';
import { pollerOf } from '#core/platform/change-poller.ts';
import { service } from '#core/platform/scope.ts';
import type { PastSignOff } from '#core/verify/sign-off/actions.ts';
import type { SignOff } from '#core/verify/sign-off/sign-offs.ts';
import type { Core, Workspace } from '#core/workspace/core.ts';

// The verification engine loads, and its store is opened, only where something has been verified.

/** Tells whether the verification store exists. In a long-lived host, it reports when another process makes it. */
const storeExistsOf = service((core: Core) => {
  const exists = (): boolean => existsSync(join(core.home, 'verification.sqlite'));
  if (core.host.kind !== 'cli' && !exists())
    pollerOf(core).watch(exists, () => core.workspaces.forEach((workspace) => workspace.changed('inbox')));
  return exists;
});

export async function waitingSignOffs(workspace: Workspace, runId?: string): Promise<SignOff[]> {
  if (!storeExistsOf(workspace.core)()) return [];
  const { storeFor } = await import('#core/verify/store/announcer.ts');
  if (storeFor(workspace).openSignOffs(workspace.root).length === 0) return [];
  const { listSignOffs, withdrawSessions } = await import('#core/verify/sign-off/sign-offs.ts');
  // However a session ends, and in whichever process, it tells no sign-off.
  const ended = new Set<string>();
  for (const { sessionId } of listSignOffs(workspace).flatMap(({ notes }) => notes)) {
    if ((await findSummary(workspace, sessionId))?.classification !== 'open') ended.add(sessionId);
  }
  if (ended.size > 0) withdrawSessions(workspace, ended);
  return listSignOffs(workspace, runId);
}

/** Newest first. */
export async function givenSignOffs(workspace: Workspace): Promise<PastSignOff[]> {
  if (!storeExistsOf(workspace.core)()) return [];
  return (await import('#core/verify/sign-off/actions.ts')).pastSignOffs(workspace, { limit: Number.MAX_SAFE_INTEGER });
}

const VERDICTS: Record<PastSignOff['verdict'], Choice> = {
  GREEN: { to: 'GREEN', type: 'approve', description: 'Approve' },
  RED: { to: 'RED', type: 'reject', description: 'Reject' },
};

export function statementOf(given: PastSignOff): Statement {
  const { requestId, title, target, evalId, askedAt, verdict, reviewer, fields, decidedAt } = given;
  return {
    id: requestId,
    kind: 'sign-off',
    title,
    subject: target,
    source: evalId,
    askedAt,
    choice: VERDICTS[verdict],
    by: reviewer,
    unlisted: false,
    comment: Object.entries(fields)
      .map(([name, value]) => `${name}: ${jsonAsText(value)}`)
      .join('\n'),
    decidedAt,
  };
}
