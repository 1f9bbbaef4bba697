import type { DecisionRule } from '../access/decision-rule.ts';
import { canonicalJson, type JsonObject } from '../basics/json.ts';
import type { AssistantMessage } from './model.ts';
import type { Progress, Signature } from './progress.ts';

/** One way to answer. For a decision it is a transition, and `to` is a state. */
export interface Choice {
  to: string;
  description: string;
  type?: string;
}

/** A file as it was at one moment. One that was missing or unreadable has no hash. Past `MAX_FILE_BYTES`, no content is kept. */
export interface Evidence {
  path: string;
  hash?: string;
  bytes?: number;
}

export interface CallSubject {
  tool: string;
  args: JsonObject;
}

export interface Question {
  /** What the person is asked. */
  instructions?: string;
  /** Where `instructions` has variables filled in: the author's Markdown, and the values, which are plain text. */
  template?: { text: string; values: Record<string, string> };
  transitions: Choice[];
}

export interface DecisionQuestion extends Question {
  approvers?: string[];
  /** What the state's rule demanded when this was asked. It binds if the rule is gone, as after a rename. */
  rule?: Pick<DecisionRule, 'approvers' | 'approvals' | 'not_starter'>;
  evidence: Evidence[];
  /** The verification Runs that the session made on its way here. */
  verificationRuns?: string[];
}

/** A connection or an MCP server, as something to sign in to. */
export interface AccountName {
  of: 'connection' | 'server';
  name: string;
}

/** What an MCP server asks of a person in the middle of a call: to fill in a form, or to visit a page. */
export interface ServerAsk {
  server: string;
  message: string;
  schema?: JsonObject;
  url?: string;
  /** What the MCP client needs in order to go on with the call. */
  ticket: JsonObject;
}

/** Why a decision no longer covers an outside effect: its turn is over, or what it was made on has changed since. */
export type Lapse = 'turn' | 'variables' | 'evidence';

/** Why a session stops. One with a `key` stops in the middle of that step, which runs again with the answer. */
export type Wait =
  /** `seq` counts the session's decisions from 1. */
  | ({ kind: 'decision'; seq: number } & DecisionQuestion)
  | { kind: 'input'; reason: string; resumeAt?: string }
  /** A call may or may not have taken effect. With `earlier`, it is that one of the session's `earlierCalls`. */
  | ({ kind: 'unknown-outcome'; key: string; call: CallSubject; earlier?: string } & Question)
  /** A call may repeat the `earlier` ones or, in a fork, one of the session that it came from. */
  | ({ kind: 'repeat-effect'; key: string; call: CallSubject; earlier?: CallSubject[] } & Question)
  /**
   * A call rests on a decision that has lapsed, or else that a fork only copied. `decision` is its request id, and
   * `replaced` has the present value of each variable that an event has replaced since.
   */
  | ({
      kind: 'reapproval';
      key: string;
      call: CallSubject;
      decision: string;
      lapse?: Lapse;
      replaced?: JsonObject;
    } & DecisionQuestion)
  /** A step needs a sign-in that is missing, or has expired. */
  | ({ kind: 'sign-in'; key: string; account: AccountName } & Question)
  | ({ kind: 'server-question'; key: string; ask: ServerAsk } & Question)
  /** A `verify` hook waits for people to sign off these verification requests. */
  | { kind: 'sign-off'; reason: string; runId: string; requests: string[] }
  | {
      kind: 'breakpoint';
      key: string;
      at: 'state' | 'model' | 'call' | 'refusal';
      call?: CallSubject;
      refusal?: string;
    }
  /** A person plays the agent, and it is their move. */
  | { kind: 'person'; key: string };

/** The child that a park really belongs to, as its caller sees it. */
export interface Delegation {
  workflow: string;
  sessionId: string;
  identity: string;
  dispatchId: string;
  toolCallId?: string;
  /** The calling state. */
  state: string;
}

export type Park = Wait & {
  /** The request id: unique in the workspace, and never reused for the session's next request. */
  id: string;
  /** The session that asks, which is a descendant when `delegation` is set. */
  session: string;
  workflow: string;
  state: string;
  title?: string;
  createdAt: string;
  delegation?: Delegation;
  /** Who has set its root session to work. */
  starters?: string[];
  progress?: Progress;
};

/** Its `approvals` are those that came before the one that settled it. */
export interface Answer extends Progress {
  /** Where the choice leads. For a delivery, the trigger id. */
  to: string;
  /** Its number among the park's transitions, from 1. Read it with `chosenBy`, as not every record has it. */
  choice?: number;
  by?: string;
  /** `system` is an expiry. */
  signedInBy?: Signature['signedInBy'];
  /** The folder's owner settled it past its rules. */
  override?: boolean;
  /** The decider is not among the state's `approvers`. */
  unlisted?: boolean;
  comment?: string;
  /** The evidence as it was when the decision was made. */
  evidence?: Evidence[];
  /** What was filled in for a server's question. */
  values?: JsonObject;
  /** At a breakpoint: the call to make in place of the pending one. */
  call?: CallSubject;
  /** From a person who plays the agent. */
  reply?: AssistantMessage;
}

export type ParkedStatus = 'awaiting_decision' | 'awaiting_input' | 'paused';

export const STATUS_OF_PARK: Record<Wait['kind'], ParkedStatus> = {
  decision: 'awaiting_decision',
  'unknown-outcome': 'awaiting_decision',
  'repeat-effect': 'awaiting_decision',
  reapproval: 'awaiting_decision',
  'sign-in': 'awaiting_decision',
  'server-question': 'awaiting_decision',
  input: 'awaiting_input',
  'sign-off': 'awaiting_input',
  breakpoint: 'paused',
  person: 'paused',
};

/** Whether the park falls between steps, as those of the workflow language do, and not inside one. */
export function isBetweenSteps(park: Wait): boolean {
  return park.kind === 'decision' || park.kind === 'input';
}

export function isSameCall(one: CallSubject, other: CallSubject): boolean {
  return one.tool === other.tool && canonicalJson(one.args) === canonicalJson(other.args);
}

export function titleOf(park: Park): string {
  switch (park.kind) {
    case 'unknown-outcome':
      return `Did ${actionOf(park.call)} happen?`;
    case 'repeat-effect':
      return park.earlier
        ? `Do ${actionOf(park.call)}, which may be a repeat?`
        : `Let a fork do ${actionOf(park.call)}?`;
    case 'reapproval':
      return `Decide again before ${park.lapse ? 'the session' : 'a fork'} does ${actionOf(park.call)}`;
    case 'sign-in':
      return `Sign in to ${park.account.name}`;
    case 'server-question':
      return `${park.ask.server} has a question`;
    default:
      return park.title ?? park.state;
  }
}

/** `mail__send_message` is "“send message” in mail". */
function actionOf({ tool }: CallSubject): string {
  const [, server, name = tool] = /^(.+?)__(.+)$/.exec(tool) ?? [];
  return `“${name.replaceAll('_', ' ')}”${server ? ` in ${server}` : ''}`;
}
