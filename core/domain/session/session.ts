import type { Json, JsonObject } from '../basics/json.ts';
import type { Waypoint } from './approvals.ts';
import type {
  Draws,
  EndStatus,
  EventOf,
  FileVersion,
  MoveKind,
  NoteKind,
  Origin,
  PromptRecord,
  Rehearsal,
  ReplySource,
  Situation,
} from './events.ts';
import type { Milestone } from './milestones.ts';
import type { Message, ToolCall, ToolMessage } from './model.ts';
import type { Disposition } from './outcome.ts';
import type { Answer, CallSubject, Park, ServerAsk } from './parks.ts';
import type { Tally } from './tally.ts';
import type { HistoryItem } from './transcript.ts';
import { NO_USAGE, type UsageTotal } from './usage.ts';

export const STATUSES = [
  'running',
  'paused',
  'awaiting_decision',
  'awaiting_input',
  'completed',
  'rejected',
  'failed',
] as const;
export type Status = (typeof STATUSES)[number];

export interface Variable {
  value: Json;
  locked: boolean;
  by: 'host' | 'agent' | 'person';
}

export interface TrailStep {
  to: string;
  kind: MoveKind | 'trigger' | 'sub-workflow';
  reason?: string;
  ts: number;
  workflow?: string;
  status?: 'ok' | 'error';
}

/** One stay in a state. */
export interface Visit {
  /** The entry that began it. */
  seq: number;
  gatePassed: boolean;
  modelCalls: number;
  /** The same, since the session last woke. */
  modelCallsSinceInput: number;
  evidence: readonly string[];
  /** The turn completed in it. */
  completed?: boolean;
  /** The move that began it carried a message for the person. */
  announced?: boolean;
  /** What the variables held before the session's own first write to each in this visit. */
  overwritten?: Map<string, Variable | undefined>;
}

/** The calls of the agent's last reply, until each has its result. */
export interface Batch {
  seq: number;
  calls: readonly ToolCall[];
  results: (ToolMessage | undefined)[];
  /** An advance or reset of this reply was accepted. */
  moved: boolean;
  /** What was said meanwhile. It joins the transcript after the results, as providers require. */
  held: Message[];
}

/** What the agent has been told of its situation, since it came to this state or its history was summarised. */
export interface Briefing {
  /** As the state's prompt has it. */
  opening: Situation;
  latest: Situation;
  latestAt: number;
  /** The notes that told of the changes. They are in the context alone, from the index `from` on. */
  notes: Set<Message>;
  from: number;
}

/** What the journal holds about one keyed step, so that running it again repeats nothing. */
export interface StepRecord {
  started?: EventOf<'call.started'>;
  finished?: EventOf<'call.finished'>;
  /** The entry that holds `finished`. */
  finishedSeq?: number;
  /** An earlier attempt at it was forgotten, to be made afresh. */
  isRetried?: boolean;
  draws?: Draws;
  hook?: EventOf<'hook.finished'>;
  reply?: EventOf<'model.replied'>;
  child?: string;
  /** When a person asked for that child's failed step to be tried again. */
  retriedAt?: number;
  /** What people answered when the step stopped, by the kind of stop. */
  answers?: Partial<Record<Park['kind'], Answer>>;
  /** What a server last asked about the call, and what it was told. */
  question?: { ask: ServerAsk; answer: Answer };
}

export interface Child {
  id: string;
  key: string;
  workflow: string;
  args: JsonObject;
  toolCallId?: string;
  mocked?: boolean;
  startedAt: number;
  status: 'running' | 'parked' | 'finished';
  usage: UsageTotal;
}

export interface Decision {
  park: Extract<Park, { kind: 'decision' }>;
  answer: Answer;
}

/** An outside effect that its caller has no result of, and so may ask for again. Until `happened`, it is in doubt. */
export interface EarlierCall {
  key: string;
  call: CallSubject;
  /** The turn in which that became known. */
  happened?: 'this-turn' | 'earlier-turn';
}

/** Everything known about a session: a fold over its journal, and nothing else. */
export class Session {
  readonly id: string;
  seq = 0;
  createdAt = 0;
  updatedAt = 0;
  workflow = '';
  /** What it was started with, in one line. */
  about?: string;
  origin: Origin = 'cli';
  replies: ReplySource = { kind: 'provider' };
  rehearsal?: Rehearsal;
  parent?: string;
  /** `unconfirmed` holds the decisions that the fork copied and no one has made again. */
  fork?: { from: string; seq: number; unconfirmed: Decision[] };
  pinned?: EventOf<'sources.pinned'>;

  status: Status = 'running';
  /** What its latest input was, as far as the journal tells. */
  disposition: Disposition = 'turn';
  ending?: EventOf<'turn.ended'>;
  park?: Park;
  /** The open requests of its other sub-workflows. They stay open while it acts on an answer. */
  otherParks: Park[] = [];
  /** The people who opened its turns, or forked it. */
  readonly starters: Set<string> = new Set();
  /** The files that approvers corrected, which no tool changes before the next decision or turn. */
  lockedFiles: string[] = [];
  /** What people have said since the park opened. It outlasts a park that is withdrawn, to be asked afresh. */
  lateMessages: { text: string; by?: string }[] = [];
  /** When the session last parked or finished. */
  stoppedAt = 0;
  /** Someone is owed a reply-only message about the park: its announcement, or the answer to their question. */
  owesReply: false | 'handoff' | 'answer' = false;

