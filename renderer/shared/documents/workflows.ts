import { createStore, type StoreApi } from 'zustand';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { applyEdits } from '#core/domain/editing/apply.ts';
import type { Edit } from '#core/domain/editing/edits.ts';
import { contractToPin, editWorkflowText, pinContract } from '#core/domain/editing/operations.ts';
import { type Drafted, redraft } from '#core/domain/editing/redraft.ts';
import { type Mention, mentionsOf, renameState, renameStateInTests } from '#core/domain/editing/rename.ts';
import { isWithin } from '#core/domain/resources/paths.ts';
import { type Diagnostic, formatDiagnostic } from '#core/domain/workflow/diagnostics.ts';
import { type Contract, type Workflow, workflowFile } from '#core/domain/workflow/spec.ts';
import { type Documents, isDirty, isMissing } from './documents.ts';
import { NOTHING, type Selection } from './selection.ts';

const VALIDATE_DELAY_MS = 300;

export interface WorkflowDocument {
  status: 'loading' | 'ready' | 'missing' | 'unreadable';
  /** Why it is `unreadable`. */
  error?: string;
  text: string;
  /** The last text that could be drawn. A state keeps its identity for as long as its text is unchanged. */
  workflow?: Workflow;
  /** The text is not valid YAML, so `workflow` is behind it and edits are refused. */
  broken: boolean;
  /** Of `workflow.yaml`, and of the hooks, skills and cases that go with it. */
  diagnostics: readonly Diagnostic[];
  /** Some file that goes with the workflow has unsaved edits. */
  dirty: boolean;
  selection: Selection;
}

export const LOADING: WorkflowDocument = {
  status: 'loading',
  text: '',
  broken: false,
  diagnostics: [],
  dirty: false,
  selection: NOTHING,
};

/** Edits, or a function that makes them from the workflow as it is at that moment. */
export type WorkflowEdit = readonly Edit[] | ((workflow: Workflow) => readonly Edit[]);

export interface EditOptions {
  /** Edits in a row with the same key, such as the keystrokes in one field, are one undo step. */
  coalesce?: string;
  /** What to select once the edit is made. */
  select?: Selection;
}

/** Asks whether to pin the contract that an edit would otherwise change. */
export type AskToPin = (change: { from: Contract; to: Contract; pin: Contract }) => Promise<boolean>;

interface Tracked {
  drafted?: Drafted;
  /** What only the core can find, kept until it answers again so that problems do not flicker. */
  found: readonly Diagnostic[];
  parsed: readonly Diagnostic[];
  stale?: boolean;
  timer?: ReturnType<typeof setTimeout>;
  /** The one field that the last coalesced edit set. */
  typed?: string;
}

export const workflowFolder = (slug: string): string => `workflows/${slug}`;

export const isDeclaration = (path: string): boolean => path.endsWith('.artf');

/** Whether a file is the workflow's own, or one that all workflows share. Other declarations have their own page. */
export function goesWith(slug: string, path: string): boolean {
  return isWithin(path, workflowFolder(slug)) || !(isWithin(path, 'workflows') || isDeclaration(path));
}

export const RULES_FILE = 'signalbox.toml';

/** The open workflows of one workspace, each read from its text in `Documents`. */
export class WorkflowDocuments {
  readonly store: StoreApi<ReadonlyMap<string, WorkflowDocument>> = createStore(() => new Map());
  readonly #documents: Documents;
  readonly #askToPin: AskToPin;
  readonly #tracked = new Map<string, Tracked>();

