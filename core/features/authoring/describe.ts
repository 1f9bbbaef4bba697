import { resolveModel } from '#core/adapters/models/resolve.ts';
import { codeOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { isObject, type Json } from '#core/domain/basics/json.ts';
import { type Edit, performEdits, valueAt } from '#core/domain/editing/edits.ts';
import { contractToPin, editWorkflowText, pinContract } from '#core/domain/editing/operations.ts';
import type { Message } from '#core/domain/session/model.ts';
import { type Diagnostic, hasErrors } from '#core/domain/workflow/diagnostics.ts';
import { parseWorkflow } from '#core/domain/workflow/parse.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { readYaml } from '#core/domain/workflow/yaml.ts';
import { workspaceBudgetOf } from '#core/engine/conversation/budget.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { validateInWorkspace } from '../checks/validation.ts';
import { authoringPrompt } from './prompt.ts';

const MAX_ATTEMPTS = 4;
const MAX_PROBLEMS_SENT = 30;
const FENCED = /^(`{3,})(?:ya?ml)?[ \t]*\r?\n([\s\S]*?)^\1[ \t]*\r?$/gm;

export interface Description {
  workflow: string;
  /** The `workflow.yaml` to start from. */
  text: string;
  request: string;
  /** The text is only a placeholder, so none of it need survive. */
  fresh?: boolean;
}

/** A model's version of a workflow. Nothing has been written. */
export interface Proposal {
  text: string;
  /** The model's own account of what it did. */
  summary: string;
  /** What remains. There is an error among them only when the attempts ran out. */
  diagnostics: Diagnostic[];
  attempts: number;
}

/** Has the model draft or change a workflow, and hands it the diagnostics until it validates. */
export async function describeWorkflow(
  workspace: Workspace,
  description: Description,
  signal: AbortSignal,
): Promise<Proposal> {
  const { workflow: slug, text: original, request } = description;
  const model = resolveModel(workspace);
  const budget = workspaceBudgetOf(workspace, slug);
  const system = await authoringPrompt(workspace, slug);
  const messages: Message[] = [
    { role: 'user', text: `The file now:\n\n\`\`\`yaml\n${original}\n\`\`\`\n\nWhat I want:\n\n${request}` },
  ];
  let proposal: Proposal | undefined;

  for (let attempts = 1; attempts <= MAX_ATTEMPTS; attempts++) {
    await budget.check();
    const reply = await model.reply({ system, messages: [...messages], tools: [] }, { signal });
    await budget.charge(reply);
    const { message, truncated } = reply;
    if (truncated) {
      throw new SignalboxError(
        'too-long',
        "The model's reply reached its output limit. Raise the limit, or make the change by hand.",
      );
    }
    const written = [...message.text.matchAll(FENCED)].at(-1)?.[2];
    let feedback = 'Reply with the whole file in one ```yaml block.';
    if (written !== undefined) {
      const text = merged(description, written);
      const all = (await validateInWorkspace(workspace, slug, text)).diagnostics;
      // The model can mend only this file.
      const diagnostics = all.filter(({ file }) => file === workflowFile(slug));
      const summary = proposal?.summary || message.text.replace(FENCED, '').trim().slice(0, 1000);
      proposal = { text, summary, diagnostics, attempts };
      if (!hasErrors(diagnostics)) break;
      const problems = diagnostics
        .slice(0, MAX_PROBLEMS_SENT)
        .map(({ severity, field, line, message }) => `- ${severity} at ${field || `line ${line}`}: ${message}`);
      feedback = `That does not validate:\n\n${problems.join('\n')}\n\nFix the errors. ${feedback}`;
    }
    messages.push(message, { role: 'user', text: feedback });
  }
  if (proposal) return proposal;
  throw new SignalboxError(
    'no-workflow',
    `The model gave no workflow in ${MAX_ATTEMPTS} attempts. Describe it differently, or choose another model.`,
  );
}

/** The model's data spliced into the author's text, so that comments, style, positions and the contract survive. */
function merged({ workflow: slug, text, fresh }: Description, written: string): string {
  const [before, after] = [text, written].map((each) => readYaml(each, workflowFile(slug)).value);
  if (!isObject(before) || !isObject(after) || !isObject(after.states)) return written;
  const kept = [
    ['runtime'],
    ...(fresh
      ? [['title']]
      : [['metadata'], ...Object.keys(after.states).map((state) => ['states', state, 'metadata'])]),
  ];
  const restored = kept.flatMap((path): Edit[] => {
    const value = valueAt(before, path);
    return value !== undefined && valueAt(after, path) === undefined ? [{ op: 'set', path, value }] : [];
  });
  try {
    if (fresh) return editWorkflowText(written, restored);
    performEdits(after, restored);
    const result = editWorkflowText(text, [{ op: 'set', path: [], value: after as Json }]);
    const [old, changed] = [text, result].map((each) => parseWorkflow(each, slug).draft);
    const pin = old && changed && contractToPin(old, changed);
    return pin ? editWorkflowText(result, pinContract(pin)) : result;
  } catch (error) {
    if (codeOf(error) === 'edit-refused') return written;
    throw error;
  }
}
