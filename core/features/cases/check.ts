import { didYouMean } from '#core/domain/basics/suggest.ts';
import { CODE_AND_GRADER_TOOLS, CONTROL_TOOLS, delegationTarget } from '#core/domain/resources/tool-names.ts';
import { recordingSchema } from '#core/domain/session/recording.ts';
import { delegationsOf } from '#core/domain/validation/delegation.ts';
import { type Diagnostic, type Finding, suggesting, warning } from '#core/domain/workflow/diagnostics.ts';
import { checkShape } from '#core/domain/workflow/shape.ts';
import { SLUG, type Workflow } from '#core/domain/workflow/spec.ts';
import type { YamlSource } from '#core/domain/workflow/yaml.ts';
import { recordingFile, recordingNames } from '#core/engine/session/recordings.ts';
import type { Catalog } from '#core/workspace/catalog/catalog.ts';
import { workflowSlugs } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { type CaseFile, findCases, loadCases, readYamlFile, withIndexes } from './files.ts';
import { type Case, isAction } from './format.ts';

export const NO_JUDGE = 'To grade a case, declare "tests: { judge: {} }" in workflow.yaml.';

/** The problems of a workflow's cases. `workflow` is absent when its YAML is broken. */
export function checkCases(
  workspace: Workspace,
  slug: string,
  workflow: Workflow | undefined,
  catalog: Catalog,
): Diagnostic[] {
  return findCases(workspace, slug).flatMap((found) => checkCase(workspace, found, workflow, catalog));
}

/** With `source`, that in place of the file. */
export function checkCase(
  workspace: Workspace,
  found: CaseFile,
  workflow: Workflow | undefined,
  catalog: Catalog,
  source?: YamlSource,
): Diagnostic[] {
  const slugs = workflowSlugs(workspace);
  const diagnostics = loadCases(workspace, found, catalog, workflow, source).flatMap((loaded) => {
    const warnings =
      loaded.case && workflow ? [...doubts(loaded.case, workflow), ...strayNames(loaded.case, workflow, slugs)] : [];
    return [...loaded.diagnostics, ...warnings.map((finding) => withIndexes(loaded.source.place(finding)))];
  });
  // The rows of a dataset share the warnings of their case.
  return [...new Map(diagnostics.map((each) => [JSON.stringify(each), each])).values()];
}

export function checkRecordings(workspace: Workspace, slug: string, workflow: Workflow | undefined): Diagnostic[] {
  return recordingNames(workspace, slug).flatMap((name) => {
    const source = readYamlFile(workspace, recordingFile(slug, name));
    const { value, diagnostics } = checkShape(source, recordingSchema);
    const strays = (value?.replies ?? []).flatMap((reply, index) =>
      workflow && reply.child === undefined && reply.workflow === undefined
        ? unknownState(workflow, `replies.${index}.state`, reply.state)
        : [],
    );
    return [...diagnostics, ...strays.map((finding) => source.place(finding))];
  });
}

/** What a case may say, though it cannot mean what its author hopes. */
function* doubts({ steps, mocks = [], skip }: Case, workflow: Workflow): Generator<Finding> {
  if (skip === undefined && steps.every(isAction)) yield warning('steps', 'The case asserts nothing.');
  for (const [index, { tool }] of mocks.entries()) {
    if (CONTROL_TOOLS.includes(tool) || CODE_AND_GRADER_TOOLS.includes(tool))
      yield warning(`mocks.${index}.tool`, `A control tool cannot be mocked, so '${tool}' runs as usual.`);
  }
  for (const [index, { kind, value }] of steps.entries()) {
    const field = `steps.${index}.${kind}`;
    if (kind === 'grade' && !workflow.tests.judge) yield warning(field, NO_JUDGE);
    if (kind !== 'variables') continue;
    for (const key of ['path', 'locked'] as const) {
      for (const name of Object.keys(value[key] ?? {}).filter((name) => !Object.hasOwn(value.expect, name)))
        yield warning(`${field}.${key}.${name}`, `"${name}" is not in "expect", so this is not checked.`);
    }
  }
}

/** The states and workflows that a case names, and that are not there. */
function* strayNames({ steps, mocks = [] }: Case, workflow: Workflow, slugs: string[]): Generator<Finding> {
  const unknownWorkflow = (field: string, slug?: string): Finding[] =>
    slug === undefined || slugs.includes(slug)
      ? []
      : [warning(field, `There is no workflow "${slug}".${didYouMean(slug, slugs)}`)];
  // A decision or a park may be a sub-workflow's.
  const parksAlone = delegationsOf(workflow).length === 0;
  for (const [index, { tool }] of mocks.entries())
    yield* unknownWorkflow(`mocks.${index}.tool`, delegationTarget(tool));
  for (const [index, { kind, value }] of steps.entries()) {
    const field = `steps.${index}.${kind}`;
    if (kind === 'reachedState') yield* unknownState(workflow, field, value);
    if (kind === 'trail' || (kind === 'decide' && parksAlone)) yield* unknownState(workflow, `${field}.to`, value.to);
    if (kind === 'parked' && typeof value === 'object' && parksAlone)
      yield* unknownState(workflow, `${field}.state`, value.state);
    if (kind === 'ranWorkflow' || kind === 'ranHook') yield* unknownWorkflow(`${field}.workflow`, value.workflow);
    if (kind === 'ranHook' && !value.workflow) yield* unknownState(workflow, `${field}.state`, value.state);
    if (kind === 'calledTool' || kind === 'notCalledTool' || kind === 'blockedTool') {
      yield* unknownWorkflow(`${field}.name`, delegationTarget(value.name));
      const to = value.name === 'archmax_advance' && kind !== 'blockedTool' ? value.input?.to : undefined;
      if (typeof to === 'string' && SLUG.test(to)) yield* unknownState(workflow, `${field}.input.to`, to);
    }
  }
}

function unknownState({ slug, states }: Workflow, field: string, state?: string): Finding[] {
  if (state === undefined || states.has(state)) return [];
  const finding = warning(field, `Workflow '${slug}' has no state "${state}".`);
  const path = field.split('.').map((key, depth) => (depth === 1 ? Number(key) : key));
  return [suggesting(finding, state, states.keys(), 'set-value', path)];
}
