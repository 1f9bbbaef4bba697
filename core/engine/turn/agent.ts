import { codeOf, messageOf } from '#core/domain/basics/errors.ts';
import { replyOnly } from '#core/domain/kernel/calls.ts';
import { delegationTarget } from '#core/domain/resources/tool-names.ts';
import type { EventOf, SessionEvent } from '#core/domain/session/events.ts';
import type { ModelRequest } from '#core/domain/session/model.ts';
import type { Park } from '#core/domain/session/parks.ts';
import { type Batch, callKey } from '#core/domain/session/session.ts';
import { requestMessages } from '#core/domain/session/transcript.ts';
import { hasModelState, isTerminal } from '#core/domain/workflow/spec.ts';
import { pace } from '#core/platform/pace.ts';
import { service } from '#core/platform/scope.ts';
import { MOVING_TOOLS } from '../calls/controls.ts';
import { failure } from '../calls/endings.ts';
import { toolDefinitions } from '../calls/toolbox.ts';
import { isNearlyFull, summarise } from '../conversation/history.ts';
import { ask, deadlineOf, providerModel, recordPrompt } from '../conversation/replies.ts';
import { clockOf, parkedPrompt, statePrompt } from '../prompt/state.ts';
import { systemPrompt } from '../prompt/system.ts';
import { checkpoint } from '../session/breakpoints.ts';
import { blocked } from '../session/call.ts';
import { stopsRunner } from '../session/faults.ts';
import { noticeOf, Suspension } from '../session/parking.ts';
import type { Runner } from '../session/runner.ts';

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

type Prompt = Omit<ModelRequest, 'messages'>;

/** Asks the agent for its next reply, or fails the state when its budget is spent. */
export async function callAgent(runner: Runner): Promise<void> {
  const { session, state, workflow } = runner;
  const { visit } = session;
  const { maxTurns, timeoutMs } = state.budget;
  // The default is there to stop a spin, so it starts afresh when the session wakes. Contract 3 caps the turn instead.
  const limit = maxTurns ?? (workflow.contract === 3 ? Infinity : DEFAULT_MAX_TURNS);
  if ((maxTurns ? visit.modelCalls : visit.modelCallsSinceInput) >= limit) {
    return runner.commit(
      failure(runner, `state '${state.slug}' has used its budget of ${limit} model calls (maxTurns)`),
    );
  }

  // After an answer given while parked. A provider would take that answer for the start of its reply, or refuse it.
  if (session.messages.at(-1)?.role === 'assistant') {
    return runner.commit([{ type: 'note.added', kind: 'event', text: '[event] The session goes on.' }]);
  }

  const { prompt, chars } = await promptOf(runner);
  const model = state.model ?? workflow.settings.model;
  if (runner.root.session.replies.kind === 'provider') {
    const { contextTokens } = await (await providerModel(runner, model)).limits();
    if (isNearlyFull(runner, chars, contextTokens)) await summarise(runner, model);
  }
  const key = `${visit.seq}.${visit.modelCalls}/reply`;
  const request = await recorded(runner, prompt);
  checkpoint(runner, key, { at: 'model' });

  const signal = deadlineOf(state);
  try {
    const reply = await ask(runner, { purpose: 'agent', key, model, request, signal });
    await runner.commit(reply.truncated && !reply.message.toolCalls?.length ? [reply, ...CUT_OFF] : [reply]);
  } catch (error) {
    if (stopsRunner(runner, error) || error instanceof Suspension) throw error;
    if (signal?.aborted)
      return runner.commit(
        failure(runner, `state '${state.slug}' ran past its budget of ${timeoutMs} ms for a model call (timeoutMs)`),
      );
    if (codeOf(error) !== 'context-overflow' || !(await summarise(runner, model))) throw error;
  }
}

/** Runs the calls of the agent's reply in order, with the moves last. Neighbouring sub-workflows run side by side. */
export async function runBatch(runner: Runner, { seq, calls, results }: Batch): Promise<void> {
  const open = [...calls.entries()].filter(([index]) => !results[index]);
  const ordered = open.toSorted(
    ([, a], [, b]) => Number(MOVING_TOOLS.includes(a.name)) - Number(MOVING_TOOLS.includes(b.name)),
  );
  const together: Promise<PromiseSettledResult<unknown>[]>[] = [];
  for (const [position, [index, { name: tool, args, malformedArgs }]] of ordered.entries()) {
    await pace();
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
  const request = await recorded(runner, {
    ...(await promptOf(runner)).prompt,
    volatile: parkedPrompt(park, nowOf(runner)),
  });
  const signal = deadlineOf(state);
  const reply = await ask(runner, { purpose: 'parked', key: `${session.seq}/parked`, model, request, signal });
  const refusals = (reply.message.toolCalls ?? []).map(({ name: tool, args }, index): SessionEvent => {
    const { status, text, refusal } = blocked(replyOnly(tool));
    const key = callKey(session.seq + 1, index);
    return { type: 'call.finished', key, caller: 'agent', tool, args, status, text, refusal, durationMs: 0 };
  });
  return [reply, ...refusals];
}

function nowOf(runner: Runner): number {
  const clock = runner.root.session.rehearsal?.clock;
  return clock === undefined ? Date.now() : Date.parse(clock);
}

const promptsOf = service((_runner: Runner): { last?: { inputs: unknown[]; prompt: Prompt; chars: number } } => ({}));

/** The prompt for the current state: the same objects for as long as all that it is made from stays the same. */
async function promptOf(runner: Runner): Promise<{ prompt: Prompt; chars: number }> {
  const policy = await runner.refresh();
  const { session, state, variables, workflow } = runner;
  const nowMs = nowOf(runner);
  const inputs = [session.visit, policy.catalog, policy.latest, clockOf(nowMs), ...session.variables.values()];
  inputs.push(...(policy.callers ?? []).map((caller) => caller.workflow));
  const cache = promptsOf(runner);
  if (cache.last?.inputs.length === inputs.length && cache.last.inputs.every((input, at) => input === inputs[at]))
    return cache.last;

  const tools = await toolDefinitions(runner, policy, { state: state.slug, caller: 'agent' });
  const hasMoved = session.trail.at(-1)?.kind !== 'trigger';
  const prompt: Prompt = {
    system: systemPrompt(runner.sources, policy.catalog.mounts, runner.parent !== undefined),
    volatile: statePrompt({
      policy,
      state: state.slug,
      tools: tools.map(({ name }) => name),
      variables,
      trigger: session.turn.trigger,
      nowMs,
      isFollowUp:
        isTerminal(state) && state.slug === session.turn.state && state.slug !== session.entryState && !hasMoved,
    }),
    tools,
    promptCache: workflow.settings.promptCache,
  };
  cache.last = { inputs, prompt, chars: JSON.stringify(prompt).length };
  return cache.last;
}

/** The request, after committing its prompt if that is new, so that the journal can always rebuild it. */
async function recorded(runner: Runner, prompt: Prompt): Promise<ModelRequest> {
  const request = { ...prompt, messages: requestMessages(runner.session) };
  const { prompt: record, blobs } = recordPrompt(runner, request);
  const last = runner.session.prompt;
  if (record.system !== last?.system || record.volatile !== last.volatile || record.tools !== last.tools) {
    await runner.commit([{ type: 'prompt.changed', prompt: record, blobs }]);
  }
  return request;
}
