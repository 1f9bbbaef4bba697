// What `import … from 'signalbox'` gives. It is shipped as it is, so it imports nothing; `index.ts` is checked against it.

/** An integer that a `number` would round is a `bigint`. */
export type Json = string | number | bigint | boolean | null | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export type Status =
  | 'running'
  | 'awaiting_decision'
  | 'awaiting_input'
  | 'paused'
  | 'completed'
  | 'rejected'
  | 'failed';

export interface Choice {
  to: string;
  description: string;
  type?: string;
}

interface Standing {
  sessionId: string;
  status: Status;
  exit?: { success: true } | { success: false; code: string; reason: string };
  rejected?: string;
  /** The agent answered in text, in a state that is not an end. */
  stoppedShort?: boolean;
  usage?: { calls: number; inputTokens?: number; outputTokens?: number; costUsd?: number };
}

export interface Summary extends Standing {
  workflow: string;
  title?: string;
  workflowState: string;
  /** Epoch milliseconds. */
  createdAt: number;
  updatedAt: number;
}

export interface Message {
  role: 'user' | 'assistant' | 'tool' | 'runtime';
  text: string;
}

/** What `signalbox run --json` prints. */
export interface Outcome extends Standing {
  kind: 'completed' | 'parked' | 'failed' | 'rejected';
  state: string;
  reply: string;
  /** What a parked session waits for. `id` names the request. */
  pending?: { id: string; kind: string; state: string; instructions?: string; reason?: string; transitions?: Choice[] };
  variables: Record<string, { value: Json; locked: boolean }>;
  messages: Message[];
  auditTrail: { to: string; kind: string; reason?: string; ts: number }[];
}

export interface InboxItem {
  id: string;
  kind: string;
  title: string;
  /** The workflow that asks, or the eval. */
  source: string;
  /** A sign-off has none. */
  session?: string;
  askedAt: string;
  choices: Choice[];
}

/** One of the events that `signalbox run --verbose` prints. */
export interface SessionEvent {
  /** Pass it as `after` to go on from here. */
  id: string;
  type: string;
  sessionId: string;
  ts: number;
  [detail: string]: unknown;
}

export interface Input {
  message?: string;
  variables?: JsonObject;
  /** By variable, which gets the path of the copy. */
  files?: Record<string, { name: string; content: string | Uint8Array }>;
  /** The same input under the same key is taken once. */
  idempotencyKey?: string;
}

export interface Start extends Input {
  /** Default: `manual`. */
  trigger?: string;
  /** Continue this session, or start it under this id. */
  session?: string;
  /** Use this model in place of those that the workflow names. */
  model?: string;
  /** Take the replies from `tests/<replay>.recording.yaml`, and call no model. */
  replay?: string;
}

export interface Decision {
  /** The state that the chosen transition leads to. */
  to?: string;
  /** Where several lead to one state: the transition's type, or its number from 1. */
  choice?: string | number;
  /** Decide this request only. Default: the one that is pending now. */
  request?: string;
  comment?: string;
  /** The filled-in form, for a server's question. */
  values?: JsonObject;
  /** Corrections to variables that a decision rule makes editable. */
  set?: JsonObject;
  /** Who decides, for the record. */
  by?: string;
}

export interface CallContext {
  sessionId: string;
  /** Aborts when the session is cancelled or runs out of time, or the workspace is closed. */
  signal: AbortSignal;
}

export interface Tool<Args = JsonObject> {
  description: string;
  /** A JSON Schema of the type `object`. `run` gets only arguments that fit it. */
  inputSchema: JsonObject;
  /** Whether a second run is harmless. If not, a person is asked about a call that a crash cut off. */
  repeatable?: boolean;
  /** The agent reads a text as it is, any other value as JSON, and of a throw its message. */
  run(args: Args, context: CallContext): unknown;
}

export interface HookInput {
  /** What the workflow writes after the kind. */
  value: string;
  state: string;
  phase: 'before' | 'after';
  /** The move that is asked for. */
  from?: string;
  to?: string;
  reason?: string;
  variables: JsonObject;
  messages: Message[];
}

export interface Verdict {
  verdict: 'ok' | 'correct' | 'veto';
  reason?: string;
}

export type HookExecutor = (input: HookInput, context: CallContext) => Verdict | Promise<Verdict>;

/** A refusal is thrown as an `Error` with a stable `code`. A session that fails is an `Outcome`. */
export interface Workspace {
  readonly root: string;

  /** Runs a turn, until the session parks or finishes. */
  run(workflow: string, start?: Start): Promise<Outcome>;
  /** As `run`, but gives the session's id as soon as the input is stored. */
  start(workflow: string, start?: Start): Promise<string>;
  /** Waits until the session has parked or finished, whichever process runs it. */
  outcome(session: string): Promise<Outcome>;
  decide(session: string, decision: Decision): Promise<Outcome>;
  /** Asks the agent of a session that waits for a decision. It stays where it is. */
  reply(session: string, message: string): Promise<Outcome>;
  /** Wakes a session that waits for input. */
  deliver(session: string, trigger: string, input?: Input): Promise<Outcome>;
  resume(session: string): Promise<Outcome>;
  cancel(session: string): Promise<Outcome>;

  /** Most recently changed first. */
  sessions(filter?: { workflow?: string; statuses?: Status[]; search?: string; limit?: number }): Promise<Summary[]>;
  inbox(): Promise<InboxItem[]>;
  /** From the session's start, or from `after`, through its parks, until it finishes. */
  events(session: string, options?: { after?: string; signal?: AbortSignal }): AsyncIterable<SessionEvent>;
  readFile(session: string, path: string): Promise<Uint8Array>;
  /** Writes the session's `artifacts/*.json`, and gives the path of each. */
  writeArtifacts(session: string): Promise<Record<'graph' | 'trajectory' | 'trail' | 'variables' | 'metadata', string>>;

  /** A state must still grant it, as any tool. */
  registerTool<Args = JsonObject>(name: string, tool: Tool<Args>): void;
  /** Runs the hooks of a kind that a workflow declares in `extensions.hooks`. It outranks `signalbox.toml`. */
  registerHook(kind: string, executor: HookExecutor, options?: { repeatable?: boolean }): void;

  /** A session that is still running is left to be resumed. */
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

export interface OpenOptions {
  /** In place of `process.env`. The folder's `.env` still applies. */
  env?: Record<string, string | undefined>;
  /** Where settings and verification records live. Default: `SIGNALBOX_HOME`, else the user's. */
  stateDir?: string;
}

/** Opening a folder is trust in it, as typing a command there is. */
export function openWorkspace(folder: string, options?: OpenOptions): Promise<Workspace>;

declare global {
  interface SymbolConstructor {
    readonly asyncDispose: unique symbol;
  }
}