  constructor(documents: Documents, askToPin: AskToPin) {
    this.#documents = documents;
    this.#askToPin = askToPin;
    documents.store.subscribe(() => this.#tracked.forEach((tracked, slug) => this.#follow(slug, tracked)));
  }

  get(slug: string): WorkflowDocument {
    return this.store.getState().get(slug) ?? LOADING;
  }

  async open(slug: string): Promise<void> {
    const tracked = this.#tracked.get(slug) ?? { found: [], parsed: [] };
    this.#tracked.set(slug, tracked);
    await this.#documents.open(workflowFile(slug));
    this.#follow(slug, tracked);
    if (tracked.stale) this.#validateSoon(slug, tracked, 0);
  }

  select(slug: string, selection: Selection): void {
    this.#patch(slug, { selection });
  }

  /** Resolves to whether the edit was made. It is made before this returns, unless the user must be asked. */
  async edit(slug: string, edit: WorkflowEdit, options: EditOptions = {}): Promise<boolean> {
    if (this.get(slug).status === 'loading') await this.open(slug);
    const { workflow, text } = this.#editable(slug);
    const path = workflowFile(slug);
    const tracked = this.#tracked.get(slug) as Tracked;
    const edits = typeof edit === 'function' ? edit(workflow) : edit;
    const key = options.coalesce === undefined ? undefined : `${path} ${options.coalesce}`;

    // Each keystroke edits the text as it was before the first, so passing through "" or "a " costs no style or comment.
    const [only, second] = edits;
    const typed =
      key && only && !second && (only.op === 'remove' ? typeof only.path.at(-1) === 'string' : only.op === 'set')
        ? only.path.join('.')
        : undefined;
    const origin = key && typed && typed === tracked.typed ? this.#documents.history.textBefore(key, path) : undefined;
    const joins = key !== undefined && this.#documents.history.textBefore(key, path) !== undefined;
    let result = editWorkflowText(origin ?? text, edits);
    tracked.typed = origin !== undefined || !joins ? typed : undefined;

    const after = workflow.pinned ? undefined : redraft(result, slug, tracked.drafted).drafted?.workflow;
    const pin = after && contractToPin(workflow, after);
    if (pin) {
      if (!(await this.#askToPin({ from: workflow.contract, to: after.contract, pin }))) return false;
      if (this.get(slug).text !== text)
        throw new SignalboxError('edit-refused', `${path} changed meanwhile. Make the edit again.`);
      result = editWorkflowText(result, pinContract(pin));
      tracked.typed = undefined;
    }
    this.#documents.change(new Map([[path, result]]), key);
    if (options.select) this.select(slug, options.select);
    return true;
  }

  /** Renames a state in the workflow, its cases and their recordings, as one step. Returns what still says the old slug. */
  async renameState(slug: string, from: string, to: string): Promise<Mention[]> {
    if (from === to) return [];
    const documents = this.#documents;
    const paths = await documents.call('documents.list', { folder: 'workflows' });
    const isOwn = (path: string): boolean => isWithin(path, workflowFolder(slug));
    const readable = paths.filter((path) =>
      isOwn(path) ? /\.(ya?ml|m?js|md)$/.test(path) : path.endsWith('.recording.yaml'),
    );
    await Promise.all([...readable, RULES_FILE].map((path) => documents.open(path)));
    const { renameStateInRules } = await import('#core/domain/editing/decision-rules.ts');

    const { workflow, text } = this.#editable(slug);
    const changed = new Map([[workflowFile(slug), editWorkflowText(text, renameState(workflow, from, to))]]);
    const rules = documents.get(RULES_FILE)?.text ?? '';
    const renamedRules = renameStateInRules(rules, slug, from, to);
    if (renamedRules !== rules) changed.set(RULES_FILE, renamedRules);
    const mentions = readable.flatMap((path) => {
      const before = changed.get(path) ?? documents.get(path)?.text ?? '';
      const edits = renameStateInTests(path, before, slug, from, to);
      if (edits.length > 0) changed.set(path, applyEdits(before, edits));
      return isOwn(path) ? mentionsOf(from, path, changed.get(path) ?? before) : [];
    });
    const { states } = this.get(slug).selection;
    documents.change(changed);
    if (states.includes(from)) this.select(slug, { states: states.map((state) => (state === from ? to : state)) });
    return mentions;
  }

  /** Asks the core again, as when a hook or a skill has changed. A workflow that is out of sight waits until it is opened. */
  revalidate(): void {
    for (const [slug, tracked] of this.#tracked) {
      if (this.#documents.inSight(workflowFile(slug))) this.#validateSoon(slug, tracked);
      else tracked.stale = true;
    }
  }

  #editable(slug: string): { workflow: Workflow; text: string } {
    const { workflow, text, broken, status } = this.get(slug);
    if (workflow && !broken && status === 'ready') return { workflow, text };
    const cause = status === 'ready' ? 'is not valid YAML. Fix the text first' : 'cannot be read';
    throw new SignalboxError('edit-refused', `${workflowFile(slug)} ${cause}.`);
  }

  #follow(slug: string, tracked: Tracked): void {
    const file = this.#documents.get(workflowFile(slug));
    if (!file) return;
    const old = this.get(slug);
    const { text, error } = file;
    const status = error && !isDirty(file) ? 'unreadable' : isMissing(file) ? 'missing' : 'ready';
    const dirty = this.#documents.files.some((other) => goesWith(slug, other.path) && isDirty(other));
    if (status !== 'ready') {
      Object.assign(tracked, { drafted: undefined, found: [], parsed: [] });
      if (status !== old.status || error !== old.error)
        this.#patch(slug, { ...LOADING, workflow: undefined, status, error });
    } else if (text !== old.text || status !== old.status) {
      const { drafted, diagnostics } = redraft(text, slug, tracked.drafted);
      // A restored draft may be broken from the start, and then the saved file is the last good graph.
      tracked.drafted =
        drafted ?? tracked.drafted ?? (file.base.text ? redraft(file.base.text, slug).drafted : undefined);
      if (diagnostics) tracked.parsed = diagnostics;
      const workflow = tracked.drafted?.workflow;
      this.#patch(slug, {
        status,
        error,
        text,
        dirty,
        workflow,
        broken: !drafted,
        diagnostics: diagnostics
          ? stable(old.diagnostics, [...diagnostics, ...(drafted ? tracked.found : [])])
          : old.diagnostics,
        selection: workflow && old.selection.origin !== 'text' ? surviving(old.selection, workflow) : old.selection,
      });
      this.#validateSoon(slug, tracked, old.status === 'ready' ? VALIDATE_DELAY_MS : 0);
    } else if (dirty !== old.dirty) this.#patch(slug, { dirty });
  }

