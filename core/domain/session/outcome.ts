import type { Json } from '../basics/json.ts';
import { isRetryable } from './approvals.ts';
import type { Origin, ReplySource } from './events.ts';
import type { Delegation, Park } from './parks.ts';
import { isFinished, type Session, type Status, titleOf, type TrailStep } from './session.ts';
import { type Stop, stopOf } from './stop.ts';
import { type HistoryItem, itemsOfBatch } from './transcript.ts';
import { addUsage, type UsageTotal } from './usage.ts';

export type Exit = { success: true } | { success: false; code: string; reason: string };
export type Variables = Record<string, { value: Json; locked: boolean }>;

/** What lists show of a session. It is stored beside the journal, so it stays small. */
export interface Summary {
  sessionId: string;
  workflow: string;
  title?: string;
  /** What it was started with, in one line. It names a session that has no title. */
  about?: string;
  status: Status;
  classification: 'open' | 'finished';
  workflowState: string;
  specHash?: string;
  variableNames: string[];
  createdAt: number;
  updatedAt: number;
  origin: Origin;
  replies: ReplySource['kind'];
  /** While parked: where, on what, and why. */
  state?: string;
  awaiting?: Park['kind'];
  waitReason?: string;
  resumeAt?: string;
  usage?: UsageTotal;
  exit?: Exit;
  rejected?: string;
  /** The turn completed in a state that has somewhere to go: the agent answered in text and never moved on. */
  stoppedShort?: boolean;
  stop?: Stop;
  /** A step failed after an approval, and `resume` tries it again. */
  retryable?: boolean;
  parentSessionId?: string;
  forkedFrom?: string;
}

export type Disposition = 'turn' | 'decide' | 'reply' | 'deliver' | 'resume';

type Pending<P> = P extends Park ? Omit<P, 'evidence'> & { evidence?: string[]; parkedAt: string } : never;

/** How a send, decision, reply or delivery left the session. */
export interface Outcome {
  sessionId: string;
  kind: 'completed' | 'parked' | 'failed' | 'rejected';
  disposition: Disposition;
  status: Status;
  state: string;
  reply: string;
  parkedChannel?: 'decision' | 'input';
  /** The park, with its evidence as paths. */
  pending?: Pending<Park>;
  delegation?: Delegation;
  rejected?: string;
  exit?: Exit;
  stoppedShort?: boolean;
  retryable?: boolean;
  messages: HistoryItem[];
  auditTrail: TrailStep[];
  variables: Variables;
  usage?: UsageTotal;
}

/** The reason that a `turn.ended` gives when the agent stopped short. */
export const STOPPED_SHORT = 'stopped-short';

/** Whether a turn ended on an error that a person can put right, and can then go on from where it was. */
export function isResumable(ending?: { code?: string; raised?: boolean }): boolean {
  return !ending?.raised && (ending?.code === 'turn-error' || ending?.code === 'spending-cap');
}

/** The session's model calls, its graders' and its children's. */
export function totalUsage(session: Session): UsageTotal {
  let total = session.usage;
  for (const child of session.children.values()) total = addUsage(total, child.usage);
  return total;
}

export function variablesOf(session: Session): Variables {
  return Object.fromEntries([...session.variables].map(([name, { value, locked }]) => [name, { value, locked }]));
}

export function replyOf({ spoken, spokenFrom, pinned }: Session): string {
  return pinned?.contract === 3 ? spoken.slice(spokenFrom).join('\n\n') : (spoken.at(-1) ?? '');
}

function endingOf(session: Session): Pick<Summary, 'exit' | 'rejected' | 'stoppedShort' | 'retryable'> {
  const { ending } = session;
  if (!ending) return {};
  const { status, code = '', reason = '' } = ending;
  const retry = isRetryable(session) && { retryable: true };
  if (status === 'rejected') return { rejected: reason, ...retry };
  if (status === 'failed') return { exit: { success: false, code, reason }, ...retry };
  return { exit: { success: true }, ...(code === STOPPED_SHORT && { stoppedShort: true }) };
}

export function summaryOf(session: Session): Summary {
  const { park, status } = session;
  const usage = totalUsage(session);
  return {
    sessionId: session.id,
    workflow: session.workflow,
    title: titleOf(session),
    about: session.about,
    status,
    classification: isFinished(status) ? 'finished' : 'open',
    workflowState: session.state,
    specHash: session.pinned?.specHash,
    variableNames: [...session.variables.keys()],
    createdAt: session.createdAt,
    updatedAt: session.updatedAt,
    origin: session.origin,
    replies: session.replies.kind,
    state: park?.state,
    awaiting: park?.kind,
    waitReason: park && ('reason' in park ? park.reason : park.title),
    resumeAt: park?.kind === 'input' ? park.resumeAt : undefined,
    usage: usage.calls > 0 ? usage : undefined,
    ...endingOf(session),
    stop: isResumable(session.ending) || status === 'running' ? stopOf(session) : undefined,
    parentSessionId: session.parent,
    forkedFrom: session.fork?.from,
  };
}

export function outcomeOf(session: Session, disposition: Disposition): Outcome {
  const { park, status, history, trail } = session;
  const [said, moved, open] = [history.length, trail.length, itemsOfBatch(session)];
  const usage = totalUsage(session);
  return {
    sessionId: session.id,
    kind: isFinished(status) ? status : 'parked',
    disposition,
    status,
    state: session.state,
    reply: replyOf(session),
    ...(park && {
      parkedChannel: status === 'awaiting_decision' ? 'decision' : 'input',
      pending: {
        ...park,
        parkedAt: park.createdAt,
        evidence: 'evidence' in park ? park.evidence.map(({ path }) => path) : undefined,
      },
      delegation: park.delegation,
    }),
    ...endingOf(session),
    // These two only grow, so they can be cut to what they are now if someone asks. Most callers do not.
    get messages() {
      return history.slice(0, said).concat(open);
    },
    get auditTrail() {
      return trail.slice(0, moved);
    },
    variables: variablesOf(session),
    usage: usage.calls > 0 ? usage : undefined,
  };
}
