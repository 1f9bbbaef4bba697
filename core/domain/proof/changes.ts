import { canonicalJson } from '../basics/json.ts';
import { describeSubject } from '../guarantees/words.ts';
import { isBare } from '../kernel/guards.ts';
import { type CallerInState, denialsOf } from '../kernel/policy.ts';
import { mountsOf, skillsOf } from '../kernel/reach.ts';
import { reachOfTool } from '../kernel/surface.ts';
import { CODE_AND_GRADER_TOOLS, DEFAULT_TOOLS, CONTROL_TOOLS } from '../resources/tool-names.ts';
import { scriptsOf, type State, type ToolEntry, type Workflow } from '../workflow/spec.ts';
import type { RouteStep } from './graph.ts';
import type { World } from './model.ts';
import { type Effect, effectsOf, pointsOf } from './safety.ts';
import { Search, targetOf } from './search.ts';

/** One thing that has become possible. In `text`, names stand between backticks. */
export interface Gain {
  text: string;
  route?: RouteStep[];
}

interface Permissions {
  /** With the phrase that would make each redundant: that of the same tool with no guard. */
  may: Map<string, string>;
  mayNot: Set<string>;
}

export function code(name: string): string {
  return `\`${name.replaceAll(/[`\s]+/g, ' ')}\``;
}

const codes = (names: Iterable<string>): string => [...names].map(code).join(', ');

/** What a workflow can do in the world `after` that it could not in the world `before`. */
export function gainsOf(before: World, after: World, slug: string): Gain[] {
  const [old, now] = [before.workflow(slug), after.workflow(slug)];
  if (!now) return [];
  const effects = effectGains(before, after, old, now);
  if (!old) return effects;
  const triggers = [...now.triggers.values()].filter(({ id, entry }) => old.triggers.get(id)?.entry !== entry);
  const textOf = (world: World, path: string): string | undefined => world.script(slug, path)?.replaceAll('\r\n', '\n');
  const scripts = [...new Set(scriptsOf(old).map(({ path }) => path))].filter(
    (path) => textOf(after, path) !== undefined && textOf(before, path) !== textOf(after, path),
  );
  const deciders = (world: World, state?: State): string =>
    canonicalJson(state?.kind === 'human' ? [state.approvers, world.decisions[`${slug}.${state.slug}`] ?? {}] : []);
  const redecided = [...now.states.values()].filter((state) => {
    const was = old.states.get(state.slug);
    return was?.kind === 'human' && state.kind === 'human' && deciders(before, was) !== deciders(after, state);
  });
  return [
    ...effects,
    ...(old.disabled && !now.disabled ? ['It can run: it is no longer disabled.'] : []).map((text) => ({ text })),
    ...triggers.map(({ id, entry }) => ({ text: `The trigger ${code(id)} can now start it in ${code(entry)}.` })),
    ...permissionGains(permissionsOf(before, old), permissionsOf(after, now)),
    ...redecided.map((state) => ({ text: `Who decides at ${code(state.slug)}, or how, has changed.` })),
    ...scripts.map((path) => ({ text: `${code(path)} has changed, and may pass or do what it did not.` })),
  ];
}

function effectGains(before: World, after: World, old: Workflow | undefined, now: Workflow): Gain[] {
  const known = new Map((old ? effectsOf(before, old) : []).map((effect) => [effect.text, effect]));
  return effectsOf(after, now).flatMap((effect): Gain[] => {
    const { subject, text, approvals, checks, states, route } = effect;
    const was = known.get(text);
    if (!was) return [{ text: `It can now ${actionOf(effect)}, ${describeGates(effect)}.`, route }];
    const lost = (words: string, condition: Parameters<Search['route']>[1]): Gain => ({
      text: `It can now ${actionOf(effect)} without ${words}.`,
      route: new Search(after, now, subject.tool ? [subject.tool] : []).route(targetOf(after, subject), condition),
    });
    const losses = [
      ...without(was.approvals, approvals).map((state) =>
        lost(`an approval at ${code(state)}`, { kind: 'approval', state }),
      ),
      ...without(was.checks, checks).map((name) => lost(`passing ${code(name)}`, { kind: 'check', name })),
    ];
    const places = without(states, was.states);
    return losses.length > 0 || places.length === 0
      ? losses
      : [{ text: `It can now ${actionOf(effect)} from ${codes(places)} too.` }];
  });
}

