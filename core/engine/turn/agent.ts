import { codeOf, messageOf } from '#core/domain/basics/errors.ts';
import { replyOnly } from '#core/domain/kernel/calls.ts';
import { delegationTarget } from '#core/domain/resources/tool-names.ts';
import { converse } from '#core/domain/session/conversation.ts';
import type { EventOf, SessionEvent } from '#core/domain/session/events.ts';
import type { Park } from '#core/domain/session/parks.ts';
import { type Batch, callKey } from '#core/domain/session/session.ts';
import { hasModelState } from '#core/domain/workflow/spec.ts';
import { MOVING_TOOLS } from '../calls/controls.ts';
import { failure } from '../calls/endings.ts';
import { makeRoom } from '../conversation/history.ts';
import { ask, deadlineOf, providerModel } from '../conversation/replies.ts';
import { checkpoint } from '../session/breakpoints.ts';
import { blocked } from '../session/call.ts';
import { stopsRunner } from '../session/faults.ts';
import { noticeOf, Suspension } from '../session/parking.ts';
import type { Runner } from '../session/runner.ts';
import { nextRequest, promptOf } from './request.ts';

const DEFAULT_MAX_TURNS = 50;

/** Half an answer is no answer. The note has the agent answer again when the session is resumed. */
const CUT_OFF: SessionEvent[] = [
  { type: 'note.added', kind: 'error', text: '[error] Your reply was cut off at the output limit. Answer again.' },
  {
    type: 'turn.ended',
    status: 'failed',
    code: 'turn-error',
    reason:
      "The model's reply was cut off at its output limit. Raise that limit (ARCHMAX_MAX_TOKENS, or the provider's own), or resume to have it answer again.",
  },
];

/** Asks the agent for its next reply, or fails the state when its budget is spent. */
export async function callAgent(runner: Runner): Promise<void> {
  const { session, state, workflow } = runner;
  const { visit } = session;
  const { maxTurns, timeoutMs } = state.budget;
  // After an answer given while parked. A provider would take that answer for the start of its reply, or refuse it.
  if (session.messages.at(-1)?.role === 'assistant') {
    return runner.commit([{ type: 'note.added', kind: 'event', text: '[event] The session goes on.' }]);
  }

  // The default is there to stop a spin, so it starts afresh when the session wakes. Contract 3 caps the turn instead.
  const limit = maxTurns ?? (workflow.contract === 3 ? Infinity : DEFAULT_MAX_TURNS);
  const model = state.model ?? workflow.settings.model;
  const key = `${visit.seq}.${visit.modelCalls}/reply`;
  const prompt = await promptOf(runner);
  let signal: AbortSignal | undefined;
  try {
    const reply = await converse({
      repliesLeft: limit - (maxTurns ? visit.modelCalls : visit.modelCallsSinceInput),
      makeRoom: (wasRefused) => makeRoom(runner, { model, prompt, wasRefused }),
      async ask() {
        const request = await nextRequest(runner, prompt);
        checkpoint(runner, key, { at: 'model' });
        signal = deadlineOf(state);
        const replied = await ask(runner, { purpose: 'agent', key, model, request, signal });
        await runner.commit(
          replied.truncated && !replied.message.toolCalls?.length ? [replied, ...CUT_OFF] : [replied],
        );
        return replied;
      },
      // The turn loop takes the calls from the journal, since any of them may move the session or park it.
      answer: () => false,
    });
    if (reply) return;
  } catch (error) {
    if (stopsRunner(runner, error) || error instanceof Suspension || !signal?.aborted) throw error;
    return runner.commit(
      failure(runner, `state '${state.slug}' ran past its budget of ${timeoutMs} ms for a model call (timeoutMs)`),
    );
  }
  await runner.commit(failure(runner, `state '${state.slug}' has used its budget of ${limit} model calls (maxTurns)`));
}

/** Runs the calls of the agent's reply in order, with the moves last. Neighbouring sub-workflows run side by side. */
export async function runBatch(runner: Runner, { seq, calls, results }: Batch): Promise<void> {
  const open = [...calls.entries()].filter(([index]) => !results[index]);
  const ordered = open.toSorted(
    ([, a], [, b]) => Number(MOVING_TOOLS.includes(a.name)) - Number(MOVING_TOOLS.includes(b.name)),
  );
  const together: Promise<PromiseSettledResult<unknown>[]>[] = [];
  for (const [position, [index, { name: tool, args, malformedArgs }]] of ordered.entries()) {
    const call = runner.engine.call(runner, { key: callKey(seq, index), caller: 'agent', tool, args, malformedArgs });
    together.push(Promise.allSettled([call]));
    if ([tool, ordered[position + 1]?.[1].name ?? ''].every((name) => delegationTarget(name) !== undefined)) continue;
    // Siblings finish before one of them parks the session.
    const failed = (await Promise.all(together.splice(0))).flat().find(({ status }) => status === 'rejected');
    if (failed?.status === 'rejected') throw failed.reason;
  }
}

/** Tells the person about a park, or answers what they have asked, without moving. The park is committed already. */
export async function replyWhileParked(runner: Runner, park: Park): Promise<void> {
  const notice: EventOf<'message.added'> = { type: 'message.added', role: 'assistant', text: noticeOf(park) };
  const { session, workflow } = runner;
  if (!hasModelState(workflow) || session.replies.kind === 'person') return runner.commit([notice]);

  const events = await parkedReply(runner, park).catch((error: unknown): SessionEvent[] => {
    if (stopsRunner(runner, error)) throw error;
    const cause = codeOf(error) === 'replay-diverged' ? 'The recording has no answer to that.' : messageOf(error);
    if (session.owesReply === 'answer') notice.text += `\n\nThe agent could not answer. ${cause}`;
    return [];
  });
  const hasText = events.some((event) => event.type === 'model.replied' && event.message.text.trim());
  await runner.commit(hasText ? events : [...events, notice]);
}

/** The reply-only call, and the refusal of each call in it. */
async function parkedReply(runner: Runner, park: Park): Promise<SessionEvent[]> {
  const { session, state, workflow } = runner;
  const model = state.model ?? workflow.settings.model;
  if (session.replies.kind === 'provider') await providerModel(runner, model);
  // The tools are listed though none may run: some providers refuse earlier calls without their definitions.
  const request = await nextRequest(runner, await promptOf(runner), park);
  const signal = deadlineOf(state);
  const reply = await ask(runner, { purpose: 'parked', key: `${session.seq}/parked`, model, request, signal });
  const refusals = (reply.message.toolCalls ?? []).map(({ name: tool, args }, index): SessionEvent => {
    const { status, text, refusal } = blocked(replyOnly(tool));
    const key = callKey(session.seq + 1, index);
    return { type: 'call.finished', key, caller: 'agent', tool, args, status, text, refusal, durationMs: 0 };
  });
  return [reply, ...refusals];
}
