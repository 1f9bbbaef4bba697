import type { Json, JsonObject } from '../basics/json.ts';
import type { Caller, Cause, Grant } from '../kernel/policy.ts';
import type { Noted } from './milestones.ts';
import type { AssistantMessage, Message, ModelRequest, Usage } from './model.ts';
import type { Answer, CallSubject, Park } from './parks.ts';
import type { UsageTotal } from './usage.ts';

/**
 * One commit of a session's journal: its events happened together or not at all.
 *
 * A step that can be interrupted (a call, a hook, a side model call) has a `key`, which is the same each time the
 * step is attempted. It starts with the `seq` of the entry that called for the step: `12.0` is the first call of the
 * reply in entry 12, and `12.0/after.1` is the second `after` hook that this call ran.
 */
export interface Entry {
  seq: number;
  /** Epoch milliseconds. */
  at: number;
  events: SessionEvent[];
}

/** Where a session's replies come from. */
export type ReplySource =
  /** `model` replaces every model id that the workflow names. */
  | { kind: 'provider'; model?: string }
  /** `hash` is the recording's text in the journal. `paceMs` slows each reply down for someone watching. */
  | { kind: 'recording'; name: string; hash: string; scripted: boolean; paceMs?: number }
  | { kind: 'person' };

export type Origin = 'app' | 'cli' | 'api' | 'batch' | 'schedule' | 'watch' | 'webhook' | 'case' | 'import';

/** What a case changes about the world that its session runs in. */
export interface Rehearsal {
  mocks?: { tool: string; whenInput?: Json; result: Json }[];
  /** The time that the model is shown. */
  clock?: string;
  /** Real folders that stand in for mounts, by mount name. */
  mounts?: Record<string, string>;
}

export type Purpose = 'agent' | 'parked' | 'rubric' | 'grader' | 'summary';
export type NoteKind = 'decision' | 'event' | 'error' | 'after' | 'sub-workflow' | 'code' | 'grader' | 'opening';
export type MoveKind = 'agent' | 'human' | 'reset' | 'on_error' | 'code' | 'grader';
export type EndStatus = 'completed' | 'rejected' | 'failed';

/** The parts of a request that are not messages. The texts and the tool list are stored by hash. */
export interface PromptRecord extends Pick<ModelRequest, 'promptCache'> {
  system: string;
  volatile?: string;
  tools: string;
}

/** What the agent is told that can change while it stays in a state, in words. A part that does not apply is empty. */
export type Situation = Record<'clock' | 'followUp' | 'variables' | 'limits' | 'parked', string>;

/** Why a call was refused, and the place in a workflow that says so. Hooks and the runtime have rule ids too. */
export interface Refusal extends Cause {
  rule: string;
  /** The grant that would let the call through. */
  grant?: Grant;
}

export interface FileVersion {
  hash: string;
  bytes: number;
}

/** With no `hash`, the file was removed. */
export interface SavedFile {
  path: string;
  hash?: string;
  inMount?: boolean;
}

/** A mount file that a call is about to change. `null` is no file. */
export interface PlannedChange {
  path: string;
  before: string | null;
  after: string | null;
}

/** What a script has taken from the clock and from `Math.random`, so that it is given the same when it runs again. */
export interface Draws {
  seed: number[];
  /** Each time that it read, in epoch milliseconds, and how often in a row. */
  clock: [time: number, readings: number][];
}

/** Content by its hash. */
export type Blobs = ReadonlyMap<string, string | Uint8Array>;

/** `blobs` is the content that the event names by hash. It is stored with the event, and is no part of its entry. */
export type SessionEvent = Happening & { blobs?: Blobs };

