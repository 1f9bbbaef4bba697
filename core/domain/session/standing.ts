import type { DecisionRule } from '../access/decision-rule.ts';
import { durationMs } from '../basics/duration.ts';
import { expiryChoice, type Standing } from '../kernel/deciders.ts';
import { choicesOf } from './choices.ts';
import type { Park } from './parks.ts';

type Rules = Record<string, DecisionRule>;

/** How a session's request stands at `now`, under the rules of `signalbox.toml`. */
export function standingOf(rules: Rules, park: Park, now: number): Standing {
  const { approvers: named = [], rule: pinned } = 'evidence' in park ? park : {};
  const live = rules[`${park.workflow}.${park.state}`];
  const { approvers, remind_after, escalate, not_starter } = live ?? {};
  // Only a human state's own question is corrected or left to expire. A second asking demands what the first did.
  const rule: DecisionRule =
    park.kind === 'decision' ? (live ?? pinned ?? {}) : { approvers, remind_after, escalate, not_starter, ...pinned };
  return {
    approvers: named.length > 0 ? named : (rule.approvers ?? []),
    isForOperators: !('evidence' in park),
    rule,
    starters: park.starters ?? [],
    waitedMs: now - Date.parse(park.createdAt),
  };
}

export function standingOfSignOff(
  rules: Rules,
  { evalId, createdAt }: { evalId: string; createdAt: string },
  now: number,
): Standing {
  const { approvers = [], remind_after, escalate } = rules[evalId] ?? {};
  return { approvers, rule: { remind_after, escalate }, starters: [], waitedMs: now - Date.parse(createdAt) };
}

/** In epoch milliseconds. Nothing if it has no deadline, or no way out but to approve. */
export function expiryOf({ rule }: Standing, park: Park): number | undefined {
  if (!rule.expire || expiryChoice(rule, choicesOf(park)) < 0) return undefined;
  return Date.parse(park.createdAt) + durationMs(rule.expire.after);
}

export function hasExpired(standing: Standing, park: Park): boolean {
  return Date.parse(park.createdAt) + standing.waitedMs >= (expiryOf(standing, park) ?? Infinity);
}
