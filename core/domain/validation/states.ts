import { error, type Finding, suggesting, warning } from '../workflow/diagnostics.ts';
import type { HookDocument } from '../workflow/schema.ts';
import {
  documentOf,
  hookDocumentOf,
  REGISTERED_HOOK_KINDS,
  SLUG,
  type State,
  type StateKind,
  type Workflow,
} from '../workflow/spec.ts';

/** The keys that a kind of state has no use for. */
const FOREIGN_KEYS: Record<StateKind, readonly string[]> = {
  agent: ['evidence', 'approvers'],
  human: ['before', 'after'],
  code: ['instructions', 'model', 'budget', 'evidence', 'approvers'],
  grader: ['evidence', 'approvers'],
};

export function* stateFindings(workflow: Workflow, boundHooks: readonly string[] = []): Generator<Finding> {
  for (const state of workflow.states.values()) {
    const { slug, kind, field, model } = state;
    if (!SLUG.test(slug)) yield badSlug(state);
    for (const [key, value] of Object.entries(documentOf(workflow, state))) {
      if (!FOREIGN_KEYS[kind].includes(key) || (kind === 'human' && [value as HookDocument].flat().length === 0))
        continue;
      yield kind === 'agent'
        ? warning(`${field}.${key}`, `"${key}" has no effect outside a human state.`)
        : error(`${field}.${key}`, `A ${kind} state cannot have ${kind === 'human' ? 'hooks' : `"${key}"`}.`);
    }
    if (model !== undefined && model === workflow.settings.model && kind !== 'code') {
      yield warning(`${field}.model`, `"${model}" is settings.model already, so this changes nothing.`);
    }
    const required = new Set<string>();
    for (const [index, name] of state.requires.entries()) {
      if (required.has(name)) yield warning(`${field}.requires.${index}`, `"${name}" is listed twice.`);
      required.add(name);
    }
    yield* idleKeys(state);
    yield* kindFindings(state);
    yield* hookFindings(workflow, state, boundHooks);
  }
}

/** Keys that the format allows on a state, though they do nothing there. */
function* idleKeys({ kind, field, budget, requires, tools, skills, mounts }: State): Generator<Finding> {
  if (kind !== 'human') return;
  for (const key of ['maxTurns', 'maxParks'] as const) {
    if (budget[key] !== undefined) yield warning(`${field}.budget.${key}`, `"${key}" has no effect in a human state.`);
  }
  if (budget.timeoutMs !== undefined) {
    yield warning(
      `${field}.budget.timeoutMs`,
      '"timeoutMs" does not limit how long a person may take. It bounds only a model call.',
    );
  }
  if (requires.length > 0) yield warning(`${field}.requires`, '"requires" is not checked when a person decides.');
  for (const [key, { allow, forbid }] of Object.entries({ tools, skills, mounts })) {
    if (allow.length + forbid.length > 0)
      yield warning(`${field}.${key}`, `The agent calls no tool in a human state, so it has no use for "${key}".`);
  }
}

function badSlug({ slug, field }: State): Finding {
  if (slug === '') return error(field, 'A state needs a slug, but this key is empty.');
  return error(
    field,
    `"${slug}" is not a slug. Use lowercase letters and digits joined by single hyphens, as in "check-order".`,
  );
}

function* kindFindings({ slug, kind, instructions, transitions, budget, field }: State): Generator<Finding> {
  if (kind === 'agent' && instructions === undefined && transitions.length > 1) {
    yield warning(
      `${field}.instructions`,
      `State "${slug}" has several transitions but no "instructions" on how to choose.`,
    );
  }
  if (kind !== 'human' && kind !== 'grader') return;
  if (instructions === undefined) {
    const purpose = kind === 'human' ? 'tell the reviewer what to decide' : 'give the criteria';
    yield error(`${field}.instructions`, `A ${kind} state needs "instructions" that ${purpose}.`);
  }
  if (transitions.length === 0)
    yield error(`${field}.transitions`, `A ${kind} state needs at least one transition to choose.`);
  if (kind === 'grader') {
    if (budget.maxParks !== undefined)
      yield error(`${field}.budget.maxParks`, 'A grader state cannot park, so it has no "maxParks".');
    return;
  }
  const types = new Set<string>();
  for (const { to, type = 'none', field: at } of transitions) {
    if (to === slug) yield error(`${at}.to`, 'A human state cannot lead to itself.');
    if (type !== 'none' && types.has(type))
      yield error(`${at}.type`, `Two transitions of a human state have the type "${type}".`);
    types.add(type);
  }
}

function* hookFindings(workflow: Workflow, state: State, boundHooks: readonly string[]): Generator<Finding> {
  for (const hook of [...state.before, ...state.after]) {
    const raw = hookDocumentOf(workflow, state, hook);
    if (hook.phase === 'before' && (raw.rubric ?? raw).max_iterations !== undefined) {
      const field = `${hook.field}${raw.rubric ? '.rubric' : ''}.max_iterations`;
      yield error(field, 'A before hook can only pass or veto, so it has no "max_iterations".');
    }
    if (hook.kind !== 'custom' || REGISTERED_HOOK_KINDS.includes(hook.name)) continue;
    const field = `${hook.field}.${hook.name}`;
    if (workflow.hookKinds.includes(hook.name)) {
      if (boundHooks.includes(hook.name)) continue;
      yield warning(
        field,
        `signalbox.toml has no [hooks.${hook.name}], so this hook will fail its state unless a program registers the kind.`,
      );
    } else {
      const finding = error(field, `The hook kind "${hook.name}" is not declared in extensions.hooks.`);
      yield suggesting(
        finding,
        hook.name,
        ['script', 'rubric', ...REGISTERED_HOOK_KINDS, ...workflow.hookKinds],
        'rename-key',
      );
    }
  }
}
