import type { HookDocument, SignatureEntryDocument, StateDocument, VALUE_TYPES, WorkflowDocument } from './schema.ts';

// Every `field` is the dotted path of that thing in `workflow.yaml`.

export type Contract = 1 | 2 | 3;

/** A `workflow.yaml` with its shorthands written out and its defaults applied. Never mutated. */
export interface Workflow {
  slug: string;
  contract: Contract;
  /** Whether `runtime.version` states the contract. */
  pinned: boolean;
  title?: string;
  instructions?: string;
  disabled: boolean;
  settings: Settings;
  tests: TestSettings;
  /** `allow_always` and `forbid_always`. */
  tools: Lists<ToolEntry>;
  skills: Lists<NameEntry>;
  mounts: Lists<MountEntry>;
  /** `extensions.hooks`. */
  hookKinds: readonly string[];
  /** In the order written. */
  states: ReadonlyMap<string, State>;
  triggers: ReadonlyMap<string, Trigger>;
  /** The file as parsed. In a draft, the parts of the wrong shape are missing, and leave holes in lists. */
  document: WorkflowDocument;
}

export interface Settings {
  model?: string;
  timeoutMs: number;
  memoryLimitBytes: number;
  /** `null` is no limit. */
  maxPtcCalls: number | null;
  maxResultChars: number;
  /** What is left unset falls to the environment. */
  promptCache: { enabled?: boolean; ttl?: '5m' | '1h' };
}

export const DEFAULT_LIMITS = {
  timeoutMs: 15_000,
  memoryLimitBytes: 64 * 2 ** 20,
  maxPtcCalls: 256,
  maxResultChars: 4000,
};

export interface TestSettings {
  caseTimeoutMs: number;
  judge?: { model?: string; modelOptions?: { temperature?: number; maxTokens?: number } };
}

export interface Lists<Entry> {
  allow: readonly Entry[];
  forbid: readonly Entry[];
  /** Whether the grant list is written at all, be it empty. */
  allowDeclared: boolean;
}

export interface ToolEntry {
  tool: string;
  /** Each argument named must match one of its globs. */
  args: readonly { name: string; globs: readonly string[] }[];
  paths?: readonly string[];
  connection?: string;
  field: string;
}

export interface NameEntry {
  name: string;
  field: string;
}

export interface MountEntry extends NameEntry {
  access?: 'read' | 'read_write';
}

export interface Transition {
  to: string;
  /** Empty only where contract 3 allows it, or in a draft. */
  description: string;
  type?: 'approve' | 'reject' | 'refine' | 'none';
  index: number;
  field: string;
}

export type HookPhase = 'before' | 'after';

export type Hook = { phase: HookPhase; index: number; maxIterations: number; field: string } &
  /** `script` is relative to the workflow's folder. */
  (
    | { kind: 'script'; script: string }
    | { kind: 'rubric'; instructions: string; model?: string }
    | { kind: 'custom'; name: string; value: string }
  );

interface StateBase {
  slug: string;
  title?: string;
  summary?: string;
  instructions?: string;
  /** The ids of the triggers that enter here. */
  triggers: readonly string[];
  transitions: readonly Transition[];
  requires: readonly string[];
  locks: readonly string[];
  before: readonly Hook[];
  after: readonly Hook[];
  tools: Lists<ToolEntry>;
  skills: Lists<NameEntry>;
  mounts: Lists<MountEntry>;
  /** As written: the runtime applies the defaults. */
  budget: { maxTurns?: number; timeoutMs?: number; maxParks?: number };
  model?: string;
  onError?: string;
  /** From `metadata.x` and `metadata.y`. */
  position?: { x: number; y: number };
  field: string;
}

export type State = StateBase &
  (
    | { kind: 'agent' }
    | { kind: 'human'; evidence: readonly string[]; approvers: readonly string[] }
    /** `script` is relative to the workflow's folder. */
    | { kind: 'code'; script: string }
    | { kind: 'grader' }
  );

export type StateKind = State['kind'];
export type ValueType = (typeof VALUE_TYPES)[number];

/** One variable of a `requires` or `returns`. Plain JSON. */
export type SignatureEntry = SignatureEntryDocument & { field: string };

export interface Trigger {
  id: string;
  /** The slug of the state that it enters. */
  entry: string;
  description?: string;
  session?: string;
  message?: string | false;
  connection?: string;
  requires: readonly SignatureEntry[];
  returns: readonly SignatureEntry[];
  field: string;
}

export const SLUG = /^[a-z0-9]+(-[a-z0-9]+)*$/;

/** The hook kinds that Signalbox runs itself, beside `script` and `rubric`. */
export const REGISTERED_HOOK_KINDS: readonly string[] = ['verify'];

/** Why no executor can be bound to this hook kind, if none can. */
export function hookKindIssue(kind: string): string | undefined {
  const isBuiltIn = ['script', 'rubric', ...REGISTERED_HOOK_KINDS].includes(kind);
  return isBuiltIn ? `Signalbox runs hooks of the kind "${kind}" itself. Choose another name.` : undefined;
}

export function isTerminal(state: State): boolean {
  return state.transitions.length === 0;
}

/** Where a state leads, by its transitions and by `on_error`. */
export function targetsOf({ transitions, onError }: State): string[] {
  return [...transitions.map(({ to }) => to), ...(onError === undefined ? [] : [onError])];
}

/** Whether a code or grader state that advances to `to` has passed what it checks. */
export function isApproved({ transitions }: State, to: string): boolean {
  return transitions.every((edge) => edge.to !== to || edge.type === 'approve');
}

/** Whether any state is a model's. Without one, nobody can answer a question about a parked session. */
export function hasModelState({ states }: Workflow): boolean {
  return states.values().some(({ kind }) => kind === 'agent' || kind === 'grader');
}

/** The hook and code-state scripts that a workflow names, with their paths in its folder. */
export function scriptsOf({ states }: Workflow): { path: string; field: string }[] {
  return [...states.values()].flatMap((state) =>
    [state, ...state.before, ...state.after].flatMap((user) =>
      'script' in user && user.script !== '' ? { path: user.script, field: `${user.field}.script` } : [],
    ),
  );
}

/** The workspace-relative path of a file in a workflow's folder. */
export function workflowFile(slug: string, file: string = 'workflow.yaml'): string {
  return `workflows/${slug}/${file}`;
}

/** A state as its author wrote it. */
export function documentOf({ document }: Workflow, { slug }: State): StateDocument {
  return (Object.hasOwn(document.states, slug) && document.states[slug]) || {};
}

/** A hook as its author wrote it. */
export function hookDocumentOf(workflow: Workflow, state: State, { phase, index }: Hook): HookDocument {
  const hooks = documentOf(workflow, state)[phase] as HookDocument | HookDocument[];
  return Array.isArray(hooks) ? hooks[index]! : hooks;
}

/** What the agent and the timeline call a hook. A rubric's criteria stay its own. */
export function labelOf(hook: Hook): string {
  if (hook.kind === 'rubric') return `rubric#${hook.index}`;
  return hook.kind === 'script' ? hook.script : `${hook.name}: ${hook.value}`;
}
