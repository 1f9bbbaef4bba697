import { existsSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { openRequests } from '#core/adapters/journal/testing/stored.ts';
import { writeFiles } from '#core/testing/folders.ts';
import {
  advance,
  calls,
  edges,
  evaluate,
  scenario,
  set,
  START,
  systemOf,
  together,
  workflowFiles,
  write,
} from '../testing/scenario.ts';

const delegate = (args = {}, slug = 'kid') => calls(`archmax_workflow_${slug}`, args);
const caller = (work = {}, root = {}, slug = 'kid') => ({
  ...root,
  states: { work: { ...START, tools: { allow: [`archmax_workflow_${slug}`] }, ...work }, oops: null },
});
const kid = (manual = null, job = {}, more = {}) => ({
  title: 'Kid',
  states: { job: { triggers: { manual }, ...job }, ...more },
});
const raise = calls('archmax_raise', { code: 'broken', reason: 'No luck.' });

/** The parent's replies in order, and the child's by a function of its opening message and its replies so far. */
function family(parentReplies, childReply) {
  const queue = [...parentReplies];
  return (request) => {
    if (!systemOf(request).includes('# Workflow: Kid')) return queue.shift();
    const turn = request.messages.filter(
      ({ role, tool_calls: made }) => role === 'assistant' && made?.[0].function.name !== 'archmax_note',
    ).length;
    return childReply(turn, request.messages[1].content);
  };
}

describe('a sub-workflow', () => {
  it('is a typed tool, runs in a session of its own, and hands back its returns', async () => {
    const target = kid({
      description: 'Weighs a parcel.',
      requires: [{ name: 'box', type: 'object' }, 'label'],
      returns: ['grams', 'colour'],
    });
    const s = await scenario(
      caller(),
      [delegate({ box: '${{box}}', label: 'For ${{box.to}}' }), set({ grams: 5 }), 'Weighed.', 'Ok.'],
      { workflows: { kid: target } },
    );
    const outcome = await s.send({ variables: { box: { to: 'Oslo' } } });

    const [parent, child] = s.model.requests;
    expect(parent.tools.at(-1).function).toMatchObject({
      description: expect.stringMatching(/^Weighs a parcel/),
      parameters: { required: ['box', 'label'] },
    });
    expect(child.messages[1]).toMatchObject({
      role: 'user',
      content: expect.stringContaining('- box (read it with archmax_get_variables)\n- label: "For Oslo"'),
    });
    expect([parent, child].map((request) => systemOf(request).includes('`title`'))).toEqual([true, false]);
    expect(JSON.parse(s.results()[0])).toEqual({
      message: 'Weighed.',
      returns: {
        grams: 5,
        colour: null,
        note: "Not all return variables were set by the sub-workflow: 'colour' was not set.",
      },
    });
    expect(outcome.auditTrail.at(-1)).toMatchObject({
      kind: 'sub-workflow',
      to: 'work',
      workflow: 'kid',
      status: 'ok',
    });
    expect(outcome.usage.calls).toBe(4);
    expect(await s.call('sessions.get', { session: 's~1' })).toMatchObject({
      parentSessionId: 's',
      variables: { box: { value: { to: 'Oslo' }, locked: true } },
    });
  });

  it('gets and gives files as copies, and no other file', async () => {
    const target = kid({ requires: [{ name: 'doc', type: 'file' }], returns: [{ name: 'out', type: 'file' }] });
    const replies = [
      together(write('in/a.txt', 'In'), write('other.txt', '')),
      delegate({ doc: 'in/a.txt' }),
      write('b/a.txt', 'Out'),
      set({ out: 'b/a.txt' }),
      'Made.',
      'Ok.',
    ];
    const s = await scenario(caller(), replies, { workflows: { kid: target } });
    await s.send();
    expect(s.file('scratchpad/attachments/a.txt', 's~1')).toBe('In');
    expect(existsSync(s.path('other.txt', 's~1'))).toBe(false);
    expect(s.file(JSON.parse(s.results().at(-1)).returns.out)).toBe('Out');
  });

  it('is not handed a file that the calling state may not read', async () => {
    const files = { 'skills/kit/SKILL.md': '---\ndescription: x\n---' };
    const s = await scenario(caller(), [delegate({ doc: 'skills/kit/SKILL.md' }), 'Hm.'], {
      files,
      workflows: { kid: kid({ requires: [{ name: 'doc', type: 'file' }] }) },
    });
    await s.send();
    expect(s.results()[0]).toMatch(/invalid-param.*does not have the skill/);
  });

  it('runs four at a time, numbered in the order of the calls', async () => {
    let [running, most] = [0, 0];
    const gate = Promise.withResolvers();
    const replies = family([together(...[1, 2, 3, 4, 5, 6].map((n) => delegate({ n }))), 'Ok.'], async (_, opening) => {
      most = Math.max(most, ++running);
      if (running === 4) gate.resolve();
      await gate.promise;
      running--;
      return opening.slice(-1);
    });
    const s = await scenario(caller(), replies, { workflows: { kid: kid() } });
    await s.send();
    expect(most).toBe(4);
    expect(s.events('child.started').map(({ child, args }) => [child, args.n])).toEqual(
      [1, 2, 3, 4, 5, 6].map((n) => [`s~${n}`, n]),
    );
    expect(
      s.model.requests
        .at(-1)
        .messages.slice(-6)
        .map(({ content }) => content),
    ).toEqual(['1', '2', '3', '4', '5', '6']);
  });

  it.each([
    ['missing-param', 'kid', {}, { kid: kid({ requires: ['a'] }) }],
    ['invalid-param', 'kid', { a: 'x' }, { kid: kid({ requires: [{ name: 'a', type: 'integer' }] }) }],
    ['invalid-param', 'kid', { 'Not a name': 1 }, { kid: kid() }],
    ['unresolved-param', 'kid', { a: '${{nope}}' }, { kid: kid() }],
    ['unknown-workflow', 'kid', {}, {}],
    ['not-delegatable', 'kid', {}, { kid: { states: { job: { triggers: { mail: null } } } } }],
    ['disabled', 'kid', {}, { kid: { ...kid(), disabled: true } }],
    ['cycle', 'main', {}, {}],
  ])('is refused as %s before it starts, which fails nothing', async (kind, slug, args, workflows) => {
    const s = await scenario(caller({}, {}, slug), [delegate(args, slug), 'Hm.'], { workflows });
    expect(await s.send()).toMatchObject({ kind: 'completed', auditTrail: [{ kind: 'trigger' }] });
    expect(s.events('call.finished')[0]).toMatchObject({
      status: 'refused',
      refusal: { rule: `sub-workflow.${kind}` },
    });
  });

  it("nests three deep, bound by every caller's workflow-wide denials and no state's", async () => {
    const workflows = { a: caller({}, {}, 'b'), b: caller({}, {}, 'c'), c: caller({}, {}, 'kid'), kid: kid() };
    const top = caller(
      { tools: { allow: ['archmax_workflow_a'], forbid: ['ls'] } },
      { tools: { forbid_always: ['write_file'] } },
    );
    const s = await scenario(
      top,
      [
        delegate({}, 'a'),
        delegate({}, 'b'),
        delegate({}, 'c'),
        together(delegate(), write('x', ''), calls('ls')),
        'c',
        'b',
        'a',
        'Ok.',
      ],
      { workflows },
    );
    await s.send();
    expect(
      s.events('call.finished', 's~1~1~1').map(({ refusal }) => refusal && [refusal.rule, refusal.workflow]),
    ).toEqual([['sub-workflow.depth-exceeded', undefined], ['tool.forbidden', 'main'], undefined]);
  });
});

describe('a child that fails', () => {
  const failing = (parentReplies) =>
    scenario(
      caller({ on_error: 'oops' }),
      family(parentReplies, (_, opening) => (opening.includes('bad') ? raise : 'Fine.')),
      { workflows: { kid: kid() } },
    );

  it("is the calling state's failure when the agent finishes", async () => {
    const s = await failing([delegate({ x: 'bad' }), 'Hm.', 'Sorry.']);
    expect((await s.send()).auditTrail.slice(1)).toMatchObject([
      { kind: 'sub-workflow', status: 'error' },
      { kind: 'on_error', reason: expect.stringMatching(/raised 'broken' in state 'job': No luck.*"x":"bad"/) },
    ]);
  });

  it('is made good by one success in a later reply, and not by a sibling', async () => {
    const retried = await failing([delegate({ x: 'bad' }), delegate({ x: 'good' }), 'Ok.']);
    expect((await retried.send()).state).toBe('work');
    const sibling = await failing([together(delegate({ x: 'bad' }), delegate({ x: 'good' })), 'Hm.', 'Sorry.']);
    expect((await sibling.send()).state).toBe('oops');
    const two = await failing([
      together(delegate({ x: 'bad 1' }), delegate({ x: 'bad 2' })),
      delegate({ x: 'good' }),
      'Hm.',
      'Sorry.',
    ]);
    expect((await two.send()).auditTrail.at(-1).reason).toMatch(/^[^;]*bad 2[^;]*$/);
  });

  it("is a script's own to handle", async () => {
    const s = await failing([
      evaluate(`await tools.archmaxWorkflowKid({ x: 'bad' }).catch((error) => error.message)`),
      'Ok.',
    ]);
    expect((await s.send()).state).toBe('work');
    expect(s.results()[0]).toContain("Tool 'archmax_workflow_kid' failed");
  });
});

it('counts what a child had used when its caller was cancelled', async () => {
  const s = await scenario(caller(), [delegate(), calls('ls'), { hang: true }], { workflows: { kid: kid() } });
  await s.send({ wait: false });
  await expect.poll(() => s.model.requests.length).toBe(3);
  expect((await s.settle('sessions.cancel')).usage.calls).toBe(2);
});

describe('a child that parks', () => {
  const review = { type: 'human', instructions: 'Check.', evidence: ['note.txt'], transitions: edges('end') };
  const workflows = { kid: kid(null, { transitions: edges('review') }, { review, end: null }) };
  const child = (turn, opening) =>
    opening.includes('quick')
      ? 'Quick.'
      : [together(write('note.txt', opening.slice(-1)), advance('review')), 'Approved.'][turn];

  it('parks the parent, with a request for each child, and its result arrives as a note with nothing run twice', async () => {
    const s = await scenario(
      caller(),
      family(
        [
          together(delegate({ n: 1 }), delegate({ n: 'quick' }), delegate({ n: 3 })),
          'Waiting.',
          'Waiting.',
          'All done.',
        ],
        child,
      ),
      { workflows },
    );
    const first = await s.send();
    expect(first).toMatchObject({
      status: 'awaiting_decision',
      state: 'work',
      reply: 'Waiting.',
      pending: { state: 'review' },
    });
    expect(first.delegation).toMatchObject({
      workflow: 'kid',
      sessionId: 's~1',
      dispatchId: '1',
      state: 'work',
      toolCallId: expect.any(String),
    });
    expect(openRequests(s.workspace).map(({ session, park }) => [session, park.session])).toEqual([
      ['s', 's~1'],
      ['s', 's~3'],
    ]);
    await expect(s.decide('end', { session: 's~1' })).rejects.toThrow('Use the id of its root, s');

    expect((await s.decide('end')).delegation.sessionId).toBe('s~3');
    const last = await s.decide('end');
    expect(last).toMatchObject({ kind: 'completed', reply: 'All done.' });
    expect(last.messages.filter(({ note }) => note).map(({ text }) => text)).toEqual(
      Array(2).fill('[sub-workflow: kid] Approved.'),
    );
    expect(s.model.requests).toHaveLength(4 + 5);
  });

  it("is not decided by a command that began while its sibling's request was the pending one", async () => {
    const replies = family([together(delegate({ n: 1 }), delegate({ n: 2 })), 'Waiting.', 'Waiting.'], child);
    const s = await scenario(caller(), replies, { workflows });
    await s.send();
    const asOf = Date.now();
    await s.decide('end', { asOf });
    await expect(s.decide('end', { asOf })).rejects.toThrow('waiting for another decision now');
  });

  it('moves to its current version with its caller', async () => {
    const s = await scenario(caller(), family([delegate(), 'Waiting.', 'Waiting.'], child), { workflows });
    await s.send();
    const reworded = kid(
      null,
      { transitions: edges('review') },
      { review: { ...review, instructions: 'Check twice.' }, end: null },
    );
    writeFiles(s.root, workflowFiles({ kid: reworded }));
    expect((await s.settle('sessions.moveToCurrentVersion')).pending.instructions).toBe('Check twice.');
  });

  it('is closed when its caller fails and then takes a new turn in place of a resume', async () => {
    const failing = (turn, opening) => (opening.includes('bad') ? { status: 401 } : child(turn, opening));
    const replies = family([together(delegate({ n: 1 }), delegate({ n: 'bad' })), 'Ok.'], failing);
    const s = await scenario(caller(), replies, { workflows });
    expect((await s.send()).exit.code).toBe('turn-error');
    expect((await s.send()).kind).toBe('completed');
    expect((await s.call('sessions.get', { session: 's~1' })).status).toBe('failed');
  });

  it("takes a delivery on the parent's id", async () => {
    const waits = (turn) => [calls('archmax_wait', { reason: 'lab', until: '1h' }), 'Got it.'][turn];
    const s = await scenario(caller({ budget: { maxParks: 1 } }), family([delegate(), 'Waiting.', 'Ok.'], waits), {
      workflows,
    });
    expect((await s.send()).pending).toMatchObject({ kind: 'input', resumeAt: expect.any(String) });
    const outcome = await s.deliver('lab', { variables: { ph: 7 } });
    expect(outcome.kind).toBe('completed');
    expect([outcome.variables.ph, (await s.call('sessions.get', { session: 's~1' })).variables.ph.value]).toEqual([
      undefined,
      7,
    ]);
  });

  it('keeps the agent from advancing past it, and is cancelled with its parent', async () => {
    const s = await scenario(
      caller({ transitions: edges('oops') }),
      family([together(delegate({ n: 1 }), advance('oops')), 'Waiting.'], child),
      { workflows },
    );
    expect((await s.send()).state).toBe('work');
    await s.settle('sessions.cancel');
    expect((await s.call('sessions.get', { session: 's~1' })).exit.code).toBe('turn-cancelled');
  });
});
