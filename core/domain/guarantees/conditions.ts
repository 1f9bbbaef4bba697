import type { Milestone } from '../session/milestones.ts';
import type { Guarantee } from './table.ts';

/** What must be so at the moment of a call. */
export type Condition =
  | { kind: 'never' }
  | { kind: 'approval'; state: string }
  | { kind: 'check'; name: string }
  | { kind: 'unread'; globs: readonly string[] };

export function conditionsOf({ never, after, after_check: name, after_reading: globs }: Guarantee): Condition[] {
  const conditions: (Condition | '' | undefined)[] = [
    never && { kind: 'never' },
    after && { kind: 'approval', state: after },
    name && { kind: 'check', name },
    globs && { kind: 'unread', globs },
  ];
  return conditions.flatMap((condition) => condition || []);
}

export function isMetAtFirst(condition: Condition): boolean {
  return condition.kind === 'unread';
}

/** The one rule for both the proof and the running session. A reset ends an approval, but nothing unreads a file. */
export function isMetAfter(condition: Condition, wasMet: boolean, milestone: Milestone): boolean {
  if (condition.kind === 'unread') {
    if (milestone.kind === 'read') return wasMet && !condition.globs.includes(milestone.glob);
    return wasMet || (milestone.kind === 'decision' && milestone.by === 'person');
  }
  if (condition.kind === 'approval' && milestone.kind === 'decision' && milestone.state === condition.state)
    return milestone.by === 'person' && milestone.isApproval;
  if (condition.kind === 'check' && milestone.kind === 'check' && milestone.name === condition.name)
    return milestone.passed;
  return wasMet && milestone.kind !== 'reset';
}

export function isCountedPerApproval({ per, after }: Guarantee): boolean {
  return per !== 'session' && after !== undefined;
}
