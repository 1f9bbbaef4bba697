import type { DecisionRule } from '../access/decision-rule.ts';
import { may, nameKey, type Principal } from '../access/principal.ts';
import { durationMs } from '../basics/duration.ts';
import { listOf } from '../workflow/diagnostics.ts';

/** An open request, as far as it bears on who may answer it. */
export interface Standing {
  /** Names and groups. */
  approvers: readonly string[];
  /** With no `approvers`, it is for those who run sessions, and not for everyone who has an inbox. */
  isForOperators?: boolean;
  rule: DecisionRule;
  /** Who set the session to work. */
  starters: readonly string[];
  waitedMs: number;
}

export type DeciderVerdict =
  /** An override settles the request alone, and the record says so. */
  | { kind: 'allow'; isOverride: boolean }
  | { kind: 'deny'; rule: 'decision.not-approver' | 'decision.starter' | 'decision.not-person'; message: string };

/** Whether a list of names and groups takes someone in. */
export function isAmong(
  listed: readonly string[],
  { name, groups = [] }: { name: string; groups?: readonly string[] },
): boolean {
  const own = [name, ...groups].map(nameKey);
  return listed.some((entry) => own.includes(nameKey(entry)));
}

/** Those whom an escalation has added by now. */
export function escalatedTo({ rule: { escalate }, waitedMs }: Standing): readonly string[] {
  return escalate && waitedMs >= durationMs(escalate.after) ? escalate.to : [];
}

/** May this decider answer the request at all? */
export function judgeDecider(
  standing: Standing,
  decider: Pick<Principal, 'kind' | 'name' | 'role' | 'groups'>,
): DeciderVerdict {
  const { approvers, starters, rule } = standing;
  const needsSeveral = (rule.approvals ?? 1) > 1;
  // Nothing vouches for the name that the owner gives, so it satisfies no rule.
  if (decider.kind === 'owner')
    return { kind: 'allow', isOverride: approvers.length > 0 || needsSeveral || rule.not_starter === true };

  const listed = [...approvers, ...escalatedTo(standing)];
  const isListed = isAmong(listed, decider);
  if (approvers.length > 0 && !isListed)
    return { kind: 'deny', rule: 'decision.not-approver', message: `This is for ${listOf(listed, 'or')} to decide.` };
  if (standing.isForOperators && !isListed && !may(decider, 'operate'))
    return { kind: 'deny', rule: 'decision.not-approver', message: 'This is for an operator to answer.' };
  if (rule.not_starter && isAmong(starters, { name: decider.name }))
    return { kind: 'deny', rule: 'decision.starter', message: 'Whoever started a session may not decide this in it.' };
  if (decider.kind === 'program' && !isListed && (needsSeveral || rule.not_starter))
    return { kind: 'deny', rule: 'decision.not-person', message: 'This needs a person, and the token is nobody’s.' };
  return { kind: 'allow', isOverride: false };
}

export function turnsBack({ type }: { type?: string }): boolean {
  return type === 'reject' || type === 'refine';
}

/** How many distinct people must make a choice before it is taken. Turning the work back takes one. */
export function approvalsNeeded({ approvals = 1 }: DecisionRule, choice: { type?: string }): number {
  return turnsBack(choice) ? 1 : approvals;
}

/** The position of the choice that an expiry takes, or -1. It is never an approval. */
export function expiryChoice({ expire }: DecisionRule, choices: readonly { to: string; type?: string }[]): number {
  return choices.findIndex(({ to, type }) => to === expire?.to && type !== 'approve');
}