type Happening =
  | {
      type: 'session.created';
      workflow: string;
      origin: Origin;
      replies: ReplySource;
      rehearsal?: Rehearsal;
      parent?: string;
    }
  | { type: 'session.forked'; from: string; seq: number; replies: ReplySource; by?: string }
  /** A process takes up a session that was interrupted, or whose turn ended in an error, perhaps on another model. */
  | { type: 'session.resumed'; model?: string }
  /** A person has the state that failed after their approval run again, in the same turn. */
  | { type: 'state.retried' }
  /** The evidence of this decision has been changed from outside the session. */
  | { type: 'approval.lapsed'; request: string; paths: string[] }
  /** `clock` has the readings since the last such event of the script `key`. */
  | ({ type: 'script.drew'; key: string } & Draws)
  /** It was brought back from a backup, and its turn may have gone further than the journal shows. */
  | { type: 'session.restored' }
  /** The workflow's files, as a hash of their paths and hashes. The turn runs on these whatever happens on disk. */
  | { type: 'sources.pinned'; sources: string; specHash: string; contract: number }
  | { type: 'turn.opened'; trigger: string; state: string; by?: string }
  /** `code` and `reason` are a failure's; a rejection has only `reason`. `raised` means that the agent chose it, `outage` that a provider was down. */
  | {
      type: 'turn.ended';
      status: EndStatus;
      reason?: string;
      code?: string;
      raised?: boolean;
      outage?: boolean;
      permanent?: boolean;
    }
  | { type: 'event.delivered'; trigger: string }
  /** The input in this entry is the stored firing with this id, which can so never arrive twice. */
  | { type: 'firing.received'; firing: string }
  /** `gatePassed` says that the state's `before` hooks have run. `evidence` is what the advance attached. */
  | { type: 'state.entered'; state: string; via: MoveKind; reason?: string; gatePassed?: boolean; evidence?: string[] }
  | { type: 'gate.passed' }
  | { type: 'variables.set'; values: JsonObject; locked: string[]; by: 'host' | 'agent' | 'person' }
  | { type: 'locks.released'; names: string[] }
  /** With no `content`, the file is removed. */
  | { type: 'file.changed'; path: string; content?: FileVersion }
  /** `by` is who asked this about a pending decision. */
  | { type: 'message.added'; role: 'user' | 'assistant'; text: string; by?: string }
  /** The `message` of an accepted control call: it counts as said, and is in the transcript already. */
  | { type: 'text.spoken'; text: string }
  | { type: 'note.added'; kind: NoteKind; text: string }
  | { type: 'prompt.changed'; prompt: PromptRecord }
  /** With no `note`, it is part of the state's prompt. A later change is a note, so that the prompt can stay as it is. */
  | { type: 'situation.told'; situation: Situation; note?: string }
  /**
   * A side conversation (rubric, grader, summary) is about to ask this. The agent's requests are derived. With
   * `follows`, the messages of that earlier call come first.
   */
  | { type: 'model.asked'; key: string; purpose: Purpose; prompt: PromptRecord; follows?: string; messages: Message[] }
  | {
      type: 'model.replied';
      purpose: Purpose;
      key?: string;
      message: AssistantMessage;
      model: string;
      vendor?: string;
      usage: Usage;
      durationMs: number;
      truncated?: boolean;
    }
  /** A model call of an Agent eval, in a verification that the session asked for. */
  | { type: 'review.charged'; model: string; usage: Usage }
  /** The agent reads each `text` in place of that call's result. */
  | { type: 'results.cleared'; results: { callId: string; text: string }[] }
  /** The agent reads `text` in place of the first `upTo` messages. */
  | { type: 'history.summarised'; upTo: number; text: string }
  /** The intent to cause an outside effect, on disk before the effect. Other calls need none. */
  | {
      type: 'call.started';
      key: string;
      tool: string;
      args: JsonObject;
      caller?: Caller;
      repeatable: boolean;
      readsOnly?: boolean;
      /** The key that every attempt carries, and when the server may first have seen it, in epoch milliseconds. */
      idempotency?: { key: string; sentAt: number };
      changes?: PlannedChange[];
      text?: string;
    }
  | {
      type: 'call.finished';
      key: string;
      caller: Caller;
      tool: string;
      /** What the tool got. Absent when it is exactly what the agent wrote in its reply. */
      args?: JsonObject;
      status: 'ok' | 'error' | 'refused';
      text: string;
      durationMs: number;
      refusal?: Refusal;
      /** It was stopped on its way, and may have taken effect. */
      isUnknown?: boolean;
      /** Who answered for a tool that reaches outside: the tool, a mock, or this result of the recording. */
      outside?: 'real' | 'mock' | number;
      /** What a model is shown besides the text. */
      images?: (FileVersion & { mediaType: string })[];
      /** The files that an outside tool brought. */
      saved?: SavedFile[];
    }
  | {
      type: 'hook.finished';
      key: string;
      state: string;
      phase: 'before' | 'after';
      index: number;
      label: string;
      verdict: 'ok' | 'correct' | 'veto' | 'error';
      reason: string;
      /** For a `correct` within budget: the attempts left after this one. */
      attemptsLeft?: number;
      console?: string[];
      durationMs: number;
      /** The verification Run that a `verify` hook made. */
      runId?: string;
    }
  | {
      type: 'automated.finished';
      kind: 'code' | 'grader';
      script?: string;
      /** It left by an `approve` edge. */
      approved?: boolean;
      error?: string;
      console?: string[];
      durationMs: number;
    }
  | {
      type: 'artifact.verified';
      artifact: string;
      runId: string;
      outcome: 'satisfied' | 'failed' | 'error' | 'sign-off';
    }
  /** What a call, here or in a sub-workflow, is about to do that a guarantee of this session must remember. */
  | { type: 'milestones.noted'; milestones: Noted[] }
  /** A failure that routes when the agent finishes. One from a `child` is undone by a later success. */
  | { type: 'failure.noted'; reason: string; child?: { workflow: string; args: JsonObject } }
  | { type: 'child.recovered'; workflow: string; args: JsonObject }
  | { type: 'wait.requested'; reason: string; resumeAt?: string }
  /** `handoff` says that the person is owed a message about it. */
  | { type: 'park.opened'; park: Park; handoff?: boolean; others?: Park[] }
  /** The same request, with an approval, a correction or a hand-over more. */
  | { type: 'park.updated'; park: Park }
  | { type: 'park.answered'; request: string; answer: Answer }
  /** The session will ask afresh, under a new request id. */
  | { type: 'park.withdrawn' }
  /** A mocked child has no session. */
  | { type: 'child.started'; key: string; child: string; workflow: string; args: JsonObject; mocked?: boolean }
  /** The agent's call is answered for now; the child's result will arrive as a note. */
  | { type: 'child.parked'; child: string; usage: UsageTotal }
  /** What a child that has no result yet has used, when its caller stops. */
  | { type: 'child.counted'; child: string; usage: UsageTotal }
  /** `unknown` are the calls of its tree that were stopped on their way. */
  | {
      type: 'child.finished';
      child: string;
      status: 'ok' | 'error';
      reason?: string;
      usage: UsageTotal;
      unknown?: CallSubject[];
    };

export type EventOf<Type extends SessionEvent['type']> = Extract<SessionEvent, { type: Type }>;
