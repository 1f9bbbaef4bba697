import { didYouMean, nearest } from '../basics/suggest.ts';
import { isBare } from '../kernel/guards.ts';
import { DELEGATION_PREFIX, delegationTarget } from '../resources/tool-names.ts';
import { type Finding, listOf, pathOf, suggesting, warning } from '../workflow/diagnostics.ts';
import { SLUG, type ToolEntry, type Workflow } from '../workflow/spec.ts';
import type { ToolListing, ValidationContext } from './context.ts';

/** Grants and denials that name a tool, argument, state or workflow that is not there, and so never apply. */
export function* nameFindings(
  workflow: Workflow,
  { listings = new Map(), slugs }: ValidationContext,
): Generator<Finding> {
  for (const { tools } of [workflow, ...workflow.states.values()]) {
    for (const entry of [...tools.allow, ...tools.forbid]) {
      for (const [server, listing] of listings) {
        if (entry.tool.startsWith(`${server}__`)) yield* unlisted(entry, server, listing);
      }
      yield* unknownTargets(entry, workflow);
    }
    // A grant of a missing workflow is an error of delegation.
    for (const entry of tools.forbid) {
      const target = delegationTarget(entry.tool);
      if (target === undefined || slugs.includes(target)) continue;
      const finding = warning(toolField(entry), `There is no workflow "${target}", so this denies nothing.`);
      yield suggestingWorkflow(finding, target, slugs);
    }
  }
}

/** Offers the tool of a workflow whose slug is close to `target`. */
export function suggestingWorkflow(finding: Finding, target: string, slugs: readonly string[]): Finding {
  const tools = slugs.filter((slug) => nearest(target, [slug])).map((slug) => DELEGATION_PREFIX + slug);
  return suggesting(finding, DELEGATION_PREFIX + target, tools);
}

export const toolField = (entry: ToolEntry): string => (isBare(entry) ? entry.field : `${entry.field}.tool`);

function* unlisted(entry: ToolEntry, server: string, listing: ToolListing): Generator<Finding> {
  const { tool, args, field } = entry;
  if (!Object.hasOwn(listing, tool)) {
    const finding = warning(toolField(entry), `"${server}" has no tool "${tool}".`);
    return yield suggesting(finding, tool, Object.keys(listing));
  }
  const known = listing[tool];
  for (const { name } of args) {
    if (!known || known.includes(name) || known.includes(name.split('.')[0]!)) continue;
    const finding = warning(`${field}.args.${name}`, `"${tool}" has no argument "${name}". It has ${listOf(known)}.`);
    yield suggesting(finding, name, known, 'rename-key', [...pathOf(field), 'args', name]);
  }
}

function* unknownTargets({ tool, args, field }: ToolEntry, { states }: Workflow): Generator<Finding> {
  const globs = tool === 'archmax_advance' ? (args.find(({ name }) => name === 'to')?.globs ?? []) : [];
  for (const target of globs.filter((glob) => SLUG.test(glob) && !states.has(glob))) {
    yield warning(`${field}.args.to`, `There is no state "${target}".${didYouMean(target, states.keys())}`);
  }
}