  state = '';
  entryState?: string;
  /** The trigger that opened the turn, whose `returns` are owed, and the state that it opened in. */
  turn: { trigger: string; state: string } = { trigger: '', state: '' };
  visit: Visit = { seq: 0, gatePassed: false, modelCalls: 0, modelCallsSinceInput: 0, evidence: [] };
  batch?: Batch;
  /** The entry in which the agent replied with no call, which ends the turn. */
  finalReply?: number;
  waitRequest?: EventOf<'wait.requested'>;
  failures: (EventOf<'failure.noted'> & { modelCall: number })[] = [];

  readonly variables: Map<string, Variable> = new Map();
  /** Each session file that there has been. A removed one has no version. */
  readonly files: Map<string, FileVersion | undefined> = new Map();
  /** When each last changed, and every version that it has had. */
  readonly fileHistories: Map<string, { changedAt: number; hashes: Set<string> }> = new Map();
  readonly mountFilesChanged: Set<string> = new Set();
  /** The latest verification Run of each Artifact that the session has verified. */
  readonly verifications: Map<string, string> = new Map();
  readonly firings: Set<string> = new Set();
  readonly milestones: Milestone[] = [];
  readonly trail: TrailStep[] = [];
  /** For the statistics, by state. */
  readonly tallies: Map<string, Tally> = new Map();
  readonly decisions: Decision[] = [];
  /** The decision that was last made or confirmed, until the session has taken a step on it. */
  justDecided?: string;
  /** The way from the state that the session started in to the one that it is in. */
  route: Waypoint[] = [];
  earlierCalls: EarlierCall[] = [];
  readonly children: Map<string, Child> = new Map();
  readonly steps: Map<string, StepRecord> = new Map();

  readonly messages: Message[] = [];
  readonly noteKinds: WeakMap<Message, NoteKind> = new WeakMap();
  /** `messages` as outcomes show them. */
  readonly history: HistoryItem[] = [];
  transcriptChars = 0;
  /** What the agent is sent: `messages`, or a summary and those after it, with old results cleared and the briefing's notes. */
  context: Message[] = [];
  contextChars = 0;
  /** The share of those that the results of calls have. */
  resultChars = 0;
  summarisedUpTo = 0;
  /** The provider's count for the last request, and `contextChars` at the time. */
  lastCounted?: { tokens: number; chars: number };
  briefing?: Briefing;
  prompt?: PromptRecord;
  /** All that the assistant has said. The part from `spokenFrom` on answers the latest input. */
  readonly spoken: string[] = [];
  spokenFrom = 0;
  /** The assistant has said something since the last user message or note. */
  hasSpoken = false;

  /** Budgets. Corrections are counted by `state:phase:index`, parks and entries by state. */
  readonly corrections: Map<string, number> = new Map();
  readonly parks: Map<string, number> = new Map();
  readonly entriesSinceInput: Map<string, number> = new Map();
  stepsSinceInput = 0;
  decisionsAsked = 0;

  /** Replies so far by `purpose:state`, and the recording's results that were used: its cursor. */
  readonly replyCounts: Map<string, number> = new Map();
  readonly recordedResultsUsed: Set<number> = new Set();
  /** This session's own model calls. */
  usage: UsageTotal = NO_USAGE;
  /** The latest of them since the turn opened or resumed has no known cost. */
  lastCallUnpriced = false;
  /** The turn began with a firing, or has gone on from a park or an interruption. */
  wasWoken = false;
  /** The turn is one from a backup. */
  isRestored = false;
  /** The outage that has kept the turn from getting any further. */
  outage?: { reason: string; since: number; retries: number };

  constructor(id: string) {
    this.id = id;
  }
}

export function isFinished(status: Status): status is EndStatus {
  return status === 'completed' || status === 'rejected' || status === 'failed';
}

/** A child's id is `<parent>~<n>`, so the root is the part before the first `~`. */
export function rootOf(id: string): string {
  return id.split('~', 1)[0] ?? id;
}

/** The part of a child's id below its root: `2`, `2~1`. Empty for a root. */
export function dispatchIdOf(id: string): string {
  return id.slice(rootOf(id).length + 1);
}

export function valuesOf(session: Session): JsonObject {
  return Object.fromEntries([...session.variables].map(([name, { value }]) => [name, value]));
}

/** The values without what the session has written in this visit: the input of a code state, however often it runs. */
export function valuesAtEntry({ variables, visit }: Session): JsonObject {
  const earlier = new Map([...variables, ...(visit.overwritten ?? [])]);
  return Object.fromEntries([...earlier].flatMap(([name, variable]) => (variable ? [[name, variable.value]] : [])));
}

export function titleOf(session: Session): string | undefined {
  const title = session.variables.get('title')?.value;
  return typeof title === 'string' ? title : undefined;
}

export function callKey(replySeq: number, index: number): string {
  return `${replySeq}.${index}`;
}
