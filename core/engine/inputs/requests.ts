import { SignalboxError } from '#core/domain/basics/errors.ts';
import { withDeadline } from '#core/workspace/changes.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Runner } from '../session/runner.ts';
import { bringForward } from './answers.ts';
import { awaitOutcome } from './outcomes.ts';
import { type AcceptedInput, type InputPlan, sessionsOf } from './sessions.ts';

const PATIENCE_MS = 120_000;

/**
 * Gives an input to one of a root's open requests, which `plan` finds as the session's park. While the answer to a
 * sibling's request is being acted on, it waits for the session to park again.
 */
export async function enterAtRequest(
  workspace: Workspace,
  id: string,
  request: string | undefined,
  plan: (runner: Runner) => Promise<InputPlan>,
): Promise<AcceptedInput> {
  const busy = new SignalboxError(
    'session-busy',
    `Session ${id} is still acting on another answer. Try again shortly.`,
  );
  return withDeadline(PATIENCE_MS, async (signal) => {
    for (;;) {
      try {
        return await sessionsOf(workspace).enter(id, (runner) => {
          const { status, otherParks } = runner.session;
          if (status === 'running' && otherParks.some((park) => park.id === request)) throw busy;
          bringForward(runner, request);
          return plan(runner);
        });
      } catch (error) {
        if (error !== busy || !(await awaitOutcome(workspace, id, { signal }))) throw error;
      }
    }
  });
}
