import { delegationTarget } from '../resources/tool-names.ts';
import { error, type Finding, warning } from '../workflow/diagnostics.ts';
import type { ToolEntry, Workflow } from '../workflow/spec.ts';
import type { ValidationContext } from './context.ts';
import { suggestingWorkflow, toolField } from './names.ts';

/** The longest chain of calls from a workflow, itself first. One that runs into a cycle ends on the repeated slug. */
type Chain = { slugs: string[]; cyclic: boolean };

export function* delegationFindings(
  workflow: Workflow,
  { slugs, sibling, catalog, lacksConfig }: ValidationContext,
): Generator<Finding> {
  const { delegationDepth } = catalog.limits;
  const chains = new Map<string, Chain>();
  const open = new Set([workflow.slug]);

  function chainFrom(slug: string): Chain {
    if (open.has(slug)) return { slugs: [slug], cyclic: true };
    if (chains.has(slug)) return chains.get(slug)!;
    open.add(slug);
    const callee = sibling(slug);
    const below = (callee ? delegationsOf(callee) : []).map(({ target }) => chainFrom(target));
    const worst = below.find(({ cyclic }) => cyclic) ?? below.toSorted((a, b) => b.slugs.length - a.slugs.length)[0];
    open.delete(slug);
    chains.set(slug, { slugs: [slug, ...(worst?.slugs ?? [])], cyclic: worst?.cyclic ?? false });
    return chains.get(slug)!;
  }

  for (const { entry, target } of delegationsOf(workflow)) {
    const { field } = entry;
    const callee = target === workflow.slug ? workflow : sibling(target);
    if (!callee) {
      yield slugs.includes(target)
        ? error(field, `The workflow "${target}" does not load. Validate it to see why.`)
        : suggestingWorkflow(
            error(toolField(entry), `There is no workflow "${target}" to delegate to.`),
            target,
            slugs,
          );
      continue;
    }
    if (!callee.triggers.has('manual'))
      yield error(field, `The workflow "${target}" has no "manual" trigger, so it cannot be called.`);
    if (callee.disabled) yield warning(field, `The workflow "${target}" is disabled, so calls to it are refused.`);
    const chain = chainFrom(target);
    const route = [workflow.slug, ...chain.slugs].join(' → ');
    if (chain.cyclic) yield error(field, `Delegation runs in a cycle: ${route}.`);
    else if (chain.slugs.length > delegationDepth && !lacksConfig) {
      yield error(
        field,
        `Delegation reaches a depth of ${chain.slugs.length}, past the limit of ${delegationDepth}: ${route}.`,
      );
    }
  }
}

/** Every grant of a sub-workflow, with the slug that it names. */
export function delegationsOf(workflow: Workflow): { entry: ToolEntry; target: string }[] {
  return [workflow, ...workflow.states.values()].flatMap(({ tools }) =>
    tools.allow.flatMap((entry) => {
      const target = delegationTarget(entry.tool);
      return target === undefined ? [] : { entry, target };
    }),
  );
}
