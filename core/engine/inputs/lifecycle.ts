import { SignalboxError } from '#core/domain/basics/errors.ts';
import { isRetryable } from '#core/domain/session/approvals.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import { isResumable } from '#core/domain/session/outcome.ts';
import { isFinished } from '#core/domain/session/session.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { retryEvents } from '../calls/endings.ts';
import { cancellation, endTree } from '../session/abandon.ts';
import type { Change } from '../session/commit.ts';
import { recordSpec } from '../session/firing.ts';
import type { Runner } from '../session/runner.ts';
import { reconcileFiles, recoverFiles } from '../session/session-files.ts';
import { currentSources, pin } from '../session/sources.ts';
import { answering, chainTo } from './answers.ts';
import { type AcceptedInput, type InputPlan, sessionsOf } from './sessions.ts';

/**
 * Continues a session that was interrupted, whose turn ended in an error, or that waits to check a sign-off again. With
 * `mayRetry`, which is for a person to give, it also runs a step again that failed after an approval.
 */
export function resume(
  workspace: Workspace,
  id: string,
  { model, mayRetry = false }: { model?: string; mayRetry?: boolean } = {},
): Promise<AcceptedInput> {
  const sessions = sessionsOf(workspace);
  return sessions.enter(id, async (runner): Promise<InputPlan> => {
    const { status, ending, park } = runner.session;
    if (park?.kind === 'sign-off') {
      return {
        disposition: 'resume',
        changes: await answering((await chainTo(runner, park)).chain, park, { to: 'check' }),
      };
    }
    if (sessions.running.includes(id)) throw new SignalboxError('session-busy', `Session ${id} is running already.`);
    const isRetry = mayRetry && isRetryable(runner.session);
    if (status !== 'running' && !isResumable(ending) && !isRetry) {
      throw new SignalboxError('session-not-resumable', `Session ${id} was not interrupted: it is ${status}.`);
    }
    // The files are put right only once the commit has taken the lease.
    const onCommitted = (): Promise<void> => recoverFiles(runner);
    const edits = status === 'running' ? [] : await reconcileFiles(runner);
    const events: SessionEvent[] = [
      ...edits,
      { type: 'session.resumed', model },
      ...(isRetry ? retryEvents(runner) : []),
    ];
    return { disposition: 'resume', changes: [[runner, events]], onCommitted };
  });
}

/** Ends a session's open turn, wherever it is running, or gives up one that a fault stopped. The session can then take a new one. */
export async function cancel(workspace: Workspace, id: string): Promise<AcceptedInput> {
  const sessions = sessionsOf(workspace);
  const reason = 'A person cancelled the turn.';
  await sessions.stop(id, new SignalboxError('cancelled', reason));
  return sessions.enter(
    id,
    async (runner): Promise<InputPlan> => {
      const { status } = runner.session;
      if (isFinished(status) && !isResumable(runner.session.ending))
        throw new SignalboxError('session-finished', `Session ${id} has finished already: it is ${status}.`);
      return { disposition: 'turn', changes: await endTree(runner, cancellation(reason)) };
    },
    { cancelling: true },
  );
}

/** Moves a parked session, and the children whose park it presents, to the sources on disk. It then parks afresh. */
export function moveToCurrentVersion(workspace: Workspace, id: string): Promise<AcceptedInput> {
  return sessionsOf(workspace).enter(id, async (runner): Promise<InputPlan> => {
    const { park } = runner.session;
    if (!park) throw new SignalboxError('session-not-parked', `Only a parked session can change its version.`);
    const { chain } = await chainTo(runner, park);
    const changes: Change[] = [];
    for (const link of chain) {
      changes.push([link, [...(await reconcileFiles(link)), repin(link), { type: 'park.withdrawn' }]]);
    }
    return { disposition: 'resume', changes, onCommitted: () => chain.forEach(recordSpec) };
  });
}

/** The event that pins a session, in the middle of a turn, to the workflow on disk. */
export function repin(runner: Runner): SessionEvent {
  const { workflow, state } = runner.session;
  const sources = currentSources(runner.workspace, workflow);
  if (!sources.workflow.states.has(state)) {
    throw new SignalboxError(
      'state-removed',
      `The current version of '${workflow}' has no state '${state}', which is where the session is.`,
    );
  }
  runner.sources = sources;
  return pin(sources);
}
