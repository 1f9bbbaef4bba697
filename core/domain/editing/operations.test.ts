import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseWorkflow } from '../workflow/parse.ts';
import { applyEdits } from './apply.ts';
import { copyStates, duplicateStates, pasteStates } from './clipboard.ts';
import { followField, pathAt, rangeOf } from './locate.ts';
import {
  addGrant,
  addState,
  connect,
  deleteElements,
  editWorkflowText,
  moveStates,
  reconnect,
  setField,
  uniqueSlug,
} from './operations.ts';
import { redraft } from './redraft.ts';
import { renameState, renameStateInTests } from './rename.ts';
import { changedLines, longWorkflow } from './testing/workflows.ts';

const TEXT = `# Loans
title: Loans
tools:
  forbid_always:
    - { tool: archmax_advance, args: { to: [review, done] } }

states:
  ask:
    triggers:
      manual:
    on_error: review # a person sorts it out
    transitions:
      - to: review
        description: It is a large loan.
      - to: done
        description: It is a small loan.
    metadata: { x: 0, y: 40 }

  review:
    type: human
    transitions:
      - to: done
        description: Lend it
        type: approve

  done:
`;
const draftOf = (text) => parseWorkflow(text, 'loans').draft;
const loans = draftOf(TEXT);
const diff = (edits) => changedLines(TEXT, editWorkflowText(TEXT, edits));
const after = (edits) => draftOf(editWorkflowText(TEXT, edits));

it('moves a state by changing or adding one line', () => {
  expect(diff(moveStates([['ask', { x: 10.4, y: -0.2 }]]))).toEqual([
    '-    metadata: { x: 0, y: 40 }',
    '+    metadata: { x: 10, y: 0 }',
  ]);
  expect(
    diff(
      moveStates([
        ['review', { x: 1, y: 2 }],
        ['done', { x: 3, y: 4 }],
      ]),
    ),
  ).toEqual(['+    metadata: { x: 1, y: 2 }', '+    metadata: { x: 3, y: 4 }']);
});

it('puts a new key where authors expect it', () => {
  expect(editWorkflowText(TEXT, setField(['states', 'review', 'title'], 'Review'))).toContain(
    'type: human\n    title: Review\n',
  );
  expect(editWorkflowText(TEXT, setField(['disabled'], true))).toContain(
    '# Loans\ntitle: Loans\ndisabled: true\ntools:',
  );
});

it('adds and connects a state', () => {
  expect(
    diff([
      ...addState(loans, 'file', { title: 'File' }, { x: 1, y: 2 }),
      ...connect('done', 'file', { description: 'Always.' }),
    ]),
  ).toEqual([
    '+    transitions:',
    '+      - to: file',
    '+        description: Always.',
    '+',
    '+  file:',
    '+    title: File',
    '+    metadata: { x: 1, y: 2 }',
  ]);
  expect(() => addState(loans, 'done', {})).toThrow('exists already');
});

it('keeps the description and type of an edge that gets other ends', () => {
  const { states } = after(reconnect(loans, { from: 'review', index: 0 }, { from: 'done', to: 'ask' }));
  expect(states.get('review').transitions).toEqual([]);
  expect(states.get('done').transitions).toMatchObject([{ to: 'ask', description: 'Lend it', type: 'approve' }]);
});

it('deletes a state with the edges and the on_error that lead to it', () => {
  const workflow = after(deleteElements(loans, { states: ['review'] }));
  expect([...workflow.states.keys()]).toEqual(['ask', 'done']);
  expect(workflow.states.get('ask')).toMatchObject({ onError: undefined, transitions: [{ to: 'done' }] });
});

it('keeps a trigger whose last key is cleared', () => {
  const field = ['states', 'ask', 'triggers', 'manual', 'description'];
  expect(after([...setField(field, 'x'), ...setField(field, undefined)]).triggers.has('manual')).toBe(true);
});

