import type { DecisionRule } from '../access/decision-rule.ts';
import { durationMs } from '../basics/duration.ts';
import { listOf } from '../workflow/diagnostics.ts';

/** Who wants to decide. The host has established all of it, except the name of the folder's owner. */
export interface Decider {
  /** A `program` holds a token that belongs to no person. */
  kind: 'owner' | 'person' | 'program';
  name: string;
  groups?: readonly string[];
}

/** An open request, as far as it bears on who may answer it. */
export interface Standing {
  /** Names and groups. With none, anyone who may use the inbox. */
  approvers: readonly string[];
  rule: DecisionRule;
  /** Who set the session to work. */
  starters: readonly string[];
  waitedMs: number;
}

export type DeciderVerdict =
  /** An override settles the request alone, and the record says so. */
  | { kind: 'allow'; isOverride: boolean }
  | { kind: 'deny'; rule: 'decision.not-approver' | 'decision.starter' | 'decision.not-person'; message: string };

export function isSameName(one: string, other: string): boolean {
  return one.normalize().toLowerCase() === other.normalize().toLowerCase();
}

/** Whether a list of names and groups takes someone in. A program's label is no name: it is listed as `token:<label>`. */
export function isAmong(listed: readonly string[], { kind, name, groups = [] }: Decider): boolean {
  const own = kind === 'program' ? [`token:${name}`] : [name, ...groups];
  return listed.some((entry) => own.some((each) => isSameName(entry, each)));
}

/** Those whom an escalation has added by now. */
export function escalatedTo({ rule: { escalate }, waitedMs }: Standing): readonly string[] {
  return escalate && waitedMs >= durationMs(escalate.after) ? escalate.to : [];
}

/** May this decider answer the request at all? */
export function judgeDecider(standing: Standing, decider: Decider): DeciderVerdict {
  const { approvers, starters, rule } = standing;
  const needsSeveral = (rule.approvals ?? 1) > 1;
  // Nothing vouches for the name that the owner gives, so it satisfies no rule.
  if (decider.kind === 'owner')
    return { kind: 'allow', isOverride: approvers.length > 0 || needsSeveral || rule.not_starter === true };

  const listed = [...approvers, ...escalatedTo(standing)];
  const isListed = isAmong(listed, decider);
  if (approvers.length > 0 && !isListed)
    return { kind: 'deny', rule: 'decision.not-approver', message: `This is for ${listOf(listed, 'or')} to decide.` };
  if (rule.not_starter && isAmong(starters, { ...decider, groups: [] }))
    return { kind: 'deny', rule: 'decision.starter', message: 'Whoever started a session may not decide this in it.' };
  if (decider.kind === 'program' && !isListed && (needsSeveral || rule.not_starter))
    return { kind: 'deny', rule: 'decision.not-person', message: 'This needs a person, and the token is nobody’s.' };
  return { kind: 'allow', isOverride: false };
}

/** How many distinct people must make a choice before it is taken. Turning the work back takes one. */
export function approvalsNeeded({ approvals = 1 }: DecisionRule, choice: { type?: string }): number {
  return choice.type === 'reject' || choice.type === 'refine' ? 1 : approvals;
}

/** The position of the choice that an expiry takes, or -1. It is never an approval. */
export function expiryChoice({ expire }: DecisionRule, choices: readonly { to: string; type?: string }[]): number {
  return choices.findIndex(({ to, type }) => to === expire?.to && type !== 'approve');
}
