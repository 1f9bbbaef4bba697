import { resolveModel } from '#core/adapters/models/resolve.ts';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { isObject, valueAt, type Json } from '#core/domain/basics/json.ts';
import { type Edit, performEdits } from '#core/domain/editing/edits.ts';
import { contractToPin, editWorkflowText, pinContract } from '#core/domain/editing/operations.ts';
import type { Message } from '#core/domain/session/model.ts';
import { errorInFile, hasErrors, type Diagnostic } from '#core/domain/workflow/diagnostics.ts';
import { parseWorkflow } from '#core/domain/workflow/parse.ts';
import { workflowFile } from '#core/domain/workflow/spec.ts';
import { readYaml } from '#core/domain/workflow/yaml.ts';
import { workspaceBudgetOf } from '#core/engine/conversation/budget.ts';
import { CONFIG_FILE } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { listDocuments, readDocument } from '#core/workspace/documents/files.ts';
import { changesBetween } from '../changes/changes.ts';
import { projectOf } from '../checks/project.ts';
import { checkDraft, isDraftable, withAdditions } from './draft.ts';
import { authoringPrompt } from './prompt.ts';

const MAX_ATTEMPTS = 6;
const MAX_PROBLEMS_SENT = 30;
const MAX_SCRIPT_CHARS_SENT = 20_000;
const FENCED = /^(`{3,})(\w*)[ \t]*(\S*)[ \t]*\r?\n([\s\S]*?)^\1[ \t]*\r?$/gm;
const HOW_TO_REPLY = 'Reply with each file that must change, whole, in a block such as ```yaml workflow.yaml.';

export interface Description {
  workflow: string;
  /** The `workflow.yaml` to start from. */
  text: string;
  request: string;
  /** The text is only a placeholder, so none of it need survive. */
  fresh?: boolean;
}

/** A file of a proposal, with what the disk had when it was drafted. */
export interface DraftedFile {
  path: string;
  text: string;
  before: string;
  replaces: string | null;
}

/** A model's version of a workflow, and of all that it needs. Nothing has been written. */
export interface Proposal {
  text: string;
  /** Its scripts and cases, and `signalbox.toml`, where they change. */
  files: DraftedFile[];
  /** The model's own account of what it did. */
  summary: string;
  /** What it lets an agent do, as `signalbox diff` would say. */
  gains: string[];
  /** What remains. There is an error among them only when the attempts ran out. */
  diagnostics: Diagnostic[];
  attempts: number;
}

/** Has the model draft or change a workflow, and hands it the diagnostics until it validates and its guarantees are proved. */
export async function describeWorkflow(
  workspace: Workspace,
  description: Description,
  signal: AbortSignal,
): Promise<Proposal> {
  const { workflow: slug } = description;
  const model = resolveModel(workspace);
  const budget = workspaceBudgetOf(workspace, slug);
  const system = await authoringPrompt(workspace, slug);
  const messages: Message[] = [{ role: 'user', text: await opening(workspace, description) }];
  const files = new Map<string, DraftedFile>();
  let text = description.fresh ? undefined : description.text;
  let proposal: Omit<Proposal, 'gains'> | undefined;
  const overlayOf = (yaml: string): Record<string, string> => ({
    ...Object.fromEntries(files.values().map((file) => [file.path, file.text])),
    [workflowFile(slug)]: yaml,
  });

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
    const blocks = blocksOf(slug, message.text);
    const refusals: Diagnostic[] = [];
    for (const [path, written] of blocks) {
      try {
        if (path === workflowFile(slug)) text = merged(description, written);
        else files.set(path, drafted(workspace, slug, path, written));
      } catch (cause) {
        refusals.push(errorInFile(path, messageOf(cause)));
      }
    }
    let feedback = HOW_TO_REPLY;
    if (text !== undefined && blocks.size > 0) {
      const diagnostics = [...refusals, ...(await checkDraft(workspace, slug, overlayOf(text)))];
      const summary = proposal?.summary || message.text.replace(FENCED, '').trim().slice(0, 1000);
      proposal = {
        text,
        files: [...files.values()].filter((file) => file.text !== file.before),
        summary,
        diagnostics,
        attempts,
      };
      if (!hasErrors(diagnostics)) break;
      const problems = diagnostics
        .slice(0, MAX_PROBLEMS_SENT)
        .map(
          ({ severity, file, field, line, message }) =>
            `- ${severity} in ${file}, at ${field || `line ${line}`}: ${message}`,
        );
      feedback = `That does not validate:\n\n${problems.join('\n')}\n\nFix the errors. ${feedback}`;
    }
    messages.push(message, { role: 'user', text: feedback });
  }
  if (!proposal) {
    throw new SignalboxError(
      'no-workflow',
      `The model gave no workflow in ${MAX_ATTEMPTS} attempts. Describe it differently, or choose another model.`,
    );
  }
  const before = await projectOf(workspace, {
    overlay: description.fresh ? {} : { [workflowFile(slug)]: description.text },
  });
  const changes = hasErrors(proposal.diagnostics)
    ? []
    : await changesBetween(workspace, before, await projectOf(workspace, { overlay: overlayOf(proposal.text) }));
  return {
    ...proposal,
    gains: changes.filter(({ workflow = slug }) => workflow === slug).map((change) => change.text),
  };
}

async function opening(workspace: Workspace, { workflow: slug, text, request }: Description): Promise<string> {
  const folder = workflowFile(slug, '');
  const scripts = (await listDocuments(workspace, `workflows/${slug}`))
    .filter((path) => /\.m?js$/.test(path) && isDraftable(slug, path))
    .map((path) => ({ name: path.slice(folder.length), ...readDocument(workspace, path) }))
    .filter((script) => script.text.length <= MAX_SCRIPT_CHARS_SENT)
    .map((script) => `\`\`\`js ${script.name}\n${script.text}\n\`\`\``);
  const files = [`\`\`\`yaml workflow.yaml\n${text}\n\`\`\``, ...scripts].join('\n\n');
  return `The files of "${slug}" now:\n\n${files}\n\nWhat I want:\n\n${request}`;
}

/** The files of a reply, by workspace-relative path. A block with no name is the workflow, or the TOML. */
function blocksOf(slug: string, reply: string): Map<string, string> {
  const unnamed: Record<string, string> = {
    '': 'workflow.yaml',
    yaml: 'workflow.yaml',
    yml: 'workflow.yaml',
    toml: CONFIG_FILE,
  };
  return new Map(
    [...reply.matchAll(FENCED)].flatMap(([, , language = '', given, text = '']) => {
      const name =
        given?.replace(workflowFile(slug, ''), '') || (Object.hasOwn(unnamed, language) && unnamed[language]);
      return name ? [[name === CONFIG_FILE ? name : workflowFile(slug, name), text]] : [];
    }),
  );
}

function drafted(workspace: Workspace, slug: string, path: string, written: string): DraftedFile {
  if (!isDraftable(slug, path))
    throw new Error('A draft has only workflow.yaml, hooks/*.js, scripts/*.js, tests/*.test.yaml and signalbox.toml.');
  const { text: before, version: replaces } = readDocument(workspace, path);
  return { path, before, replaces, text: path === CONFIG_FILE ? withAdditions(before, written, slug) : written };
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
  } catch (cause) {
    if (codeOf(cause) === 'edit-refused') return written;
    throw cause;
  }
}
