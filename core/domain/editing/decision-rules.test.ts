import { expect, it } from 'vitest';
import { renameStateInRules, renameWorkflowInRules, withRule } from './decision-rules.ts';

const TEXT =
  '[decisions."pay.check"] # ours\napprovals = 2\nexpire = { after = "7d", to = "back" }\n\n[decisions."payroll.check"]\napprovals = 3\n';

it('makes a rule with its first key, and removes it with its last', () => {
  const made = withRule('', 'pay.check', { approvals: 2 });
  expect(made).toBe('[decisions."pay.check"]\napprovals = 2\n');
  expect(withRule(made, 'pay.check', { approvals: undefined })).toBe('');
  expect(() => withRule(made, 'pay.check', { remind_after: 'soon' })).toThrow('Give a length of time');
});

it('takes rules along when a state or a workflow is renamed', () => {
  expect(renameStateInRules(TEXT, 'pay', 'check', 'sign')).toBe(TEXT.replace('pay.check', 'pay.sign'));
  expect(renameStateInRules(TEXT, 'pay', 'back', 'return')).toBe(TEXT.replace('back', 'return'));
  expect(renameWorkflowInRules(TEXT, 'pay', 'bill')).toBe(TEXT.replace('pay.check', 'bill.check'));
});
