import { boundEntry, denialMatches, type Guard, guardsOf, isBare } from '../kernel/guards.ts';
import { PLACE_RULES, placesOf, refusalByPath } from '../kernel/path-rules.ts';
import { changesFiles, type PathUse, pathUsesOf } from '../kernel/path-uses.ts';
import type { Policy, CallerInState } from '../kernel/policy.ts';
import { denialsOfTool } from '../kernel/surface.ts';
import { resolveGlob } from '../resources/globs.ts';
import { isWithin, normalisePath, SKILLS_MOUNT, zoneOf } from '../resources/paths.ts';
import { DEFAULT_TOOLS, pathArgumentsOf } from '../resources/tool-names.ts';
import { isUrlGuard, URL_GUARD_FORM } from '../resources/urls.ts';
import { error, type Finding, warning } from '../workflow/diagnostics.ts';
import { referencesIn, variableOf } from '../workflow/references.ts';
import type { ToolEntry, Workflow } from '../workflow/spec.ts';
import { DOTTED_PATH } from '../workflow/variables.ts';
import type { ValidationContext } from './context.ts';

const WILDCARD = /[*?[\]{}()!]/;

/** Guards that cannot work. The kernel is asked about each, so that a finding and a refusal never disagree. */
export function* guardFindings(workflow: Workflow, { catalog }: ValidationContext): Generator<Finding> {
  const policy = { workflow, catalog };
  const states = [...workflow.states.values()];
  const guaranteed = new Set([
    'trigger',
    ...states.flatMap(({ requires }) => requires),
    ...[...workflow.triggers.values()].flatMap(({ requires }) => requires.map(({ name }) => name)),
  ]);
  for (const state of [undefined, ...states]) {
    const { allow, forbid } = (state ?? workflow).tools;
    for (const entry of [...allow, ...forbid]) yield* referenceFindings(entry, guaranteed);
    // Runtime authority is all that any state has, which is what a workflow-wide grant can reach.
    const at: CallerInState = state ? { state: state.slug, caller: 'agent' } : { state: '', caller: 'hook' };
    for (const entry of allow) {
      const guards = guardsOf(catalog, boundEntry(catalog, entry));
      const findings = guards.flatMap((guard) => [
        ...urlFindings(entry, guard),
        ...pathFindings(policy, at, entry, guard),
      ]);
      yield* findings.length > 0 ? findings : deniedGrant(policy, at, entry, guards);
    }
  }
}

function* referenceFindings(
  { args, paths = [], field }: ToolEntry,
  guaranteed: ReadonlySet<string>,
): Generator<Finding> {
  const references = [...args.flatMap(({ globs }) => globs), ...paths].flatMap(referencesIn);
  for (const reference of new Map(references.map((each) => [each.path, each])).values()) {
    const name = variableOf(reference);
    if (!DOTTED_PATH.test(reference.path))
      yield error(field, `\${{${reference.path}}} is not a variable name or a dotted path.`);
    else if (!guaranteed.has(name))
      yield warning(field, `This guard reads the variable "${name}", which no "requires" guarantees.`);
  }
}

function urlFindings({ field }: ToolEntry, { kind, globs }: Guard): Finding[] {
  const malformed = (kind === 'url' ? globs : []).filter((pattern) => {
    const glob = resolveGlob(pattern, {}, false);
    return glob.ok && !isUrlGuard(glob.value);
  });
  return malformed.map((pattern) =>
    error(`${field}.args.url`, `"${pattern}" permits no URL. Write it as ${URL_GUARD_FORM}.`),
  );
}

