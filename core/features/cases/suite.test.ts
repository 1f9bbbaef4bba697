import { describe, expect, it, vi } from 'vitest';
import { listSessions } from '#core/adapters/journal/testing/stored.ts';
import {
  advance,
  calls,
  edges,
  evaluate,
  set,
  START,
  systemOf,
  together,
  write,
} from '#core/engine/testing/scenario.ts';
import { caseText, ONE_STATE, REVIEW, suite, TESTS } from './testing/suites.ts';

const SEND = { send: 'Go.' };
const statuses = ({ records }) => records.map(({ kind, status }) => `${kind} ${status}`);

describe('assertions', () => {
  const spec = {
    ...REVIEW,
    tools: { allow_always: ['archmax_workflow_child'], forbid_always: [{ tool: 'write_file', paths: ['out/**'] }] },
  };
  const workflows = { child: { states: { only: START } } };
  const replies = [
    { text: 'The Atrium is free.', ...together(set({ room: { seats: [10, 40] } }), write('out/${{day}}.md', 'x')) },
    together(calls('read_file', { file_path: '/none.txt', limit: 5 }), evaluate('await tools.ls({})')),
    calls('archmax_workflow_child'),
    'The child spoke.',
    advance('review'),
    'It is with the approver.',
  ];
  const passing = [
    { parked: true },
    { parked: 'decision' },
    { parked: { channel: 'decision', state: 'review' } },
    { reachedState: 'review' },
    { trail: { kind: 'agent', to: 'review', reason: 'done here', count: 1 } },
    { trail: { to: 'done', count: 0 } },
    { triggerArrival: 'manual' },
    { variables: { expect: { room: 40, day: 'fri' }, path: { room: 'seats.-1' }, locked: { room: false, day: true } } },
    { variables: { expect: { room: { seats: [10, 40] } } } },
    { reply: { includes: ['Atrium', '/APPROVER/i', 'free.\nIt is'], excludes: ['atrium', 'child spoke'] } },
    { calledTool: { name: 'archmax_advance' } },
    { calledTool: { name: 'write_file', input: { file_path: 'out/${{day}}.md' } } },
    { calledTool: { name: 'read_file', input: { file_path: '/^.none/', limit: '/5/' } } },
    { calledTool: { name: 'archmax_set_variables', input: { variables: { room: { seats: [10, 40] } } } } },
    { notCalledTool: { name: 'ls' } },
    { notCalledTool: { name: 'archmax_note' } },
    { blockedTool: { name: 'write_file' } },
    { ranWorkflow: { workflow: 'child' } },
    { ranWorkflow: { workflow: 'child', status: 'error', count: 0 } },
  ];
  const failing = [
    [{ succeeded: true }, "waits for a decision in 'review'", 'stops'],
    [{ parked: 'input' }, 'on the input channel', 'stops'],
    [{ parked: { state: 'done' } }, "in 'done'", 'stops'],
    [{ raised: true }, 'expected a raise', 'stops'],
    [{ reachedState: 'done' }, 'its path was draft → review', 'stops'],
    [{ trail: { to: 'review', count: 2 } }, 'but found 1', 'stops'],
    [{ trail: { reason: '/done/', count: 1 } }, 'but found 0', 'stops'],
    [{ noTraversal: true }, 'the session moved', 'stops'],
    [{ triggerArrival: 'timer' }, 'never arrived', 'stops'],
    [{ variables: { expect: { other: null } } }, 'it is not set', 'stops'],
    [{ variables: { expect: { room: {} } } }, '{"seats":[10,40]}', 'stops'],
    [{ variables: { expect: { day: 'fri' }, locked: { day: false } } }, 'to be unlocked', 'stops'],
    [{ reply: { includes: 'atrium' } }, 'reply.includes: nothing said matches "atrium"'],
    [{ reply: { excludes: '/atrium/i' } }, 'reply.excludes:'],
    [{ calledTool: { name: 'read_file', input: { limit: '5' } } }, 'it was called with'],
    [{ calledTool: { name: 'archmax_set_variables', input: { variables: { room: { seats: [10] } } } } }, 'no call'],
    [{ calledTool: { name: 'ls' } }, 'the agent called archmax_set_variables'],
    [{ notCalledTool: { name: 'write_file' } }, "called 'write_file'"],
    [{ blockedTool: { name: 'read_file' } }, 'was not refused'],
    [{ usedNoTools: true }, 'usedNoTools: the agent called'],
    [{ ranWorkflow: { workflow: 'child', count: 2 } }, 'but found 1'],
  ];

  it('pass and fail as specified, and only a structural failure stops the case', async () => {
    const text = (...steps) => caseText([SEND, ...steps], { variables: { day: 'fri' } });
    const { run, runAll, read, write } = await suite(spec, { a: text(...passing) }, replies, { workflows });
    expect((await run('record')).verdict).toEqual({ status: 'passed', failures: [] });

    const recording = read(`${TESTS}/a.recording.yaml`);
    for (const [index, [step]] of failing.entries()) {
      const name = `${TESTS}/f${String(index).padStart(2, '0')}`;
      write({ [`${name}.test.yaml`]: text(step, { parked: true }), [`${name}.recording.yaml`]: recording });
    }
    const { results, exitCode } = await runAll('replay', { filter: 'tests/f' });
    expect(exitCode).toBe(1);
    expect(results.map(({ verdict, records, error }) => [verdict.failures, records.at(-1).status, error])).toEqual(
      failing.map(([, detail, stops]) => [
        [expect.stringContaining(detail)],
        stops ? 'not-executed' : 'passed',
        undefined,
      ]),
    );
  });

  it('reads a raise by its code and reason', async () => {
    const raised = [true, 'full', { code: 'full', reason: '/rooms/' }, { reason: 'No rooms.' }, { reason: 'rooms' }];
    const steps = [SEND, ...raised.map((value) => ({ raised: value }))];
    const { run } = await suite(ONE_STATE, { a: steps }, [
      calls('archmax_raise', { code: 'full', reason: 'No rooms.' }),
    ]);
    expect((await run()).records.map(({ status }) => status)).toEqual([
      'passed',
      'passed',
      'passed',
      'passed',
      'failed',
    ]);
  });

  it('takes "succeeded" for the outcome alone, and says when the agent stopped short', async () => {
    const steps = [SEND, { succeeded: true }];
    const { runAll } = await suite(REVIEW, { a: steps, b: [...steps, { usedNoTools: true }, { noTraversal: true }] }, [
      calls('read_file', { file_path: 'none' }),
      'Sorry.',
      'Hello.',
    ]);
    const { results, exitCode } = await runAll();
    expect(exitCode).toBe(0);
    expect(results[0].records[0].detail).toBe("the agent stopped short, in 'draft'");
  });

  it('does not count the state that a session starts in as reached', async () => {
    const { run } = await suite(ONE_STATE, { a: [SEND, { reachedState: 'work' }] }, ['Hello.']);
    expect(statuses(await run())).toEqual(['reachedState failed']);
  });

  it('does not pass a rejected turn', async () => {
    const spec = { states: { work: { triggers: { manual: { requires: ['id'] } } } } };
    const { run } = await suite(spec, { a: [SEND, { succeeded: true }] });
    expect((await run()).verdict.failures).toEqual([expect.stringContaining('was rejected: Refusing to start')]);
  });
});