it('adds the grant that the kernel proposes', () => {
  expect(diff(addGrant(loans, { list: 'skills', state: 'done', entry: 'rates' }))).toEqual([
    '+    skills:',
    '+      allow: [rates]',
  ]);
});

it('lets only the state that tried write a mount that others have bare', () => {
  const text = 'states:\n  a: { mounts: { allow: [out] } }\n  b: { mounts: { allow: [out] } }\n';
  const entry = { mount: 'out', access: 'read_write' };
  const edits = addGrant(draftOf(text), { list: 'mounts', state: 'a', entry });
  expect(draftOf(editWorkflowText(text, edits)).document.states).toEqual({
    a: { mounts: { allow: [entry] } },
    b: { mounts: { allow: [{ mount: 'out', access: 'read' }] } },
  });
});

it('moves an edge to another source as it is written, with its comments', () => {
  const edge = '# why\n- to: c # where\n  description: >-\n    Folded\n    early.\n\n    Twice.\n';
  const indented = (by) => edge.replaceAll(/^(?=.)/gm, ' '.repeat(by));
  const stays = '      - { to: b, description: Stays. }\n';
  const [a, b] = ['states:\n  a:\n    transitions:\n', '  b:\n    transitions:\n    - to: a\n'];
  const move = (text, index) =>
    editWorkflowText(text, reconnect(draftOf(text), { from: 'a', index }, { from: 'b', to: 'c' }));
  for (const eol of ['\n', '\r\n']) {
    const text = (...parts) => `${parts.join('')}  c:\n`.replaceAll('\n', eol);
    expect(move(text(a, stays, indented(6), b), 1)).toBe(text(a, stays, b, indented(4)));
    expect(move(text(a, indented(6), stays, b), 0)).toBe(text(a, stays, b, indented(4)));
  }
  expect(diff(reconnect(loans, { from: 'ask', index: 'on_error' }, { from: 'done', to: 'review' }))).toContain(
    '+    on_error: review # a person sorts it out',
  );
  const inBrackets = `${a}${indented(6)}  b:\n    transitions: [{ to: a }]\n`;
  expect(() => move(inBrackets, 0)).toThrow('comments would be lost');
});

it('follows a field through edits to its list', () => {
  const guarded = (path) => ({ tool: 'ls', paths: [path] });
  const follow = (...list) => followField({ list: ['grep', guarded('a')] }, { list }, ['list', '1', 'paths']);
  expect(follow(guarded('b'), 'x', guarded('a'))).toEqual(['list', 2, 'paths']);
  expect(follow(guarded('b'), 'grep')).toEqual(['list', 0, 'paths']);
  expect(follow('grep', 'glob')).toBeUndefined();
});

describe('copy and paste', () => {
  it('gives copies free slugs, keeps their inner edges and leaves the trigger', () => {
    const { edits, slugs } = duplicateStates(loans, ['ask', 'review']);
    expect(slugs).toEqual(['ask-2', 'review-2']);
    expect(after(edits).states.get('ask-2')).toMatchObject({
      triggers: [],
      onError: 'review-2',
      transitions: [{ to: 'review-2' }, { to: 'done' }],
      position: { x: 40, y: 80 },
    });
  });

  it('drops the edges to states that another workflow lacks', () => {
    const text = 'states:\n  other:\n';
    const { edits } = pasteStates(draftOf(text), copyStates(loans, ['ask']), { x: 7, y: 8 });
    expect(draftOf(editWorkflowText(text, edits)).document.states.ask).toEqual({
      triggers: { manual: null },
      metadata: { x: 7, y: 8 },
    });
  });

  it.each(['hello', 'a: 1', '[', ''])('refuses %j', (text) => {
    expect(() => pasteStates(loans, text)).toThrow('holds no states');
  });
});

