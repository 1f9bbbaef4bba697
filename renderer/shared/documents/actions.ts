import { uniqueSlug } from '#core/domain/editing/operations.ts';
import { isWithin } from '#core/domain/resources/paths.ts';
import { type HookPhase, workflowFile } from '#core/domain/workflow/spec.ts';
import { toast } from '../controls/toast.tsx';
import { currentStores } from './current.ts';
import { showMentions } from './mentions.ts';
import { type Selection, selectionAt } from './selection.ts';
import { type EditOptions, goesWith, type WorkflowEdit, workflowFolder } from './workflows.ts';

function refused(error: unknown): false {
  toast.error(error);
  return false;
}

/**
 * Edits a workflow as one undo step: `editWorkflow(slug, (workflow) => deleteElements(workflow, { states }))`.
 * The store has the result when this returns, unless the user must first be asked. A refusal shows as a toast, and
 * resolves to `false`.
 */
export function editWorkflow(slug: string, edit: WorkflowEdit, options?: EditOptions): Promise<boolean> {
  return currentStores().workflows.edit(slug, edit, options).catch(refused);
}

/** Ends a run of coalesced edits, as when a field is left. */
export function endUndoStep(): void {
  currentStores().documents.history.seal();
}

/** Renames a state everywhere, cases included, and points out the prose and scripts that still mention it. */
export function renameWorkflowState(slug: string, from: string, to: string): Promise<boolean> {
  const renamed = currentStores().workflows.renameState(slug, from, to);
  return renamed.then((mentions) => {
    showMentions(from, mentions, slug);
    return true;
  }, refused);
}

export function select(slug: string, selection: Selection): void {
  currentStores().workflows.select(slug, selection);
}

/** Selects the state or edge that holds a dotted field, such as a diagnostic's. */
export function selectField(slug: string, field: string): void {
  select(slug, selectionAt(field));
}

/** Saves a workflow's files and those that all share, which it names. Rejects when one could not be saved. */
export async function saveWorkflow(slug: string): Promise<void> {
  const { documents } = currentStores();
  const scope = (path: string): boolean => goesWith(slug, path);
  const unseen = documents
    .edited(scope)
    .filter(({ path }) => !isWithin(path, workflowFolder(slug)) && !documents.inSight(path));
  await documents.save(scope);
  if (unseen.length > 0) toast.info(`Also saved ${unseen.map(({ path }) => path).join(', ')}`);
}

const STARTERS: Record<HookPhase | 'code', string> = {
  before: `/**
 * Decides whether the session may enter the state.
 *
 * Return ok() to let it in, or veto(reason) to keep it out.
 */
export default defineHook(async ({ variables, tools }) => {
  return ok();
});
`,
  after: `/**
 * Checks the work before the session leaves the state.
 *
 * Return ok() to let it go, correct(reason) to send the agent back, or veto(reason) to refuse the move.
 */
export default defineHook(async ({ variables, messages, tools }) => {
  return ok();
});
`,
  code: `/**
 * Runs in place of the agent.
 *
 * Unless the state is terminal, finish with: await tools.archmax_advance({ to, reason })
 */
export default defineCodeState(async ({ variables, tools }) => {
  console.log(variables);
});
`,
};

/** Writes a starter script under a name that is free, and returns its path for `script:`, such as `hooks/check.js`. */
export async function createScript(slug: string, kind: HookPhase | 'code', name: string): Promise<string> {
  const { documents } = currentStores();
  const scriptOf = (stem: string): string => `${kind === 'code' ? 'scripts' : 'hooks'}/${stem}.js`;
  const existing = new Set(await documents.call('documents.list', { folder: `workflows/${slug}` }));
  const script = scriptOf(uniqueSlug(name, { has: (stem) => existing.has(workflowFile(slug, scriptOf(stem))) }));
  const path = workflowFile(slug, script);
  await documents.call('documents.save', { path, text: STARTERS[kind], replaces: null });
  await documents.refresh(path);
  return script;
}