describe('a case', () => {
  it('seeds its trigger, variables, files and clock', async () => {
    const spec = { states: { work: { triggers: { form: { requires: [{ name: 'form', type: 'file' }] } } } } };
    const text = caseText([SEND, { triggerArrival: 'form' }, SEND, { trail: { reason: 'form', count: 2 } }], {
      trigger: { id: 'form' },
      clock: '2031-03-04',
      variables: { form: 'scratchpad/form.txt' },
      workspace: { '/scratchpad/form.txt': { from: 'forms/big.txt' }, 'a.txt': 'as is', 'b.json': { from: 'x', n: 1 } },
    });
    const { run, file, model } = await suite(spec, { a: text }, ['One.', 'Two.'], {
      files: { [`${TESTS}/forms/big.txt`]: 'forty' },
    });
    const { verdict, sessionId } = await run();
    expect(verdict.failures).toEqual([]);
    expect([file('scratchpad/form.txt', sessionId), file('a.txt', sessionId)]).toEqual(['forty', 'as is']);
    expect(JSON.parse(file('b.json', sessionId))).toEqual({ from: 'x', n: 1 });
    expect(systemOf(model.requests[0])).toContain('2031-03-04');
  });

  it('asks, decides and delivers, with mocks in force throughout', async () => {
    const spec = { ...REVIEW, tools: { allow_always: ['rooms__book'] } };
    const book = (seats) => calls('rooms__book', { seats });
    const text = caseText(
      [
        SEND,
        { send: 'Who has it?' },
        { parked: 'decision' },
        { decide: { to: 'done', comment: 'Fine.' } },
        { trail: { kind: 'human', reason: 'Fine.', count: 1 } },
        { parked: 'input' },
        { deliver: { trigger: 'paid', variables: { sum: 5 } } },
        { variables: { expect: { sum: 5 } } },
        { triggerArrival: 'paid' },
        { succeeded: true },
      ],
      {
        mocks: [
          { tool: 'rooms__book', whenInput: { seats: 40 }, result: { room: 'Atrium' } },
          { tool: 'rooms__book', result: 'Error: full' },
        ],
      },
    );
    const wait = { text: 'Waiting.', ...calls('archmax_wait', { reason: 'payment' }) };
    const replies = [
      advance('review'),
      'Parked.',
      'The approver.',
      book(40),
      wait,
      together(book(40), book(2)),
      'Done.',
    ];
    const { run, results, call } = await suite(spec, { a: text }, replies);
    const { verdict, sessionId } = await run();
    expect(verdict.failures).toEqual([]);
    expect(results(sessionId).filter((result) => /Atrium|full/.test(result))).toEqual([
      '{"room":"Atrium"}',
      '{"room":"Atrium"}',
      'Error: full',
    ]);
    expect(await call('sessions.list', {})).toEqual([]);
  });

  it.each([
    [{ decide: { to: 'done' } }, 'steps[1] decide: Session'],
    [{ deliver: { trigger: 'x' } }, 'is not waiting for this input'],
  ])('dies when an action cannot be taken: %j', async (action, message) => {
    const { run } = await suite(ONE_STATE, { a: [SEND, action, { reply: { includes: ['a', 'b'] } }] }, ['Hello.']);
    const result = await run();
    expect(result.error).toContain(message);
    expect(result.verdict).toEqual({ status: 'failed', failures: [result.error] });
    expect(result.records).toEqual([{ kind: 'reply', status: 'not-executed', step: 2, threshold: null }]);
  });

  it('dies with the model, and passes no assertion about what never ran', async () => {
    const { run } = await suite(ONE_STATE, { a: [SEND, { usedNoTools: true }] }, [{ status: 401 }]);
    const result = await run();
    expect(result.error).toMatch(/key/i);
    expect(statuses(result)).toEqual(['usedNoTools not-executed']);
  });

  it('is stopped at caseTimeoutMs, model call and all', async () => {
    const spec = { ...ONE_STATE, tests: { caseTimeoutMs: 1500 } };
    const { run, model, call } = await suite(spec, { a: [SEND, { succeeded: true }] }, [{ hang: true }]);
    const { error, sessionId } = await run();
    expect(error).toBe('The case ran past its limit of 1500 ms (tests.caseTimeoutMs).');
    expect((await call('sessions.get', { session: sessionId })).status).toBe('failed');
    await vi.waitFor(() => expect(model.requests.every(({ aborted }) => aborted)).toBe(true));
  });
});