function without(names: string[], others: string[]): string[] {
  return names.filter((name) => !others.includes(name));
}

function actionOf({ subject, text }: Effect): string {
  return subject.writes ? `change ${codes(subject.writes)}` : `call ${code(text)}`;
}

function describeGates({ approvals, checks }: Effect): string {
  const gates = [
    ...approvals.map((state) => `an approval at ${code(state)}`),
    ...checks.map((name) => `passing ${code(name)}`),
  ];
  return gates.length > 0 ? `after ${gates.join(' and ')}` : 'with no approval or check before it';
}

function describeEntry({ tool, paths, args }: ToolEntry): string {
  const guards = Object.fromEntries(args.map(({ name, globs }) => [name, [...globs]]));
  return describeSubject({ tool, paths: paths && [...paths], args: guards });
}

/** By state, for those that a session can come to. */
function permissionsOf(world: World, workflow: Workflow): Map<string, Permissions> {
  const search = new Search(world, workflow);
  const { policy, tools } = search;
  const states = [...pointsOf(search, { kind: 'never' })].flatMap(({ state, hook }) => (hook ? [] : state));
  const permissions = new Map<string, Permissions>();
  for (const { slug, kind } of states) {
    if (kind === 'human') continue;
    const at: CallerInState = { state: slug, caller: kind };
    const may = new Map<string, string>();
    for (const tool of tools) {
      const reach = reachOfTool(policy, at, tool);
      if (reach.kind === 'deny' || tool === 'archmax_advance' || CODE_AND_GRADER_TOOLS.includes(tool)) continue;
      for (const words of reach.entries?.map(describeEntry) ?? [tool])
        may.set(`call ${code(words)}`, `call ${code(tool)}`);
    }
    for (const { mount, access } of mountsOf(policy, at)) {
      if (access !== 'none') may.set(`read the mount ${code(mount.name)}`, '');
      if (access === 'read_write') may.set(`write the mount ${code(mount.name)}`, '');
    }
    for (const { skill, enabled } of skillsOf(policy, at))
      if (enabled) may.set(`use the skill ${code(skill.slug)}`, '');
    const denials = denialsOf(policy, at, 'tools').filter(({ entry }) => !isBare(entry) || entry.connection);
    const mayNot = denials.map(
      ({ entry }) => describeEntry(entry) + (entry.connection ? ` over ${entry.connection}` : ''),
    );
    permissions.set(slug, { may, mayNot: new Set(mayNot.map(code)) });
  }
  return permissions;
}

/** A new state is held against what every state could do, and against the tools that need no grant. */
function permissionGains(before: Map<string, Permissions>, after: Map<string, Permissions>): Gain[] {
  const all = [...before.values()];
  const isUsual = (phrase: string): boolean =>
    all.every(({ may }) => may.has(phrase)) ||
    (all.some(({ may }) => may.has(phrase)) &&
      [...DEFAULT_TOOLS, ...CONTROL_TOOLS].some((tool) => phrase === `call ${code(tool)}`));
  const everywhere = [...(all[0]?.mayNot ?? [])].filter((denial) => all.every(({ mayNot }) => mayNot.has(denial)));
  const gains = [...after].flatMap(([state, { may, mayNot }]) => {
    const old = before.get(state);
    const had = (phrase: string): boolean => (old ? old.may.has(phrase) : isUsual(phrase));
    const granted = [...may].flatMap(([phrase, wider]) => (had(phrase) || had(wider) ? [] : `it can now ${phrase}`));
    const lifted = [...(old?.mayNot ?? everywhere)].filter((denial) => !mayNot.has(denial));
    return [...granted, ...lifted.map((denial) => `${denial} is no longer forbidden`)].map((words) => ({
      state,
      words,
    }));
  });
  return [...Map.groupBy(gains, ({ words }) => words)].map(([words, own]) => ({
    text: `In ${own.length > 2 && own.length === after.size ? 'every state' : codes(own.map(({ state }) => state))}, ${words}.`,
  }));
}
