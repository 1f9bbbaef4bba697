import { canonicalJson, type JsonObject } from '../basics/json.ts';
import type { ProposedCall } from '../kernel/calls.ts';
import { denialMatches } from '../kernel/guards.ts';
import { pathUsesOf } from '../kernel/path-uses.ts';
import type { Policy } from '../kernel/policy.ts';
import type { Resources } from '../resources/resources.ts';
import type { Milestone, Noted } from '../session/milestones.ts';
import type { ToolEntry } from '../workflow/spec.ts';
import { conditionsOf, isCountedPerApproval, isMetAfter, isMetAtFirst } from './conditions.ts';
import { isHiddenFromSearch } from './possible-calls.ts';
import { coveredCalls, readingCalls, SEARCHING_TOOLS, subjectOf } from './subjects.ts';
import type { Guarantee } from './table.ts';
import { describeCondition, describeLimit, describeSubject } from './words.ts';

export type GuaranteeVerdict = { kind: 'allow'; noted: Noted[] } | { kind: 'deny'; rule: string; reason: string };

/** `key` is the same for each attempt at one call, and for no other call in the session or below it. */
export type KeyedCall = Omit<ProposedCall, 'variables'> & { key: string };

/**
 * May a call that the grants allow happen, after this history? `policy` is the caller's, who may be a sub-workflow of
 * the session that `guarantees` and `history` belong to. What is `noted` must join the history before the call.
 */
export function judgeGuarantees(
  policy: Policy,
  guarantees: readonly Guarantee[],
  history: readonly Milestone[],
  call: KeyedCall,
): GuaranteeVerdict {
  // A call that reads and sends at once has read first.
  const reads = readsOf(policy, guarantees, call);
  const counted = new Map<string, Noted>();
  for (const guarantee of guarantees) {
    if (!matches(policy.catalog, coveredCalls(policy.catalog, guarantee, call.tool), call)) continue;
    const refuse = (rule: string, words: string): GuaranteeVerdict => ({
      kind: 'deny',
      rule,
      reason: `'${call.tool}' is refused by a guarantee of workflow '${guarantee.workflow}' (${describeSubject(guarantee)}: ${words})`,
    });
    const unmet = conditionsOf(guarantee).find(
      (condition) =>
        ![...history, ...reads].reduce((isMet, next) => isMetAfter(condition, isMet, next), isMetAtFirst(condition)),
    );
    if (unmet) return refuse(`guarantee.${unmet.kind}`, describeCondition(unmet));
    if (guarantee.at_most === undefined) continue;
    const subject = canonicalJson(subjectOf(guarantee) as JsonObject);
    const earlier = countedCalls(guarantee, subject, history);
    if (earlier.has(call.key)) continue;
    if (earlier.size >= guarantee.at_most) return refuse('guarantee.at-most', describeLimit(guarantee));
    counted.set(subject, { kind: 'call', subject, key: call.key });
  }
  return { kind: 'allow', noted: [...reads, ...counted.values()] };
}

/** The globs of `after_reading` that a call may read from. */
export function readsOf(policy: Policy, guarantees: readonly Guarantee[], call: KeyedCall): Noted[] {
  return [...new Set(guarantees.flatMap(({ after_reading: globs = [] }) => globs))]
    .filter((glob) => matches(policy.catalog, readingCalls(policy.catalog, glob, call.tool), call))
    .filter((glob) => !SEARCHING_TOOLS.includes(call.tool) || !isHiddenFromSearch(policy, call, call.tool, glob))
    .map((glob) => ({ kind: 'read', glob }));
}

function matches(catalog: Resources, entries: readonly ToolEntry[], { tool, args }: KeyedCall): boolean {
  if (entries.length === 0) return false;
  const uses = pathUsesOf(catalog, tool, args);
  return !Array.isArray(uses) || entries.some((entry) => denialMatches(catalog, entry, { tool, args, uses }, {}));
}

function countedCalls(guarantee: Guarantee, subject: string, history: readonly Milestone[]): Set<string> {
  const isApproval = (past: Milestone): boolean => past.kind === 'decision' && past.state === guarantee.after;
  const since = isCountedPerApproval(guarantee) ? history.findLastIndex(isApproval) + 1 : 0;
  return new Set(
    history.slice(since).flatMap((past) => (past.kind === 'call' && past.subject === subject ? past.key : [])),
  );
}