describe('a suite', () => {
  const steps = [SEND, { succeeded: true }];

  it('runs its cases in path order, past those that are broken or skipped', async () => {
    const files = { [`${TESTS}/b/deep.test.yml`]: caseText(steps), [`${TESTS}/notes.yaml`]: '[' };
    const cases = {
      c: caseText(steps, { skip: 'Later.' }),
      a: 'title: [',
      d: caseText(steps, { trigger: { id: 'x' } }),
    };
    const { runAll, model } = await suite(ONE_STATE, cases, ['Hello.'], { files });
    expect(await runAll()).toMatchObject({
      workflow: 'main',
      discovered: 4,
      exitCode: 1,
      results: [
        { id: 'a', verdict: { status: 'failed' }, error: expect.stringContaining('a.test.yaml:1:') },
        { id: 'b/deep', title: 'A case', verdict: { status: 'passed' } },
        { id: 'c', verdict: { status: 'skipped' }, skipReason: 'Later.' },
        { id: 'd', error: expect.stringContaining('no trigger "x"') },
      ],
    });
    expect(model.requests).toHaveLength(1);
  });

  it('runs nothing for an unknown version, for concurrency, or while disabled', async () => {
    const { runAll, respecify, model } = await suite(ONE_STATE, { a: steps, b: caseText(steps, { version: '2' }) });
    await expect(runAll()).rejects.toThrow('b.test.yaml:3:10');
    respecify({ ...ONE_STATE, tests: { maxConcurrency: 2 } });
    await expect(runAll('live', { ids: ['a'] })).rejects.toThrow('one at a time');
    respecify({ ...ONE_STATE, disabled: true });
    expect(await runAll()).toMatchObject({ skipped: 'disabled', exitCode: 0, results: [] });
    expect(model.requests).toEqual([]);
  });

  it('shows its progress, runs once at a time, and can be cancelled', async () => {
    const { runAll, call, model } = await suite(ONE_STATE, { a: steps, b: steps, c: steps }, [
      'Hello.',
      { hang: true },
    ]);
    const running = runAll();
    await vi.waitFor(() => expect(model.requests).toHaveLength(2), 10_000);
    expect(await call('cases.progress', { workflow: 'main' })).toMatchObject({
      running: { pending: ['b', 'c'], total: 3 },
      results: [{ id: 'a' }],
    });
    await expect(runAll()).rejects.toThrow('running already');
    await call('cases.cancel', { workflow: 'main' });
    expect(await running).toMatchObject({ exitCode: 1, results: [{ id: 'a' }, { error: 'The run was cancelled.' }] });
  });

  it('reports the states and edges that no passing case covers', async () => {
    const spec = {
      states: { a: { ...START, on_error: 'c', transitions: edges('b', 'c') }, b: { on_error: 'a' }, c: {} },
    };
    const cases = { one: [SEND, { reachedState: 'b' }], two: [SEND, { reachedState: 'b' }] };
    const { runAll, call } = await suite(spec, cases, [advance('b'), 'Done.', advance('c'), 'Done.']);
    await runAll();
    const { coverage } = await call('cases.progress', { workflow: 'main' });
    expect(coverage.uncovered).toEqual({ states: ['c'], edges: ['a>c', 'b>a'] });
  });

  it('marks a result as outdated once the workflow changes, but not when a state is moved', async () => {
    const { runAll, call, respecify } = await suite(ONE_STATE, { a: steps }, ['Hello.']);
    const isOutdated = async () => (await call('cases.progress', { workflow: 'main' })).results[0].isOutdated;
    await runAll('record');
    respecify({ ...ONE_STATE, states: { work: { ...START, metadata: { x: 1, y: 2 } } } });
    expect(await isOutdated()).toBe(false);
    respecify({ ...ONE_STATE, instructions: 'Refuse.' });
    expect(await isOutdated()).toBe(true);
  });

  it("keeps the sessions that a model was paid for, and only each case's latest replay", async () => {
    const { runAll, workspace, send } = await suite(ONE_STATE, { a: steps, b: steps }, () => 'Hello.');
    await send();
    const paid = (await runAll('record')).results;
    const [, b] = (await runAll('replay')).results;
    const [a] = (await runAll('replay', { ids: ['a'] })).results;
    const kept = listSessions(workspace, { cases: true }).map(({ sessionId }) => sessionId);
    expect(kept).toEqual([a.sessionId, b.sessionId, paid[1].sessionId, paid[0].sessionId, 's']);
  });
});

