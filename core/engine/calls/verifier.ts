import type { Budget } from '#core/domain/session/conversation.ts';
import type { EventOf } from '#core/domain/session/events.ts';
import { service } from '#core/platform/scope.ts';
import type { Core, Workspace } from '#core/workspace/core.ts';

export interface Verification extends Pick<EventOf<'artifact.verified'>, 'outcome' | 'runId'> {
  /** All of it in words, for the agent. */
  message: string;
  failures: { evalId: string; status: string }[];
  signOffs: { requestId: string }[];
}

/** What sessions need of the project's verification, which is a layer above them. */
export interface Verifier {
  /** For the agent: how an Artifact and all that it needs stand, or the whole project. It runs no check. */
  status(workspace: Workspace, artifact?: string): Promise<object>;
  verify(
    workspace: Workspace,
    artifact: string,
    by: { sessionId: string; changedFiles: string[] },
    signal: AbortSignal,
    budget: Budget,
  ): Promise<Verification>;
  /** The ids of the requests that still wait for a person. */
  openSignOffs(workspace: Workspace): Promise<string[]>;
}

const slotOf = service((_core: Core): { verifier?: Verifier } => ({}));

export function provideVerifier(core: Core, verifier: Verifier): void {
  slotOf(core).verifier = verifier;
}

export function verifierOf({ core }: Workspace): Verifier {
  const { verifier } = slotOf(core);
  if (!verifier) throw new Error('This core has no verifier. Make it with createCore.');
  return verifier;
}
