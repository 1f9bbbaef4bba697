import { isObject } from '../basics/json.ts';
import { contractOf } from './contract.ts';
import { type Diagnostic, hasErrors } from './diagnostics.ts';
import { loadFindings } from './load-rules.ts';
import { normalise } from './normalise.ts';
import { type WorkflowDocument, workflowSchema } from './schema.ts';
import { checkShape, salvage } from './shape.ts';
import { type Workflow, workflowFile } from './spec.ts';
import { readYaml, type YamlSource } from './yaml.ts';

export interface ParsedWorkflow extends Pick<YamlSource, 'locate' | 'place'> {
  /** Absent when there is a load error. Only this may be run. */
  workflow?: Workflow;
  /** What can be drawn: `workflow` when there is one, else its well-shaped parts. Absent when the YAML is broken. */
  draft?: Workflow;
  /** Load errors and warnings. `validateWorkflow` adds the rest. */
  diagnostics: Diagnostic[];
}

const ADVICE = new Map([
  ['name', 'Use "title": a workflow is identified by its folder.'],
  ['description', 'Use "instructions", written as direction to the agent.'],
  ['triggers', 'Declare a trigger under "triggers" of the state that it enters.'],
  ['entry', 'The start state is the one that declares a trigger.'],
  ['budget', 'Give each state its own "budget".'],
  ['settings.sub_workflows', 'Limits on delegation are under [limits] in signalbox.toml.'],
  ['settings.prompt', 'There is one prompt rendering; remove the key.'],
]);

/** Reads the text of `workflows/<slug>/workflow.yaml`. It never throws. */
export function parseWorkflow(text: string, slug: string): ParsedWorkflow {
  const source = readYaml(text, workflowFile(slug));
  const { value, locate, place } = source;
  const shape = checkShape(source, workflowSchema, (field) => ADVICE.get(field));
  const document = shape.value ? (value as WorkflowDocument) : salvageDocument(value);
  if (!document) return { diagnostics: shape.diagnostics, locate, place };

  const { contract, findings } = contractOf(document);
  const draft = normalise(
    document,
    slug,
    contract,
    isObject(value) && isObject(value.states) ? source.keysAt : () => [],
  );
  // What was dropped for its shape is not reported again as missing.
  const misshapen = new Set(shape.diagnostics.map(({ field }) => field));
  const broken = [...findings, ...loadFindings(draft)].filter(({ field }) => !misshapen.has(field));
  const diagnostics = [...shape.diagnostics, ...broken.map((finding) => place(finding))];
  diagnostics.sort((a, b) => a.line - b.line || a.column - b.column);
  return { workflow: hasErrors(diagnostics) ? undefined : draft, draft, diagnostics, locate, place };
}

function salvageDocument(value: unknown): WorkflowDocument | undefined {
  if (value !== null && !isObject(value)) return undefined;
  return salvage({ ...value, states: isObject(value?.states) ? value.states : {} }, workflowSchema);
}