describe('renaming a state', () => {
  it('follows edges, on_error and guards', () => {
    expect(editWorkflowText(TEXT, renameState(loans, 'review', 'check'))).toBe(TEXT.replaceAll('review', 'check'));
  });

  it.each([
    [
      'a',
      'replies:\n  - { state: check, calls: [{ tool: archmax_advance, args: { to: check } }] }\n  - { workflow: b, state: review }\n',
    ],
    ['caller', 'replies:\n  - { state: review }\n  - { workflow: a, state: check }\n'],
    ['a', 'paths:\n  - { states: [ask, check, ask, check] }\n  - { child: "1", states: [review] }\n'],
    ['caller', 'paths:\n  - { states: [review] }\n'],
  ])('follows only its own replies and path in a recording of %s', (folder, renamed) => {
    const text = renamed.replaceAll('check', 'review');
    expect(
      applyEdits(text, renameStateInTests(`workflows/${folder}/tests/x.recording.yaml`, text, 'a', 'review', 'check')),
    ).toBe(renamed);
  });

  it('follows a case, but not what the case says', () => {
    const text = `steps:
  - send: review
  - parked: { state: review }
  - reachedState: review
  - trail: { to: review, count: 1 }
  - calledTool: { name: archmax_advance, input: { to: review } }
  - calledTool: { name: mail, input: { to: review } }
  - decide: { to: review }
`;
    const renamed = applyEdits(text, renameStateInTests('workflows/a/tests/b.test.yaml', text, 'a', 'review', 'check'));
    expect(renamed.split('\n').filter((line) => line.includes('review'))).toEqual([
      '  - send: review',
      '  - calledTool: { name: mail, input: { to: review } }',
    ]);
  });
});

describe('in a long file', () => {
  const text = longWorkflow(120);

  it('finds a field by its path, and the path by an offset', () => {
    const { start, end } = rangeOf(text, ['states', 'step-60', 'transitions', '0', 'to']);
    expect(text.slice(start, end)).toBe('to: step-61');
    expect(pathAt(text, end)).toEqual(['states', 'step-60', 'transitions', 0, 'to']);
  });

  it('keeps the identity of states whose text is unchanged', () => {
    const before = redraft(text, 'long').drafted;
    const { workflow } = redraft(
      editWorkflowText(text, moveStates([['step-60', { x: 1, y: 1 }]])),
      'long',
      before,
    ).drafted;
    expect(
      [...workflow.states.values()].filter((state) => state !== before.workflow.states.get(state.slug)),
    ).toMatchObject([{ slug: 'step-60' }]);
  });

  it('reads only what changed, and gets what reading all of it gets', () => {
    const gestures = [
      (workflow, a) => moveStates([[a, { x: 5, y: 5 }]]),
      (workflow, a, b) => connect(a, b, { description: 'Why: not?' }),
      (workflow, a, b) => deleteElements(workflow, { states: [a, b] }),
      (workflow, a, b) => duplicateStates(workflow, [a, b]).edits,
      (workflow, a) => renameState(workflow, a, uniqueSlug('renamed', workflow.states)),
      (workflow, a) => setField(['states', a, 'type'], 'grader'),
    ];
    const typing = fc.constantFrom('"', '\n', '  ', 'x', ': ', '#', '&a ', '[', '\n  step-3:\n', '\nlate: 1\n', '- ');
    const first = redraft(text, 'long').drafted;
    fc.assert(
      fc.property(
        fc.constantFrom(...gestures),
        fc.noBias(fc.nat()),
        fc.noBias(fc.nat()),
        fc.option(typing, { freq: 3 }),
        (gesture, a, b, typed) => {
          const edited = editWorkflowText(text, gesture(first.workflow, `step-${a % 120}`, `step-${b % 120}`));
          const at = a % edited.length;
          const next = edited.slice(0, at) + (typed ?? '') + edited.slice(at);
          const [partial, whole] = [redraft(next, 'long', first).drafted?.workflow, parseWorkflow(next, 'long').draft];
          expect(partial).toEqual(whole);
          expect([...(partial?.states.keys() ?? [])]).toEqual([...(whole?.states.keys() ?? [])]);
        },
      ),
      { seed: 5, numRuns: Number(process.env.RUNS ?? 40), endOnFailure: true },
    );
  });
});