function pathFindings(
  policy: Policy,
  at: CallerInState,
  { tool, field: entryField }: ToolEntry,
  guard: Guard,
): Finding[] {
  if (guard.kind !== 'path') return [];
  const field = guard.argument === undefined ? `${entryField}.paths` : `${entryField}.args.${guard.argument}`;
  const declared = Object.entries(pathArgumentsOf(policy.catalog, tool));
  const uses = declared
    .filter(([argument]) => (guard.argument ?? argument) === argument)
    .map(([argument, access]) => ({ argument, access, path: '' }));
  const findings = uses.flatMap((use) => {
    const dead = guard.globs.flatMap((glob) => deadGlob(policy, at, use, glob, field) ?? []);
    // In `paths` of a tool with several path arguments, a glob may be there for another of them.
    return uses.length === 1 || dead.length === guard.globs.length ? dead : [];
  });
  const inScratchpad = guard.globs.every((glob) => zoneOf(fixedPart(glob)?.folder ?? '') === 'scratchpad');
  if (
    inScratchpad &&
    at.caller === 'agent' &&
    policy.workflow.contract !== 3 &&
    DEFAULT_TOOLS.includes(tool) &&
    uses.some(changesFiles)
  ) {
    findings.push(warning(field, `"scratchpad/" is writable in every state, so these paths narrow nothing inside it.`));
  }
  return [...new Map(findings.map((finding) => [finding.message, finding])).values()];
}

/** The segments of a glob before its first wildcard or reference, and whether any follows. */
function fixedPart(glob: string): { folder: string; open: boolean } | undefined {
  const segments = normalisePath(glob)?.split('/');
  const end = segments?.findIndex((segment) => WILDCARD.test(segment)) ?? -1;
  return segments && { folder: segments.slice(0, end < 0 ? undefined : end).join('/'), open: end >= 0 };
}

/** Why no path that matches `glob` could be used in this way, if none could. */
function deadGlob(policy: Policy, at: CallerInState, use: PathUse, glob: string, field: string): Finding | undefined {
  const fixed = fixedPart(glob);
  if (!fixed) return error(field, `"${glob}" leads out of the workspace.`);
  const { folder, open } = fixed;
  if (folder === '' || (open && policy.catalog.mounts.some(({ name }) => name !== folder && isWithin(name, folder))))
    return undefined;
  if (zoneOf(folder) === 'governance') return error(field, `"${glob}" is in "workflows/", which no session can reach.`);
  if (use.access === 'execute' && !isWithin(folder, SKILLS_MOUNT)) {
    return error(field, `"${glob}" is outside every skill, and only scripts under "skills/<slug>/" can be run.`);
  }
  const refusal = refusalByPath(PLACE_RULES, policy, at, placesOf(policy, [{ ...use, path: folder }]));
  if (!refusal) return undefined;
  const outOfReach = /^(skill\.|mount\.(forbidden|not-allowed))/.test(refusal.rule);
  return (outOfReach ? warning : error)(
    field,
    `"${glob}" can never be ${changesFiles(use) ? 'written' : 'used'}: ${refusal.reason} (${refusal.rule}).`,
  );
}

/** Tries a typical call of each of a grant's globs against the guarded denials. */
function* deniedGrant(
  policy: Policy,
  at: CallerInState,
  entry: ToolEntry,
  guards: readonly Guard[],
): Generator<Finding> {
  const { catalog } = policy;
  const { tool } = entry;
  const fixedText = ({ args, paths = [] }: ToolEntry): boolean =>
    ![...args.flatMap(({ globs }) => globs), ...paths].some((glob) => glob.includes('${{'));
  const denials = denialsOfTool(policy, at, tool).filter((denial) => !isBare(denial.entry) && fixedText(denial.entry));
  if (denials.length === 0) return;
  const pathArguments = Object.keys(pathArgumentsOf(catalog, tool));
  for (const { argument, globs } of guards) {
    for (const glob of globs) {
      const sample = glob.replace(/(?<=^|\/)\*\*(?=\/|$)/g, '~/~').replaceAll('*', '~');
      const names = argument === undefined ? pathArguments : [argument];
      const args = Object.fromEntries((names.length > 0 ? names : ['file_path']).map((name) => [name, sample]));
      const uses = pathUsesOf(catalog, tool, args);
      if (WILDCARD.test(sample) || !Array.isArray(uses) || (argument === 'url' && !URL.canParse(sample))) continue;
      const denial = denials.find((each) => denialMatches(catalog, each.entry, { tool, args, uses }, {}));
      if (denial)
        yield error(
          entry.field,
          `"${tool}" is granted on "${glob}" but denied there by ${denial.entry.field}, and a denial always wins.`,
        );
    }
  }
}
