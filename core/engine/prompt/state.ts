import type { JsonObject } from '#core/domain/basics/json.ts';
import { type Policy, stateOf } from '#core/domain/kernel/policy.ts';
import { mountsOf, skillsOf } from '#core/domain/kernel/reach.ts';
import { resolvedGuards } from '#core/domain/kernel/surface.ts';
import type { Situation } from '#core/domain/session/events.ts';
import type { Park } from '#core/domain/session/parks.ts';
import { renderSignatureEntry } from '#core/domain/workflow/signature.ts';
import { labelOf, isTerminal, type SignatureEntry, type State, type Workflow } from '#core/domain/workflow/spec.ts';
import { joinSections, mountLine } from './system.ts';

const CLOCK_STEP_MS = 600_000;
const WEEKDAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];

export interface StateView {
  policy: Policy;
  state: string;
  /** The tools that the request offers. */
  tools: readonly string[];
  variables: JsonObject;
  trigger?: string;
  nowMs: number;
  /** The turn opened in a terminal state that is not the entry state, and has not left it. */
  isFollowUp?: boolean;
}

export function situationOf({ policy, state, tools, variables, nowMs, isFollowUp }: StateView): Situation {
  const names = Object.keys(variables).sort();
  const limits = resolvedGuards(policy, { state, caller: 'agent', variables }, tools).map(
    ({ effect, tool, conditions }) => {
      const when = conditions.map(({ argument, globs }) => `${argument} matches ${globs.join(' or ')}`).join(' and ');
      return `- ${tool === '*' ? 'every tool' : tool} is ${effect === 'allow' ? 'allowed' : 'refused'} when ${when}`;
    },
  );
  return {
    clock: clock(nowMs),
    followUp: isFollowUp
      ? 'The last turn finished here. Call archmax_reset before you answer, unless this state can serve the new message.'
      : '',
    variables: names.length > 0 ? `Variables that are set: ${names.join(', ')}.` : '',
    limits: list('Limits on arguments:', limits) || '',
    parked: '',
  };
}

/** The note that tells the agent what has changed, if anything has. Each message while parked needs the rule again. */
export function changeNote(before: Situation, now: Situation): string | undefined {
  const ended: Partial<Situation> = {
    limits: 'Arguments have no limits now.',
    parked: 'This run is no longer parked.',
  };
  const parts = (Object.keys(now) as (keyof Situation)[]).map(
    (part) => (now[part] !== before[part] || (part === 'parked' && now.parked)) && (now[part] || ended[part]),
  );
  const text = joinSections(parts);
  return text ? `[status] ${text}` : undefined;
}

/** The part of the prompt that tells of the active state, and of no other. `situation` is the one that it opened with. */
export function statePrompt(view: StateView, situation: Situation = situationOf(view)): string {
  const { policy, state: slug, variables, trigger } = view;
  const { workflow } = policy;
  const state = stateOf(policy, slug);
  const at = { state: slug, caller: 'agent', variables } as const;
  const { requires = [], returns = [], entry } = workflow.triggers.get(trigger ?? '') ?? {};
  const hooks = (phase: 'before' | 'after', when: string): string | false =>
    state[phase].length > 0 &&
    `Checked ${when}: ${state[phase].map((hook) => (hook.kind === 'rubric' ? 'rubric' : labelOf(hook))).join(', ')}.`;

  return joinSections([
    situation.clock,
    `## Current state: ${slug}\nThis overrides any earlier move in the conversation.`,
    situation.followUp,
    state.instructions,
    list(
      'Skills:',
      skillsOf(policy, at).flatMap(({ skill, enabled }) =>
        enabled ? `- ${skill.slug}: ${skill.description} (skills/${skill.slug}/SKILL.md)` : [],
      ),
    ),
    list(
      'Mounts in this state:',
      mountsOf(policy, at).flatMap(({ mount, access }) =>
        mount.governed && access !== 'none' ? mountLine(mount, access === 'read_write') : [],
      ),
    ),
    situation.variables,
    situation.limits,
    hooks('before', 'on entry'),
    hooks('after', 'before you leave'),
    entry === slug && signature('This session was given:', requires),
    signature('Set these variables before the session finishes:', returns),
    state.requires.length > 0 && `Set these variables before you advance: ${state.requires.join(', ')}.`,
    isTerminal(state)
      ? 'This state is terminal. Finish its work and answer in text, which ends the turn.'
      : list(
          "Transitions — choose one with `archmax_advance` when this state's work is done:",
          edgeLines(workflow, state),
        ),
  ]);
}

/** The rule for a reply-only call. It names no choice, since a model that saw them would offer one. */
export function parkedRule(park: Park): string {
  const on = park.kind === 'input' ? `an event (${park.reason})` : `a person, in state '${park.state}'`;
  return `## This run is parked\nIt waits for ${on}. Write one short message: answer the person if they have asked something, else tell them what happened and who has it now. Call no tool. Do not make or predict the decision.`;
}

export function edgeLines(workflow: Workflow, state: State): string[] {
  return state.transitions.map(({ to, type, description }) => {
    const target = workflow.states.get(to);
    const kind =
      target && { agent: undefined, human: 'human decision node', code: 'code', grader: 'grader' }[target.kind];
    const marks = [type !== 'none' && type, kind, target && isTerminal(target) && 'terminal'].filter(Boolean);
    const when =
      description.trim().replaceAll(/\s+/g, ' ') ||
      "Take it once this state's instructions are done, without asking anyone.";
    return `- to \`${to}\`${marks.length > 0 ? ` (${marks.join(', ')})` : ''} — ${when}`;
  });
}

/** Rounded down, so that there is seldom a change to tell of. */
export function clockOf(nowMs: number): number {
  return nowMs - (nowMs % CLOCK_STEP_MS);
}

function clock(nowMs: number): string {
  const now = new Date(clockOf(nowMs));
  const [day, time] = [now.toISOString().slice(0, 10), now.toISOString().slice(11, 16)];
  // The zone as an offset: asking for its name would load the time zone data, which takes longer than a model call.
  const minutes = -now.getTimezoneOffset();
  const offset = `${minutes < 0 ? '-' : '+'}${new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16)}`;
  return `It is ${WEEKDAYS[now.getUTCDay()]}, ${day} ${time} UTC. The local time zone is UTC${offset}.`;
}

function signature(heading: string, entries: readonly SignatureEntry[]): string | false {
  return list(
    heading,
    entries.map((entry) => `- ${renderSignatureEntry(entry)}`),
  );
}

function list(heading: string, items: readonly string[]): string | false {
  return items.length > 0 && [heading, ...items].join('\n');
}
