import { expect, it } from 'vitest';
import { approvalsNeeded, expiryChoice, judgeDecider, type Standing } from './deciders.ts';

const DAY = 86_400_000;
const ana = { kind: 'person', role: 'approver', name: 'Ana', groups: ['finance'] };
const owner = { ...ana, kind: 'owner' };
const program = { kind: 'program', role: 'approver', name: 'token:ana', groups: [] };
const escalate = { after: '3d', to: ['finance'] };

it.each<[string, Partial<Standing>, object, string]>([
  ['anyone, where nobody is named', {}, ana, 'allow'],
  ['a name, in any letter case', { approvers: ['ANA'] }, ana, 'allow'],
  ['a group', { approvers: ['finance'] }, ana, 'allow'],
  ['someone else', { approvers: ['ben', 'legal'] }, ana, 'decision.not-approver'],
  [
    'an escalation that is not due',
    { approvers: ['ben'], rule: { escalate }, waitedMs: 3 * DAY - 1 },
    ana,
    'decision.not-approver',
  ],
  ['an escalation that is due', { approvers: ['ben'], rule: { escalate }, waitedMs: 3 * DAY }, ana, 'allow'],
  ['the starter', { starters: ['ana'], rule: { not_starter: true } }, ana, 'decision.starter'],
  [
    'the starter, after an escalation',
    { starters: ['ana'], rule: { not_starter: true, escalate }, waitedMs: 4 * DAY },
    ana,
    'decision.starter',
  ],
  ['the starter, with no rule against it', { starters: ['ana'] }, ana, 'allow'],
  ['a group that is named like the starter', { starters: ['finance'], rule: { not_starter: true } }, ana, 'allow'],
  ['an approver, on an item for operators', { isForOperators: true }, ana, 'decision.not-approver'],
  ['an approver who is named for it', { isForOperators: true, approvers: ['ana'] }, ana, 'allow'],
  ['an operator, on such an item', { isForOperators: true }, { ...ana, role: 'operator' }, 'allow'],
  ['the owner, with no rule', {}, owner, 'allow'],
  ['the owner, under an approver’s name', { approvers: ['ana'] }, owner, 'override'],
  ['the owner, where two must agree', { rule: { approvals: 2 } }, owner, 'override'],
  ['the owner, where the starter may not', { rule: { not_starter: true } }, owner, 'override'],
  ['a token, with no rule', {}, program, 'allow'],
  ['a token that is labelled like an approver', { approvers: ['ana'] }, program, 'decision.not-approver'],
  ['a token that is listed', { approvers: ['token:ana'], rule: { approvals: 2 } }, program, 'allow'],
  ['a token, where people are counted', { rule: { approvals: 2 } }, program, 'decision.not-person'],
])('judges %s', (_, standing, decider, expected) => {
  const verdict = judgeDecider({ approvers: [], rule: {}, starters: [], waitedMs: 0, ...standing }, decider);
  expect(verdict.kind === 'deny' ? verdict.rule : verdict.isOverride ? 'override' : 'allow').toBe(expected);
});

it('needs the quorum for every choice but one that turns the work back', () => {
  const types = ['approve', 'none', undefined, 'reject', 'refine'];
  expect(types.map((type) => approvalsNeeded({ approvals: 3 }, { type }))).toEqual([3, 3, 3, 1, 1]);
});

it('never expires along an approve edge', () => {
  const rule = { expire: { after: '1d', to: 'done' } };
  const approve = { to: 'done', type: 'approve' };
  expect(expiryChoice(rule, [approve, { to: 'done', type: 'reject' }])).toBe(1);
  expect(expiryChoice(rule, [approve])).toBe(-1);
});
