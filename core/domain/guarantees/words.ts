import { type Condition, conditionsOf, isCountedPerApproval } from './conditions.ts';
import type { Subject } from './subjects.ts';
import type { Guarantee } from './table.ts';

/** As in "bank__pay with currency USD". */
export function describeSubject({ tool, connection, paths, args = {}, writes }: Subject): string {
  if (tool === undefined) return writes ? `a change to ${writes.join(' or ')}` : 'an outside effect';
  const guards = Object.entries(args).map(([name, globs]) => `${name} ${globs.join(' or ')}`);
  const parts = [
    tool === '*' ? 'any call' : tool.replace(/^(.+)__\*$/, 'any tool of $1'),
    connection && `over ${connection}`,
    paths && `on ${paths.join(' or ')}`,
    guards.length > 0 && `with ${guards.join(' and ')}`,
  ];
  return parts.filter(Boolean).join(' ');
}

export function describeCondition(condition: Condition): string {
  switch (condition.kind) {
    case 'never':
      return 'never';
    case 'approval':
      return `only after a person approves at '${condition.state}'`;
    case 'check':
      return `only after the check '${condition.name}' has passed`;
    case 'unread':
      return `never after a read of ${condition.globs.join(' or ')}, until a person has decided`;
  }
}

export function describeLimit(guarantee: Guarantee): string {
  const times = guarantee.at_most === 1 ? 'once' : `${guarantee.at_most} times`;
  return `at most ${times} for each ${isCountedPerApproval(guarantee) ? 'approval' : 'session'}`;
}

/** As in "bank__pay: only after a person approves at 'approval', and at most once for each approval". */
export function describeGuarantee(guarantee: Guarantee): string {
  const rules = conditionsOf(guarantee).map(describeCondition);
  if (guarantee.at_most) rules.push(describeLimit(guarantee));
  return `${describeSubject(guarantee)}: ${rules.join(', and ')}`;
}
