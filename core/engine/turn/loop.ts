import { codeOf, isOutage, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { EventOf } from '#core/domain/session/events.ts';
import { isResumable } from '#core/domain/session/outcome.ts';
import { pace } from '#core/platform/pace.ts';
import { continueParkedChildren } from '../calls/delegation.ts';
import { failure, finishTurn } from '../calls/endings.ts';
import { callTool } from '../calls/gate.ts';
import { runHooks } from '../calls/hooks.ts';
import { releaseScriptScopes } from '../calls/sandbox.ts';
import { countChildren, endTree } from '../session/abandon.ts';
import { checkpoint } from '../session/breakpoints.ts';
import { commitTogether } from '../session/commit.ts';
import { stopsRunner, TURN_ENDING_CODES } from '../session/faults.ts';
import { parkOf, parkOpened, parkOpenedAmongChildren, requestDecision, Suspension } from '../session/parking.ts';
import { type Engine, type Runner } from '../session/runner.ts';
import { callAgent, replyWhileParked, runBatch } from './agent.ts';
import { runCodeOrGrader } from './code-or-grader.ts';

/** Contract 3's cap on the steps between one input and the next. */
const MAX_STEPS = 400;
/** In any contract: how often a state may be entered between one input and the next. */
const MAX_ENTRIES = 100;

export const engine: Engine = { drive, call: callTool };

/**
 * Takes a session forward until it parks or finishes. Each step is chosen from the journal's fold alone, so resuming
 * after a crash is nothing but calling this again. Throws only when nothing more may be committed.
 */
async function drive(runner: Runner): Promise<void> {
  const { session } = runner;
  try {
    while (session.status === 'running') {
      // Recorded replies and session files never wait for anything, and would keep the thread to themselves.
      await pace();
      await step(runner).catch((error: unknown) => settle(runner, error));
    }
  } finally {
    releaseScriptScopes(runner);
  }
  // The park stands, even if the message about it is overtaken or cannot be committed.
  if (session.park && session.owesReply) await replyWhileParked(runner, session.park).catch(() => {});
}

async function step(runner: Runner): Promise<void> {
  runner.signal.throwIfAborted();
  const { session, state } = runner;
  const { visit, batch, waitRequest, finalReply } = session;
  if (batch) return runBatch(runner, batch);
  if (session.children.values().some(({ status }) => status === 'parked')) return continueParkedChildren(runner);

  const spin = spinOf(runner);
  if (spin) return runner.commit([{ type: 'turn.ended', status: 'failed', code: 'recursion-limit', reason: spin }]);
  if (visit.modelCalls === 0) checkpoint(runner, String(visit.seq), { at: 'state' });
  if (!visit.gatePassed && state.before.length > 0) return passGate(runner);
  if (waitRequest) return parkForInput(runner, waitRequest);

  switch (state.kind) {
    case 'human':
      if (state.transitions.length > 0) return requestDecision(runner, state);
      return runner.commit(failure(runner, `human state '${state.slug}' has no transition for a person to choose`));
    case 'code':
    case 'grader':
      return runCodeOrGrader(runner, state);
    case 'agent':
      return finalReply === undefined ? callAgent(runner) : finishTurn(runner, finalReply);
  }
}

function spinOf({ session, workflow, state }: Runner): string | undefined {
  if (state.kind === 'human' || session.finalReply !== undefined || session.waitRequest) return undefined;
  if (workflow.contract === 3) {
    return session.stepsSinceInput >= MAX_STEPS
      ? `The turn reached its limit of ${MAX_STEPS} steps, in state '${state.slug}'.`
      : undefined;
  }
  const entries = session.entriesSinceInput.get(state.slug) ?? 0;
  return entries > MAX_ENTRIES
    ? `State '${state.slug}' was entered more than ${MAX_ENTRIES} times with no input from outside.`
    : undefined;
}

/** The `before` hooks of a state that was entered by any way but an advance, which runs them itself. */
async function passGate(runner: Runner): Promise<void> {
  const { state, session } = runner;
  const objection = await runHooks(runner, String(session.visit.seq), state, 'before');
  if (!objection) return runner.commit([{ type: 'gate.passed' }]);
  const { reason } = objection.refusal;
  const text = `Request rejected before the '${state.slug}' state could run: ${reason}`;
  await runner.commit([{ type: 'message.added', role: 'assistant', text }, ...failure(runner, reason)]);
}

async function parkForInput(runner: Runner, { reason, resumeAt }: EventOf<'wait.requested'>): Promise<void> {
  await runner.commit([
    parkOpened(runner, parkOf(runner, { kind: 'input', reason, resumeAt }), !runner.session.hasSpoken),
  ]);
}

/** Commits what a step's throw means: a park, or the end of the turn. */
async function settle(runner: Runner, error: unknown): Promise<void> {
  if (stopsRunner(runner, error)) throw error;
  const counted = await countChildren(runner);
  if (error instanceof Suspension)
    return runner.commit([...counted, await parkOpenedAmongChildren(runner, error.park, false, error.blobs)]);
  const code = TURN_ENDING_CODES.find((known) => known === codeOf(error)) ?? 'turn-error';
  const outage = isOutage(error) || undefined;
  const permanent =
    (error instanceof SignalboxError && (error.isPermanent || error.code === 'context-overflow')) || undefined;
  const ended = { type: 'turn.ended', status: 'failed', code, reason: messageOf(error), outage, permanent } as const;
  // Children are kept only for a turn that can go on.
  await commitTogether(isResumable(ended) ? [[runner, [...counted, ended]]] : await endTree(runner, ended));
}
