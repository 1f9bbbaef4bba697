import { isDeepStrictEqual } from 'node:util';
import type { SessionEvent } from '#core/domain/session/events.ts';
import type { ModelRequest, ToolDefinition } from '#core/domain/session/model.ts';
import type { Park } from '#core/domain/session/parks.ts';
import { requestMessages } from '#core/domain/session/transcript.ts';
import { isTerminal, type State } from '#core/domain/workflow/spec.ts';
import { service } from '#core/platform/scope.ts';
import { toolDefinitions } from '../calls/toolbox.ts';
import { recordPrompt } from '../conversation/replies.ts';
import { changeNote, clockOf, parkedRule, situationOf, statePrompt, type StateView } from '../prompt/state.ts';
import { joinSections, systemPrompt } from '../prompt/system.ts';
import type { Runner } from '../session/runner.ts';

/** A time that was told this recently is not corrected just because the clock has come to its next step. */
const FRESH_CLOCK_MS = 60_000;

/** What the agent's requests are made from, but for the messages. */
interface Prompt extends Pick<ModelRequest, 'system' | 'tools' | 'promptCache'> {
  view: StateView;
  /** How much of a request it takes. */
  chars: number;
}

const promptsOf = service((_runner: Runner): { last?: { inputs: unknown[]; prompt: Prompt } } => ({}));

const offeredIn = new WeakMap<State, { tools: ToolDefinition[]; chars: number }>();

/** The list that the state last offered, if it is the same. Its JSON, hash and masked form are then not made for each session. */
function shared(state: State, tools: ToolDefinition[]): { tools: ToolDefinition[]; chars: number } {
  const last = offeredIn.get(state);
  if (last && isDeepStrictEqual(last.tools, tools)) return last;
  const offered = { tools, chars: JSON.stringify(tools).length };
  offeredIn.set(state, offered);
  return offered;
}

/** The prompt for the current state: the same objects for as long as all that it is made from stays the same. */
export async function promptOf(runner: Runner): Promise<Prompt> {
  const policy = await runner.refresh();
  const { session, state, variables, workflow } = runner;
  const clock = runner.root.session.rehearsal?.clock;
  const nowMs = clock === undefined ? Date.now() : Date.parse(clock);
  const inputs = [session.visit, policy.catalog, policy.latest, clockOf(nowMs), ...session.variables.values()];
  inputs.push(...(policy.callers ?? []).map((caller) => caller.workflow));
  const cache = promptsOf(runner);
  if (cache.last?.inputs.length === inputs.length && cache.last.inputs.every((input, at) => input === inputs[at]))
    return cache.last.prompt;

  const offered = shared(state, await toolDefinitions(runner, policy, { state: state.slug, caller: 'agent' }));
  const { tools } = offered;
  const hasMoved = session.trail.at(-1)?.kind !== 'trigger';
  const view: StateView = {
    policy,
    state: state.slug,
    tools: tools.map(({ name }) => name),
    variables,
    trigger: session.turn.trigger,
    nowMs,
    isFollowUp:
      isTerminal(state) && state.slug === session.turn.state && state.slug !== session.entryState && !hasMoved,
  };
  const system = systemPrompt(runner.sources, policy.catalog.mounts, runner.parent !== undefined);
  const chars = system.length + statePrompt(view).length + offered.chars;
  cache.last = { inputs, prompt: { system, tools, promptCache: workflow.settings.promptCache, view, chars } };
  return cache.last.prompt;
}

/**
 * The agent's next request, after committing what is new in it, so that the journal can always rebuild it. In one
 * state each request extends the last, which a provider can then serve from its cache: the state's prompt stays as it
 * was first sent, and what has changed since then comes as a note. With a `park`, it asks for a reply alone.
 */
export async function nextRequest(
  runner: Runner,
  { view, system, tools, promptCache }: Prompt,
  park?: Park,
): Promise<ModelRequest> {
  const { session, state } = runner;
  const now = situationOf(view);
  const events: SessionEvent[] = [];
  let volatile: string;
  // A state that has no agent has no prompt to keep, and a note cannot come between calls and their results.
  if (park && (state.kind !== 'agent' || session.batch)) {
    volatile = joinSections([now.clock, parkedRule(park)]);
  } else {
    const { opening = now, latest = now, latestAt = 0 } = session.briefing ?? {};
    if (Date.now() - latestAt < FRESH_CLOCK_MS) now.clock = latest.clock;
    if (!session.briefing) events.push({ type: 'situation.told', situation: now });
    const situation = park ? { ...now, followUp: '', parked: parkedRule(park) } : now;
    const note = changeNote(latest, situation);
    if (note) events.push({ type: 'situation.told', situation, note });
    volatile = statePrompt(view, opening);
  }

  const { prompt, blobs } = recordPrompt(runner, { system, volatile, tools, promptCache });
  const last = session.prompt;
  if (prompt.system !== last?.system || prompt.volatile !== last.volatile || prompt.tools !== last.tools) {
    events.push({ type: 'prompt.changed', prompt, blobs });
  }
  if (events.length > 0) await runner.commit(events);
  return { system, volatile, tools, promptCache, messages: requestMessages(session) };
}
