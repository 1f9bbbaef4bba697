import type { Json, JsonObject } from '../basics/json.ts';
import { getOrMake } from '../basics/maps.ts';
import { judgeCall, isVisible, withConnection } from '../kernel/calls.ts';
import { denialMatches, type Guard, guardsOf, isBare } from '../kernel/guards.ts';
import { PLACE_RULES, placesOf, refusalByPath, SCRIPT_RULES } from '../kernel/path-rules.ts';
import { type CallerInState, type Policy, stateOf } from '../kernel/policy.ts';
import { denialsOfTool, reachOfTool } from '../kernel/surface.ts';
import { foldPath, isWithin, skillOf, SKILLS_MOUNT } from '../resources/paths.ts';
import type { PathAccess } from '../resources/resources.ts';
import { DEFAULT_TOOLS, isHttpTool, pathArgumentsOf } from '../resources/tool-names.ts';
import { referencesIn } from '../workflow/references.ts';
import type { ToolEntry } from '../workflow/spec.ts';
import { areApart, exampleOf, isInside, rootOf } from './glob-sets.ts';

/** A call that could not be ruled out. With no `doubt`, the kernel has allowed these very `args`. */
export interface PossibleCall {
  tool: string;
  args?: JsonObject;
  /** What the call needs the variables to be. */
  variables?: JsonObject;
  /** The grant, where one is written. */
  field?: string;
  doubt?: string;
}

/** One way to have a tool: guards that every value of their arguments matches. */
interface Way {
  guards: Guard[];
  field?: string;
}

/** Some value of `argument` matches `glob`. */
interface Fact {
  argument: string;
  kind: Guard['kind'];
  glob: string;
}

const OPEN_AREAS: Way = {
  guards: [{ kind: 'path', globs: ['scratchpad/**', 'large_tool_results/**', 'conversation_history/**'] }],
};
/** Past this many combinations, the rest of a subject's guards are ignored, which only widens it. */
const MAX_CASES = 256;

/**
 * Can this caller make a call that `covered` matches, with any arguments and any variables? Nothing is returned only
 * when each such call is sure to be refused.
 */
export function possibleCall(policy: Policy, at: CallerInState, covered: ToolEntry): PossibleCall | undefined {
  const { tool } = covered;
  const open = openCases(policy, at, covered);
  for (const { way, facts } of open) {
    const found = allowedExample(policy, at, covered, way, facts);
    if (found) return found;
  }
  const [first] = open;
  if (!first) return undefined;
  const doubt = hasReference([...first.way.guards, ...guardedDenials(policy, at, tool).flat()])
    ? `a guard on '${tool}' depends on a variable`
    : `the guards on '${tool}' may overlap with it`;
  return { tool, field: first.way.field, doubt };
}

export function isImpossible(policy: Policy, at: CallerInState, covered: ToolEntry): boolean {
  return openCases(policy, at, covered).length === 0;
}

/** Whether a search never shows a file that `glob` matches. With a grant of its own, it needs none of `read_file`. */
export function isHiddenFromSearch(policy: Policy, at: CallerInState, tool: string, glob: string): boolean {
  const fact: Fact = { argument: 'file_path', kind: 'path', glob };
  if (isClosed(policy, at, 'read_file', { guards: [] }, [fact])) return true;
  const isSeen = isVisible(policy, { ...at, tool, variables: {} }, exampleOf(glob));
  const hasOwnGrant = [policy.workflow, policy.workflow.states.get(at.state)].some((level) =>
    level?.tools.allow.some((entry) => entry.tool === tool),
  );
  return !isSeen && !hasOwnGrant && isImpossible(policy, at, onPath('read_file', glob));
}

function onPath(tool: string, glob: string): ToolEntry {
  return { tool, args: [], paths: [glob], field: '' };
}

function openCases(policy: Policy, at: CallerInState, covered: ToolEntry): { way: Way; facts: Fact[] }[] {
  const { tool } = covered;
  const reach = reachOfTool(policy, at, tool);
  if (reach.kind === 'deny') return [];
  const ways: Way[] = reach.entries?.map((entry) => ({
    guards: guardsOf(policy.catalog, entry),
    field: entry.field,
  })) ?? [{ guards: [] }];
  const hasPaths = Object.keys(pathArgumentsOf(policy.catalog, tool)).length > 0;
  if (reach.entries && hasPaths && DEFAULT_TOOLS.includes(tool)) ways.push(OPEN_AREAS);
  const cases = casesOf(policy, covered);
  return ways.flatMap((way) =>
    cases.flatMap((facts) => (isClosed(policy, at, tool, way, facts) ? [] : { way, facts })),
  );
}

