import { codeOf, messageOf } from '#core/domain/basics/errors.ts';
import type { EventOf } from '#core/domain/session/events.ts';
import { pace } from '#core/platform/pace.ts';
import { attendParkedChildren } from '../calls/delegation.ts';
import { failure, finishTurn } from '../calls/endings.ts';
import { callTool } from '../calls/gate.ts';
import { runHooks } from '../calls/hooks.ts';
import { releaseScriptScopes } from '../calls/sandbox.ts';
import { checkpoint } from '../session/breakpoints.ts';
import { stopsRun, TURN_ENDING_CODES } from '../session/faults.ts';
import { parkOf, parkOpened, requestDecision, Suspension } from '../session/parking.ts';
import type { Engine, Run } from '../session/run.ts';
import { callAgent, replyWhileParked, runBatch } from './agent.ts';
import { runAutomated } from './automated.ts';

/** Contract 3's cap on the steps between one input and the next. */
const MAX_STEPS = 400;
/** In any contract: how often a state may be entered between one input and the next. */
const MAX_ENTRIES = 100;

export const engine: Engine = { drive, call: callTool };

/**
 * Takes a session forward until it parks or finishes. Each step is chosen from the journal's fold alone, so resuming
 * after a crash is nothing but calling this again. Throws only when nothing more may be committed.
 */
async function drive(run: Run): Promise<void> {
  const { session } = run;
  try {
    while (session.status === 'running') {
      // Recorded replies and session files never wait for anything, and would keep the thread to themselves.
      await pace();
      await step(run).catch((error: unknown) => settle(run, error));
    }
  } finally {
    releaseScriptScopes(run);
  }
  // The park stands, even if the message about it is overtaken or cannot be committed.
  if (session.park && session.owesReply) await replyWhileParked(run, session.park).catch(() => {});
}

async function step(run: Run): Promise<void> {
  run.signal.throwIfAborted();
  const { session, state } = run;
  const { visit, batch, waitRequest, finalReply } = session;
  if (batch) return runBatch(run, batch);
  if (session.children.values().some(({ status }) => status === 'parked')) return attendParkedChildren(run);

  const spin = spinOf(run);
  if (spin) return run.commit([{ type: 'turn.ended', status: 'failed', code: 'recursion-limit', reason: spin }]);
  if (visit.modelCalls === 0) checkpoint(run, String(visit.seq), { at: 'state' });
  if (!visit.gatePassed && state.before.length > 0) return passGate(run);
  if (waitRequest) return parkForInput(run, waitRequest);

  switch (state.kind) {
    case 'human':
      if (state.transitions.length > 0) return requestDecision(run, state);
      return run.commit(failure(run, `human state '${state.slug}' has no transition for a person to choose`));
    case 'code':
    case 'grader':
      return runAutomated(run, state);
    case 'agent':
      return finalReply === undefined ? callAgent(run) : finishTurn(run, finalReply);
  }
}

function spinOf({ session, workflow, state }: Run): string | undefined {
  if (state.kind === 'human' || session.finalReply !== undefined || session.waitRequest) return undefined;
  if (workflow.contract === 3) {
    return session.stepsAwake >= MAX_STEPS
      ? `The turn reached its limit of ${MAX_STEPS} steps, in state '${state.slug}'.`
      : undefined;
  }
  const entries = session.entriesAwake.get(state.slug) ?? 0;
  return entries > MAX_ENTRIES
    ? `State '${state.slug}' was entered more than ${MAX_ENTRIES} times with no input from outside.`
    : undefined;
}

/** The `before` hooks of a state that was entered by any way but an advance, which runs them itself. */
async function passGate(run: Run): Promise<void> {
  const { state, session } = run;
  const objection = await runHooks(run, String(session.visit.seq), state, 'before');
  if (!objection) return run.commit([{ type: 'gate.passed' }]);
  const { reason } = objection.refusal;
  const text = `Request rejected before the '${state.slug}' state could run: ${reason}`;
  run.commit([{ type: 'message.added', role: 'assistant', text }, ...failure(run, reason)]);
}

function parkForInput(run: Run, { reason, resumeAt }: EventOf<'wait.requested'>): void {
  run.commit([parkOpened(run, parkOf(run, { kind: 'input', reason, resumeAt }), !run.session.hasSpoken)]);
}

/** Commits what a step's throw means: a park, or the end of the turn. */
function settle(run: Run, error: unknown): void {
  if (stopsRun(run, error)) throw error;
  if (error instanceof Suspension) return run.commit([parkOpened(run, error.park, false)]);
  const code = TURN_ENDING_CODES.find((known) => known === codeOf(error)) ?? 'turn-error';
  run.commit([{ type: 'turn.ended', status: 'failed', code, reason: messageOf(error) }]);
}
