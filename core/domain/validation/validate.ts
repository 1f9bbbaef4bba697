import { error, pointAt, warning, type Diagnostic, type Finding } from '../workflow/diagnostics.ts';
import type { ParsedWorkflow } from '../workflow/parse.ts';
import { scriptsOf, SLUG, type Workflow, workflowFile } from '../workflow/spec.ts';
import type { ValidationContext } from './context.ts';
import { delegationFindings } from './delegation.ts';
import { graphFindings } from './graph.ts';
import { guardFindings } from './guards.ts';
import { nameFindings } from './names.ts';
import { mountFindings, skillFindings } from './resources.ts';
import { stateFindings } from './states.ts';
import { toolFindings } from './tools.ts';
import { verifyFindings } from './verify-hooks.ts';

/** The load diagnostics of a workflow and all that `validate` adds, in the order of the text. */
export function validateWorkflow(
  { workflow, draft, diagnostics, place }: ParsedWorkflow,
  context: ValidationContext,
): Diagnostic[] {
  if (!draft) return diagnostics;
  const findings = [
    ...rootFindings(draft),
    ...stateFindings(draft, context.catalog.boundHooks),
    ...toolFindings(draft, context),
    ...nameFindings(draft, context),
    ...skillFindings(draft, context),
    ...(context.lacksConfig ? [] : [...guardFindings(draft, context), ...mountFindings(draft, context)]),
    ...delegationFindings(draft, context),
    ...missingScripts(draft, context),
    ...verifyFindings(draft, context),
    // A misspelt key or target would only echo through the graph.
    ...(workflow ? graphFindings(workflow) : []),
  ];
  const reported = new Set(diagnostics.map(({ field }) => field));
  const added = findings.filter(({ field }) => field === '' || !reported.has(field)).map((finding) => place(finding));
  const own = [...diagnostics, ...added].sort((a, b) => a.line - b.line || a.column - b.column);
  return [...own, ...scriptDiagnostics(draft, context)];
}

function* rootFindings({ slug, instructions, disabled, document }: Workflow): Generator<Finding> {
  if (!SLUG.test(slug))
    yield error(
      '',
      `The folder name "${slug}" is not a slug. Use lowercase letters and digits, joined by single hyphens.`,
    );
  if (instructions === undefined)
    yield warning('instructions', 'The workflow has no "instructions", so each state has to repeat its conventions.');
  if (disabled) yield warning('disabled', 'The workflow is disabled: it starts no new turns.');
  if ((document.tests?.maxConcurrency ?? 1) > 1) {
    yield {
      ...error('tests.maxConcurrency', 'Cases run one at a time. Set "maxConcurrency" to 1, or remove it.'),
      fix: { kind: 'set-value', title: 'Change to 1', path: ['tests', 'maxConcurrency'], value: 1 },
    };
  }
}

function missingScripts(workflow: Workflow, { scripts }: ValidationContext): Finding[] {
  const missing = scriptsOf(workflow).filter(({ path }) => !scripts.has(path));
  return missing.map(({ path, field }) => error(field, `There is no file ${workflowFile(workflow.slug, path)}.`));
}

function scriptDiagnostics({ slug }: Workflow, { scripts }: ValidationContext): Diagnostic[] {
  return [...scripts].flatMap(([path, faults]) =>
    faults.map((fault) => ({ ...fault, field: '', file: workflowFile(slug, path), ...pointAt(fault) })),
  );
}