/** The ways in which a call can match: one glob of each guard and, for `paths`, one argument. */
function casesOf({ catalog }: Policy, covered: ToolEntry): Fact[][] {
  const declared = Object.keys(pathArgumentsOf(catalog, covered.tool));
  let cases: Fact[][] = [[]];
  for (const { argument, kind, globs } of guardsOf(catalog, covered)) {
    const names = argument === undefined ? (declared[0] ? declared : ['file_path']) : [argument];
    const facts = names.flatMap((name) => globs.map((glob) => ({ argument: name, kind, glob })));
    if (cases.length === 1 || cases.length * facts.length <= MAX_CASES)
      cases = cases.flatMap((known) => facts.map((fact) => [...known, fact]));
  }
  return cases;
}

function guardedDenials(policy: Policy, at: CallerInState, tool: string): Guard[][] {
  return denialsOfTool(policy, at, tool).flatMap(({ entry }) =>
    isBare(entry) ? [] : [guardsOf(policy.catalog, entry, tool)],
  );
}

function governs(guard: Guard, { argument, kind }: Fact): boolean {
  return guard.kind === kind && (guard.argument ?? argument) === argument;
}

/** Whether the kernel refuses every call that has a tool in this way, and of which the facts are true. */
function isClosed(policy: Policy, at: CallerInState, tool: string, way: Way, facts: Fact[]): boolean {
  const denials = guardedDenials(policy, at, tool);
  const accesses = pathArgumentsOf(policy.catalog, tool);
  const isDeniedBy = (guard: Guard, fact: Fact): boolean =>
    governs(guard, fact) && guard.globs.some((glob) => isInside(fact.glob, glob, fact.kind));
  const isRefused = (fact: Fact): boolean => {
    if (denials.some((guards) => guards.every((guard) => isDeniedBy(guard, fact)))) return true;
    const access = fact.kind === 'path' && Object.hasOwn(accesses, fact.argument) && accesses[fact.argument];
    if (!access) return false;
    const asFileTool = onPath(access === 'write' ? 'write_file' : 'read_file', fact.glob);
    return (
      isOutOfReach(policy, at, access, fact.glob) ||
      (isHttpTool(policy.catalog, tool) && isImpossible(policy, at, asFileTool))
    );
  };
  const isUngranted = (fact: Fact): boolean =>
    way.guards.some(
      (guard) =>
        governs(guard, fact) &&
        guard.globs.every((glob) => areApart(glob, fact.glob, fact.kind) || isRefused({ ...fact, glob })),
    );
  // Only where a grant names its argument is that argument sure to be there.
  const follows = (denial: Guard): boolean =>
    facts.some((fact) => isDeniedBy(denial, fact)) ||
    way.guards.some(
      ({ argument, kind, globs }) =>
        argument !== undefined && globs.every((glob) => isDeniedBy(denial, { argument, kind, glob })),
    );
  return facts.some((fact) => isRefused(fact) || isUngranted(fact)) || denials.some((guards) => guards.every(follows));
}

const reaches = new WeakMap<Policy, Map<string, boolean>>();

/** All the states that say nothing of skills and mounts share their answers. */
function isOutOfReach(policy: Policy, at: CallerInState, access: PathAccess, glob: string): boolean {
  const { skills, mounts } = stateOf(policy, at.state);
  const isPlain = [skills, mounts].every(({ allow, forbid }) => allow.length + forbid.length === 0);
  const key = `${isPlain ? '' : at.state} ${at.caller} ${access} ${glob}`;
  const known = getOrMake(reaches, policy, () => new Map());
  return getOrMake(known, key, () => isEachPlaceRefused(policy, at, access, glob));
}

