import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { workflowFiles } from '#core/engine/testing/scenario.ts';
import { tempWorkspace } from '#core/testing/folders.ts';
import { caseText, REVIEW, TESTS } from './testing/suites.ts';

const SEND = { send: 'Go.' };
const STEPS = [SEND, { succeeded: true }];
const top = (more) => caseText(STEPS, more);
const step = (written) => caseText([SEND, written]);

function open(text, files = {}, spec = REVIEW) {
  const opened = tempWorkspace({ ...workflowFiles({ main: spec }), [`${TESTS}/a.test.yaml`]: text, ...files });
  const problems = async () =>
    (await opened.call('workflows.validate', { workflow: 'main' })).diagnostics.filter(({ file }) =>
      file.startsWith(TESTS),
    );
  return { ...opened, problems };
}

describe('validate', () => {
  it.each([
    [top({ title: undefined }), 'title', 'is required'],
    [top({ title: 'x'.repeat(61) }), 'title', 'at most 60'],
    [top({ description: undefined }), 'description', 'is required'],
    [top({ description: 'x'.repeat(201) }), 'description', 'at most 200'],
    [top({ skip: ' ' }), 'skip', 'must not be empty'],
    [top({ skip: true }), 'skip', 'must be text'],
    [top({ version: '2' }), 'version', 'only version'],
    [top({ clock: '2026-05-04T09:00:00' }), 'clock', 'with its zone'],
    [top({ clock: '2026-02-30' }), 'clock', 'Give a date'],
    [top({ varibles: {} }), 'varibles', 'Did you mean "variables"?'],
    [top({ variables: { Bad: 1 } }), 'variables.Bad', 'lowercase'],
    [top({ trigger: { id: 'manual', payload: 1 } }), 'trigger.payload', 'Unrecognized key'],
    [top({ trigger: { id: 'manul' } }), 'trigger.id', 'Did you mean "manual"?'],
    [top({ mocks: [{ tool: 'a' }] }), 'mocks[0].result', 'is required'],
    [
      top({ mocks: [{ tool: 'a', whenInput: { q: ['/(/'] }, result: 1 }] }),
      'mocks[0].whenInput.q.0',
      'regular expression',
    ],
    [top({ workspace: { 'a.txt': { from: 'none.txt' } } }), 'workspace.a.txt.from', 'not a file in tests/'],
    [top({ workspace: { 'a.txt': { from: '../workflow.yaml' } } }), 'workspace.a.txt.from', 'outside tests/'],
    [top({ workspace: { 'Skills/a.txt': 'x' } }), 'workspace.Skills/a.txt', "mount 'skills'"],
    [top({ workspace: { 'large_tool_results/a': 'x' } }), 'workspace.large_tool_results/a', 'only the runtime'],
    [top({ workspace: { 'checkpoints/a': 'x' } }), 'workspace.checkpoints/a', 'only the runtime'],
    [top({ workspace: { '../a': 'x' } }), 'workspace.../a', 'not the path of a file'],
    [top({ workspace: { 'a\\b': 'x' } }), 'workspace.a\\b', 'backslash'],
    [caseText([{ succeeded: true }]), 'steps[0]', 'no action above it'],
    [step({ send: '' }), 'steps[1].send', 'must not be empty'],
    [step({ send: 'a', succeeded: true }), 'steps[1]', 'exactly one key'],
    [step({}), 'steps[1]', 'exactly one key'],
    [step({ suceeded: true }), 'steps[1].suceeded', 'Did you mean "succeeded"?'],
    [step({ succeeded: false }), 'steps[1].succeeded', 'must be true'],
    [step({ decide: {} }), 'steps[1].decide', 'Give "choice" or "to"'],
    [step({ deliver: { trigger: { id: 'x' } } }), 'steps[1].deliver.trigger', 'must be text'],
    [step({ parked: 'decison' }), 'steps[1].parked', 'Did you mean "decision"?'],
    [step({ raised: {} }), 'steps[1].raised', '"code" or "reason"'],
    [step({ raised: { reason: '/[/' } }), 'steps[1].raised.reason', 'regular expression'],
    [step({ trail: { count: 1 } }), 'steps[1].trail', '"to", "kind" or "reason"'],
    [step({ trail: { to: 'done' } }), 'steps[1].trail.count', 'is required'],
    [step({ variables: { expect: {} } }), 'steps[1].variables.expect', 'at least one'],
    [step({ reply: {} }), 'steps[1].reply', '"includes" or "excludes"'],
    [step({ reply: { includes: ['ok', '/a/zz'] } }), 'steps[1].reply.includes.1', 'regular expression'],
    [step({ calledTool: { name: 'a', inputs: {} } }), 'steps[1].calledTool.inputs', 'Did you mean "input"?'],
    [step({ ranWorkflow: { workflow: 'a', status: 'parked' } }), 'steps[1].ranWorkflow.status', '"ok" or "error"'],
    [step({ grade: { closedQA: 'Is it?' } }), 'steps[1].grade.atLeast', 'is required'],
    [step({ grade: { closedQA: 'Is it?', atLeast: 2 } }), 'steps[1].grade.atLeast', 'at most 1'],
    ['title: [', '', 'Invalid YAML'],
  ])('finds error %# in a case', async (text, field, message) => {
    expect(await open(text).problems()).toMatchObject([
      { severity: 'error', field, message: expect.stringContaining(message) },
    ]);
  });

  it.each([
    [caseText([SEND]), 'steps', 'asserts nothing'],
    [top({ mocks: [{ tool: 'archmax_advance', result: '' }] }), 'mocks[0].tool', 'cannot be mocked'],
    [step({ reachedState: 'dnoe' }), 'steps[1].reachedState', 'no state "dnoe"'],
    [step({ trail: { to: 'reviw', count: 0 } }), 'steps[1].trail.to', 'Did you mean "review"?'],
    [step({ variables: { expect: { a: 1 }, locked: { b: true } } }), 'steps[1].variables.locked.b', 'not checked'],
    [step({ judge: { closedQA: 'Is it?', atLeast: 1 } }), 'steps[1].judge', 'Write "grade"'],
  ])('finds doubt %# in a case', async (text, field, message) => {
    expect(await open(text).problems()).toMatchObject([
      { severity: 'warning', field, message: expect.stringContaining(message) },
    ]);
  });

  it('warns of a grade with no judge', async () => {
    const { problems } = open(step({ grade: { closedQA: 'Is it?', atLeast: 1 } }), {}, { ...REVIEW, tests: undefined });
    expect(await problems()).toMatchObject([{ severity: 'warning', field: 'steps[1].grade' }]);
  });

  it('measures a title with its whitespace collapsed, and takes each form of version and clock', async () => {
    for (const more of [
      { title: `a${' '.repeat(80)}b`, version: '1', clock: '2026-05-04' },
      { version: 1, clock: '2026-05-04T09:00+02:00' },
      { clock: '2026-05-04T09:00:00.5Z' },
    ])
      expect(await open(top(more)).problems()).toEqual([]);
  });

  it('gives the same line and column with a byte order mark and CRLF', async () => {
    const text = 'title: A\ndescription: B\nsteps:\n  - send: Go.\n  - parked: nowhere\n';
    for (const saved of [text, `\uFEFF${text.replaceAll('\n', '\r\n')}`])
      expect(await open(saved).problems()).toMatchObject([{ file: `${TESTS}/a.test.yaml`, line: 5, column: 13 }]);
  });

  it('refuses a "from" that is a link out of tests/', async () => {
    const { root, problems } = open(top({ workspace: { a: { from: 'link' } } }), { 'private.txt': 'x' });
    symlinkSync(join(root, 'private.txt'), join(root, TESTS, 'link'));
    expect(await problems()).toMatchObject([{ message: '"link" is a link out of tests/.' }]);
  });

  it('checks recordings', async () => {
    const { problems } = open(top(), {
      [`${TESTS}/a.recording.yaml`]: 'version: 1\nreplys: []\n',
      [`${TESTS}/b.recording.yaml`]: 'version: 1\nreplies:\n  - state: drafts\n  - { child: "1", state: other }\n',
    });
    expect(await problems()).toMatchObject([
      { severity: 'error', line: 2, suggestion: 'replies' },
      { severity: 'warning', line: 3, suggestion: 'draft' },
    ]);
  });
});