  #validateSoon(slug: string, tracked: Tracked, delayMs: number = VALIDATE_DELAY_MS): void {
    clearTimeout(tracked.timer);
    tracked.stale = false;
    // When the core cannot be reached, the diagnostics of the parse stand.
    tracked.timer = setTimeout(() => this.#validate(slug, tracked).catch(() => undefined), delayMs);
  }

  async #validate(slug: string, tracked: Tracked): Promise<void> {
    const { text, status } = this.get(slug);
    if (status !== 'ready') return;
    const { diagnostics } = await this.#documents.call('workflows.validate', { workflow: slug, text });
    if (this.get(slug).text !== text) return;
    const parsed = new Set(tracked.parsed.map(formatDiagnostic));
    tracked.found = diagnostics.filter((diagnostic) => !parsed.has(formatDiagnostic(diagnostic)));
    this.#patch(slug, { diagnostics: stable(this.get(slug).diagnostics, diagnostics) });
  }

  #patch(slug: string, change: Partial<WorkflowDocument>): void {
    this.store.setState((all) => new Map(all).set(slug, { ...this.get(slug), ...change }), true);
  }
}

/** The old list when the new one says the same, so that views have nothing to redo. */
function stable(old: readonly Diagnostic[], fresh: readonly Diagnostic[]): readonly Diagnostic[] {
  return JSON.stringify(old) === JSON.stringify(fresh) ? old : fresh;
}

/** A selection without what is no longer in the workflow. */
function surviving(selection: Selection, { states }: Workflow): Selection {
  const { edge } = selection;
  if (edge) {
    const source = states.get(edge.from);
    const exists =
      edge.index === 'on_error' ? source?.onError : source?.transitions.some(({ index }) => index === edge.index);
    return exists ? selection : NOTHING;
  }
  const kept = selection.states.filter((slug) => states.has(slug));
  return kept.length === selection.states.length ? selection : { states: kept };
}