/** The rules for zones, skills and mounts say the same of all paths in one place, so one path speaks for each place. */
function isEachPlaceRefused(policy: Policy, at: CallerInState, access: PathAccess, glob: string): boolean {
  const { path: root, isExact } = rootOf(glob);
  if (root === '') return false;
  const { mounts, skills } = policy.catalog;
  const places = [...mounts.map(({ name }) => name), ...skills.map(({ slug }) => `${SKILLS_MOUNT}/${slug}`)];
  const inner = places.filter((name) => isWithin(foldPath(name), foldPath(root)));
  const paths = isExact ? [root] : [root, ...inner].flatMap((path) => [path, `${path}/x/x`]);
  const skill = skills.find(({ slug }) => foldPath(slug) === skillOf(foldPath(root)));
  if (skill) paths.push(`${SKILLS_MOUNT}/${skill.slug}/x`);
  return placesOf(
    policy,
    paths.map((path) => ({ argument: '', access, path })),
  ).every((place) => {
    const refusal = refusalByPath(SCRIPT_RULES, policy, at, [place]) ?? refusalByPath(PLACE_RULES, policy, at, [place]);
    // These depend on how a path is spelled, and a guarantee covers every spelling.
    const isOfSpelling = refusal?.rule === 'tool.path-form' || (refusal?.rule === 'mount.not-allowed' && !place.mount);
    return refusal && !isOfSpelling;
  });
}

function hasReference(guards: readonly Guard[]): boolean {
  return guards.some(({ globs }) => globs.some((glob) => referencesIn(glob).length > 0));
}

/** Tries a few likely arguments on the kernel. */
function allowedExample(
  policy: Policy,
  at: CallerInState,
  covered: ToolEntry,
  way: Way,
  facts: Fact[],
): PossibleCall | undefined {
  const { catalog } = policy;
  const { tool } = covered;
  if (hasReference(guardedDenials(policy, at, tool).flat())) return undefined;
  let variables: JsonObject = {};
  for (const { path } of way.guards.flatMap(({ globs }) => globs.flatMap(referencesIn)))
    variables = withValue(variables, path, 'x');

  const wanted = new Map<string, string[]>();
  const want = (argument: string, globs: readonly string[]): void =>
    void wanted.set(argument, [...(wanted.get(argument) ?? []), ...globs]);
  for (const { argument, glob } of facts) want(argument, [glob]);
  const needed = DEFAULT_TOOLS.includes(tool) ? Object.keys(pathArgumentsOf(catalog, tool)) : [];
  for (const { argument, globs } of way.guards) {
    const [first = 'file_path'] = Object.keys(pathArgumentsOf(catalog, tool));
    const named = facts.filter(({ kind }) => kind === 'path').map((fact) => fact.argument);
    for (const name of argument ? [argument] : [...named, ...needed, ...(named[0] ? [] : [first])]) want(name, globs);
  }
  for (const name of needed) if (!wanted.has(name)) want(name, ['scratchpad/*']);

  for (const written of argumentsFrom([...wanted]).take(MAX_CASES)) {
    const args = withConnection(policy, at, tool, written);
    const verdict = judgeCall(policy, { ...at, tool, args, variables });
    if (verdict.kind === 'allow' && denialMatches(catalog, covered, { tool, args, uses: verdict.paths }, {}))
      return { tool, args, field: verdict.field, ...(hasReference(way.guards) && { variables }) };
  }
  return undefined;
}

/** Each glob of an argument is tried by itself, and with the end of another in place of its wildcards. */
function* argumentsFrom([first, ...rest]: [argument: string, globs: string[]][]): Generator<JsonObject> {
  if (!first) return yield {};
  const [argument, globs] = first;
  const ends = globs.map((glob) => exampleOf(glob).split('/').at(-1)!);
  const values = new Set(['x', 'y', ...ends].flatMap((filler) => globs.map((glob) => exampleOf(glob, filler))));
  for (const others of argumentsFrom(rest)) for (const value of values) yield withValue(others, argument, value);
}

function withValue(target: JsonObject, path: string, value: Json): JsonObject {
  const [key = '', ...rest] = path.replace(/\.\*$/, '.file').split('.');
  const inner = Object.hasOwn(target, key) && typeof target[key] === 'object' ? (target[key] as JsonObject) : {};
  return { ...target, [key]: rest.length === 0 ? value : withValue(inner, rest.join('.'), value) };
}
