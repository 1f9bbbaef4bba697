import { error, type Finding, suggesting, warning } from './diagnostics.ts';
import { type StateDocument, TRIGGER_KEYS } from './schema.ts';
import { ruleFindings } from './signature-rules.ts';
import { documentOf, hookDocumentOf, type State, type Transition, type Trigger, type Workflow } from './spec.ts';
import { RESERVED_VARIABLES } from './variables.ts';

/** Each "did you mean" reads every slug, so only this many unknown states get one. */
const SUGGESTIONS = 50;

/** The rules that a well-shaped file must also keep in order to load. */
export function* loadFindings(workflow: Workflow): Generator<Finding> {
  if (workflow.triggers.size === 0) {
    yield error('states', 'No state declares a trigger, so there is no start state. Give one "triggers: { manual: }".');
  }
  yield* targets(workflow);
  yield* locks(workflow);
  yield* lists(workflow, workflow);
  for (const trigger of workflow.triggers.values()) yield* signature(trigger);
  for (const state of workflow.states.values()) {
    const raw = documentOf(workflow, state);
    yield* triggers(workflow, state, raw);
    yield* lists(workflow, state);
    yield* hookBudgets(workflow, state);
    if (state.kind === 'code' && !raw.script) yield error(`${state.field}.script`, 'A code state needs a "script".');
    if (state.kind !== 'code' && raw.script)
      yield error(`${state.field}.script`, 'Only a state with "type: code" has a "script".');
    for (const transition of state.transitions) {
      if (transition.description === '') yield* undescribed(workflow, state, transition);
    }
  }
}

function* targets({ states }: Workflow): Generator<Finding> {
  let unknown = 0;
  for (const state of states.values()) {
    const edges = state.transitions.map(({ to, field }) => ({ to, field: `${field}.to` }));
    if (state.onError !== undefined) edges.push({ to: state.onError, field: `${state.field}.on_error` });
    for (const { to, field } of edges) {
      if (!states.has(to))
        yield suggesting(error(field, `There is no state "${to}".`), to, unknown++ < SUGGESTIONS ? states.keys() : []);
    }
  }
}

function* undescribed(workflow: Workflow, state: State, { to, field }: Transition): Generator<Finding> {
  const obvious =
    state.transitions.length === 1 &&
    state.kind === 'agent' &&
    state.instructions !== undefined &&
    to !== state.slug &&
    (workflow.states.get(to)?.kind ?? 'agent') === 'agent';
  if (obvious && workflow.contract === 3) return;
  const hint = obvious && !workflow.pinned ? ' If the file is written for contract 3, set runtime.version to "3".' : '';
  yield error(
    `${field}.description`,
    `The transition to "${to}" needs a "description" that says when to take it.${hint}`,
  );
}

function* triggers(workflow: Workflow, state: State, raw: StateDocument): Generator<Finding> {
  for (const [id, declaration] of Object.entries(raw.triggers ?? {})) {
    const field = `${state.field}.triggers.${id}`;
    const { entry } = workflow.triggers.get(id)!;
    if (id.trim() === '') yield error(field, `State "${state.slug}" declares a trigger with an empty id.`);
    if (entry !== state.slug) {
      yield error(
        field,
        `The trigger "${id}" is declared by both "${entry}" and "${state.slug}". A trigger has one entry state.`,
      );
    }
    for (const key of Object.keys(declaration ?? {})) {
      if (key === 'entry' || key === 'name') {
        yield error(
          `${field}.${key}`,
          `A trigger has no "${key}": its id is its key, and it enters the state that declares it.`,
        );
      } else if (!TRIGGER_KEYS.includes(key)) {
        const finding = warning(`${field}.${key}`, `The key "${key}" of trigger "${id}" is ignored.`);
        yield suggesting(finding, key, TRIGGER_KEYS, 'rename-key', ['states', state.slug, 'triggers', id, key]);
      }
    }
  }
}

const NEVER_RETURNED = new Map([
  ['trigger', 'the runtime always sets it'],
  ['title', "it would rename the caller's session"],
  ['note', 'it tells a caller which returns were left unset'],
]);

function* signature({ requires, returns }: Trigger): Generator<Finding> {
  for (const list of [requires, returns]) {
    const seen = new Set<string>();
    for (const entry of list) {
      if (seen.has(entry.name)) yield error(entry.field, `"${entry.name}" is listed twice.`);
      seen.add(entry.name);
      yield* ruleFindings(entry);
    }
  }
  for (const { name, field } of returns) {
    if (NEVER_RETURNED.has(name))
      yield error(field, `"${name}" is reserved and cannot be returned: ${NEVER_RETURNED.get(name)}.`);
  }
}

function* lists({ contract }: Workflow, { tools, skills, mounts }: Workflow | State): Generator<Finding> {
  for (const { tool, field } of tools.allow) {
    if (tool === '*') yield error(field, '"*" can only be denied. Grant each tool by its name.');
  }
  for (const { tool, args, paths, field } of tools.forbid) {
    if (contract === 3 && tool === 'archmax_advance' && args.length === 0 && !paths) {
      yield error(
        field,
        '"archmax_advance" cannot be denied outright. Deny single targets with "args: { to: [...] }".',
      );
    }
  }
  for (const { name, field } of [...skills.allow, ...skills.forbid]) {
    if (/[/\\*?[\]{}]/.test(name))
      yield error(field, `"${name}" is a path or a glob. Name a skill by its slug: its folder in skills/.`);
  }
  for (const { name, field } of [...mounts.allow, ...mounts.forbid]) {
    if (/[*?[\]{}]/.test(name))
      yield error(field, `"${name}" is a glob. Name the mount, and limit paths inside it in "tools".`);
  }
}

function* hookBudgets(workflow: Workflow, state: State): Generator<Finding> {
  for (const hook of [...state.before, ...state.after]) {
    if (hook.kind === 'script' || hookDocumentOf(workflow, state, hook).max_iterations === undefined) continue;
    const message =
      hook.kind === 'rubric' ? 'Move "max_iterations" inside "rubric".' : 'A custom hook takes no "max_iterations".';
    yield error(`${hook.field}.max_iterations`, message);
  }
}

function* locks({ states }: Workflow): Generator<Finding> {
  const owners = new Map<string, string>();
  for (const { slug, kind, locks: names, field } of states.values()) {
    if (kind === 'human' && names.length > 0)
      yield error(`${field}.locks`, 'A human state writes no variables, so it has no "locks".');
    for (const [index, name] of names.entries()) {
      const at = `${field}.locks.${index}`;
      const owner = owners.get(name);
      if (RESERVED_VARIABLES.includes(name)) yield error(at, `"${name}" is reserved, and no state can own it.`);
      else if (owner === slug) yield error(at, `"${name}" is listed twice.`);
      else if (owner !== undefined)
        yield error(at, `Both "${owner}" and "${slug}" lock "${name}". A variable has one owner.`);
      else owners.set(name, slug);
    }
  }
}