describe('the judge', () => {
  const grade = { grade: { closedQA: 'Is it polite?', atLeast: 0.7 } };

  it.each([
    [['```json\n{"score": 0.7, "reason": "Yes."}\n```'], 0.7, []],
    [['{"score": 7}'], 1, []],
    [
      ['Let me think.', 'So: {"score": 0.5, "reason": "Curt.", "pass": true}'],
      0.5,
      ['grade.closedQA: Curt. (score 0.5 < 0.7)'],
    ],
    [['Yes.', 'Really.'], 0, [expect.stringContaining('asked twice')]],
  ])('scores the answers %j', async (answers, score, failures) => {
    const { run } = await suite(ONE_STATE, { a: [SEND, grade] }, ['Hello.', ...answers]);
    expect(await run()).toMatchObject({
      verdict: { failures },
      records: [{ kind: 'grade.closedQA', threshold: 0.7, score }],
    });
  });

  it('must be declared', async () => {
    const { run } = await suite({ states: { work: START } }, { a: [SEND, grade] }, ['Hello.']);
    expect((await run()).verdict.failures).toEqual([expect.stringMatching(/declare "tests: .*score 0 < 0.7/)]);
  });

  it('gets its own model, a record within its limits, and the whole reply', async () => {
    const spec = {
      ...ONE_STATE,
      tests: { judge: { model: 'strict', modelOptions: { temperature: 0, maxTokens: 99 } } },
    };
    const writes = Array.from({ length: 20 }, (_, n) => write(`f${n}`, 'x'.repeat(900)));
    const last = together(write('skills/a', ''), calls('read_file', { file_path: 'none' }), calls('ls'));
    const reply = 'y'.repeat(13_000);
    const { run, model } = await suite(spec, { a: [SEND, grade] }, [together(...writes), last, reply, '{"score": 1}']);
    await run();
    const request = model.requests.at(-1);
    const { content } = request.messages.at(-1);
    expect(request).toMatchObject({ model: 'strict', temperature: 0 });
    expect(request.max_tokens ?? request.max_completion_tokens).toBe(99);
    expect(content).toMatch(
      /Is it polite\?\n\n# Record\n… \d+ earlier entries omitted\ntool call write_file \(completed\).*…\(\+\d+ chars\)\n/,
    );
    expect(content).toMatch(/write_file \(rejected\).*\ntool call read_file \(failed\).*\ntool call ls \(completed\)/);
    expect(content.endsWith(`# Final reply\n${reply}`)).toBe(true);
    expect(content.length - reply.length).toBeLessThan(12_200);
  });
});
