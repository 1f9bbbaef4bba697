import type { DecisionRule } from '../access/decision-rule.ts';
import type { Standing } from '../kernel/deciders.ts';
import type { Park } from './parks.ts';

/** How a session's request stands at `now`, under the rules of `signalbox.toml`. */
export function standingOf(rules: Record<string, DecisionRule>, park: Park, now: number): Standing {
  const rule = rules[`${park.workflow}.${park.state}`] ?? {};
  const named = ('approvers' in park && park.approvers) || [];
  // Only a human state's own question is counted, corrected or left to expire.
  const { approvers = [], remind_after, escalate, not_starter } = rule;
  return {
    approvers: named.length > 0 ? named : approvers,
    isForOperators: !('evidence' in park),
    rule: park.kind === 'decision' ? rule : { remind_after, escalate, not_starter },
    starters: [],
    waitedMs: now - Date.parse(park.createdAt),
  };
}

export function standingOfSignOff(
  rules: Record<string, DecisionRule>,
  { evalId, createdAt }: { evalId: string; createdAt: string },
  now: number,
): Standing {
  const { approvers = [], remind_after, escalate } = rules[evalId] ?? {};
  return {
    approvers,
    isForOperators: true,
    rule: { remind_after, escalate },
    starters: [],
    waitedMs: now - Date.parse(createdAt),
  };
}
