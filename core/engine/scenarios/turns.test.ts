import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { writeFiles } from '#core/testing/folders.ts';
import {
  advance,
  calls,
  edges,
  scenario,
  set,
  START,
  systemOf,
  together,
  trailOf,
  workflowFiles,
  write,
} from '../testing/scenario.ts';

const TWO_STATES = { states: { work: { ...START, transitions: edges('done') }, done: null } };
const ONE_STATE = { states: { work: START } };

describe('a turn', () => {
  it('runs calls on real files, advances on the same transcript, and completes on text', async () => {
    const s = await scenario(TWO_STATES, [write('out/plan.md', 'Plan'), advance('done'), 'Finished.']);
    const outcome = await s.send();
    expect(outcome).toMatchObject({
      kind: 'completed',
      disposition: 'turn',
      state: 'done',
      reply: 'Finished.',
      exit: { success: true },
    });
    expect(outcome.stoppedShort).toBeUndefined();
    expect(trailOf(outcome)).toEqual(['trigger:work', 'agent:done']);
    expect(s.file('out/plan.md')).toBe('Plan');
    expect(s.model.requests[2].messages.filter(({ role }) => role === 'tool')).toHaveLength(2);
    expect(outcome.usage).toEqual({ calls: 3, inputTokens: 30, outputTokens: 15, uncounted: 0, unpriced: 3 });
    const { specHash } = await s.call('sessions.get', { session: 's' });
    expect(readdirSync(join(s.root, 'sessions/_specs'))).toEqual([`${specHash}.json`]);
  });

  it('says that the agent stopped short when it answers in a state that has somewhere to go', async () => {
    const s = await scenario(
      { states: { work: { ...START, requires: ['x'], transitions: edges('done') }, done: null } },
      ['Hello.'],
    );
    expect(await s.send()).toMatchObject({ status: 'completed', state: 'work', stoppedShort: true });
  });

  it('refuses an ungranted tool with its rule, and goes on', async () => {
    const s = await scenario(ONE_STATE, [calls('mail__send', { to: 'x' }), calls('archmax_note'), 'Could not.']);
    expect((await s.send()).kind).toBe('completed');
    expect(s.events('call.finished').map(({ refusal }) => refusal.rule)).toEqual([
      'tool.not-allowed',
      'tool.not-allowed',
    ]);
    expect(s.results()[0]).toMatch(/^\[workflow\] BLOCKED: 'mail__send'/);
  });

  it('never runs a call whose arguments are not JSON, and tells the model', async () => {
    const s = await scenario(ONE_STATE, [calls('write_file', '{"file_path": "a.txt", "content": "x'), 'Oh.']);
    await s.send();
    expect(s.results()[0]).toContain('not a JSON object');
    expect(existsSync(s.path('a.txt'))).toBe(false);
  });

  it('opens a follow-up in the state that the last turn ended in, and tells the agent to reset', async () => {
    const s = await scenario(TWO_STATES, [advance('done'), 'One.', calls('archmax_reset', { reason: 'new' }), 'Two.']);
    await s.send();
    expect(trailOf(await s.send({ message: 'Again.' }))).toEqual([
      'trigger:work',
      'agent:done',
      'trigger:done',
      'reset:work',
    ]);
    expect(s.model.requests.map((request) => JSON.stringify(request).includes('Call archmax_reset before'))).toEqual([
      false,
      false,
      true,
      false,
    ]);
    expect(s.results().at(-1)).toBe("Reset to state 'work'.");
  });

  it('opens a follow-up at the entry when the spec has lost the state', async () => {
    const s = await scenario(TWO_STATES, [advance('done'), 'One.', 'Two.']);
    await s.send();
    writeFiles(s.root, workflowFiles({ main: ONE_STATE }));
    expect((await s.send()).state).toBe('work');
  });

  it('refuses a message while it runs, and ends as cancelled with the model call aborted', async () => {
    const s = await scenario(ONE_STATE, [{ hang: true }, 'Back.']);
    await s.send({ wait: false });
    await expect.poll(() => s.model.requests.length).toBe(1);
    await expect(s.send()).rejects.toMatchObject({ code: 'session-not-resumable' });
    expect((await s.settle('sessions.cancel')).exit).toMatchObject({ success: false, code: 'turn-cancelled' });
    await expect.poll(() => s.model.requests[0].aborted).toBe(true);
    expect((await s.send()).reply).toBe('Back.');
  });

  it('ends as failed when the model does, and resumes from there', async () => {
    const s = await scenario(TWO_STATES, [advance('done'), { status: 401 }, 'Finished.']);
    expect((await s.send()).exit).toMatchObject({
      code: 'turn-error',
      reason: expect.stringContaining('ARCHMAX_API_KEY'),
    });
    expect(trailOf(await s.settle('sessions.resume'))).toEqual(['trigger:work', 'agent:done']);
    await expect(s.settle('sessions.resume')).rejects.toMatchObject({ code: 'session-not-resumable' });
  });

  it('does not take a reply that was cut off for an answer, and asks again when resumed', async () => {
    const s = await scenario(ONE_STATE, [{ text: 'The total is', truncated: true }, 'The total is 3.']);
    expect(await s.send()).toMatchObject({
      reply: 'The total is',
      exit: { reason: expect.stringContaining('cut off') },
    });
    expect(await s.settle('sessions.resume')).toMatchObject({ kind: 'completed', reply: 'The total is 3.' });
  });

  it('has no reply under contract 3 when its firing is refused', async () => {
    const work = { triggers: { manual: { requires: ['n'] } } };
    const s = await scenario({ runtime: { version: '3' }, states: { work } }, ['First.']);
    await s.send({ variables: { n: 1 } });
    expect(await s.send()).toMatchObject({ kind: 'rejected', reply: '' });
  });

  it('uses the most specific model that is named', async () => {
    const spec = { settings: { model: 'small' }, states: { ...TWO_STATES.states, done: { model: 'large' } } };
    const s = await scenario(spec, [advance('done'), 'Ok.']);
    await s.send();
    expect(s.model.requests.map(({ model }) => model)).toEqual(['small', 'large']);
  });
});

describe('advancing', () => {
  const spec = {
    states: {
      work: { ...START, requires: ['total'], transitions: edges('check', 'done') },
      check: { transitions: edges('done') },
      done: null,
    },
  };

  it('checks the arguments, then requires, then the edge', async () => {
    const s = await scenario(spec, [
      advance('done', { reason: ' ' }),
      advance('nowhere'),
      set({ total: null }),
      advance('nowhere'),
      advance('done'),
      'Ok.',
    ]);
    await s.send();
    expect(s.events('call.finished').map(({ refusal, status }) => refusal?.rule ?? status)).toEqual([
      'error',
      'transition.requires',
      'ok',
      'transition.no-edge',
      'ok',
    ]);
    expect(s.results()[3]).toMatch(/^archmax_advance rejected: .*'check', 'done'/);
  });

  it('accepts one advance per message, after its other calls, and a refused one does not count', async () => {
    const s = await scenario(spec, [
      together(advance('nowhere'), advance('check'), advance('done'), set({ total: 1 })),
      'Ok.',
    ]);
    expect((await s.send()).state).toBe('check');
    const results = s.model.requests[1].messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
    expect(results).toEqual([
      expect.stringContaining('no transition'),
      "Advanced to state 'check'.",
      expect.stringContaining("already moved the session to 'check'"),
      'Set total.',
    ]);
  });
});

describe('raising', () => {
  const raise = (code = 'no-data') => calls('archmax_raise', { code, reason: 'Nothing came.' });

  it('ends the session at once, past on_error, hooks and returns', async () => {
    const spec = {
      states: {
        work: { triggers: { manual: { returns: ['x'] } }, on_error: 'oops', after: { script: 'hooks/none.js' } },
        oops: null,
      },
    };
    const s = await scenario(spec, [{ ...raise(' no-data '), text: 'Sorry.' }]);
    expect(await s.send()).toMatchObject({
      kind: 'failed',
      state: 'work',
      reply: 'Sorry.',
      exit: { code: 'no-data', reason: 'Nothing came.' },
    });
  });

  it('must be alone in its message, with a short code', async () => {
    const s = await scenario(ONE_STATE, [
      together(raise(), write('a.txt', 'a')),
      raise('x'.repeat(65)),
      raise('a\nb'),
      'Ok.',
    ]);
    expect((await s.send()).kind).toBe('completed');
    expect(s.file('a.txt')).toBe('a');
  });
});

describe('budgets', () => {
  const withBudget = (budget, more = {}) => ({ states: { work: { ...START, budget, ...more }, oops: null } });

  it('does not make the call that would pass maxTurns, and rejects the turn', async () => {
    const s = await scenario(withBudget({ maxTurns: 2 }), () => calls('ls'));
    expect(await s.send()).toMatchObject({ kind: 'rejected', rejected: expect.stringContaining('maxTurns') });
    expect(s.model.requests).toHaveLength(2);
  });

  it('allows a state 50 calls by default', async () => {
    const s = await scenario(ONE_STATE, () => calls('ls'));
    expect((await s.send()).kind).toBe('rejected');
    expect(s.model.requests).toHaveLength(50);
  });

  it('aborts a call that passes timeoutMs, and routes through on_error with a note', async () => {
    const s = await scenario(withBudget({ timeoutMs: 1000 }, { on_error: 'oops' }), (request) =>
      systemOf(request).includes('Current state: work') ? { hang: true } : 'Sorry.',
    );
    const outcome = await s.send();
    expect(trailOf(outcome)).toEqual(['trigger:work', 'on_error:oops']);
    expect(outcome.messages[1]).toMatchObject({
      role: 'runtime',
      note: 'error',
      text: expect.stringMatching(/^\[error\].*timeoutMs/),
    });
    await expect.poll(() => s.model.requests.slice(0, -1).every(({ aborted }) => aborted)).toBe(true);
  });

  it('takes a timeoutMs of any length', async () => {
    const s = await scenario({ states: { work: { ...START, budget: { timeoutMs: 2 ** 31 } } } }, ['Ok.']);
    expect((await s.send()).kind).toBe('completed');
  });

  it('stops two states that hand over to each other for ever', async () => {
    const spec = { states: { a: { ...START, transitions: edges('b') }, b: { transitions: edges('a') } } };
    const s = await scenario(spec, (_, index) => advance(index % 2 ? 'a' : 'b'));
    expect((await s.send()).exit.code).toBe('recursion-limit');
  });

  it('stops at a spending cap, and goes on once it is raised', async () => {
    const cap = (usd) => ({ 'signalbox.toml': `[limits]\nsession_usd = ${usd}\n` });
    const env = { ARCHMAX_PRICE_INPUT: '10000', ARCHMAX_PRICE_OUTPUT: '0' };
    const s = await scenario(ONE_STATE, [calls('ls'), calls('ls'), 'Ok.'], { files: cap(0.15), env });
    expect(await s.send()).toMatchObject({ exit: { code: 'spending-cap' }, usage: { calls: 2, costUsd: 0.2 } });
    writeFiles(s.root, cap(10));
    expect((await s.settle('sessions.resume')).kind).toBe('completed');
  });

  it('stops when there is a cap and no price to hold it with', async () => {
    const s = await scenario(ONE_STATE, () => calls('ls'), {
      files: { 'signalbox.toml': '[limits]\nsession_usd = 1\n' },
    });
    expect((await s.send()).exit).toMatchObject({
      code: 'spending-cap',
      reason: expect.stringContaining('no known cost'),
    });
    expect(s.model.requests).toHaveLength(1);
  });
});

describe('starting', () => {
  it('refuses an undeclared trigger, a broken file and a disabled workflow, and starts nothing', async () => {
    const s = await scenario(ONE_STATE, [], {
      workflows: { off: { ...ONE_STATE, disabled: true } },
      files: { 'workflows/bad/workflow.yaml': 'states: [' },
    });
    await expect(s.send({ trigger: 'manul' })).rejects.toThrow('Did you mean "manual"?');
    await expect(s.send({ workflow: 'bad' })).rejects.toThrow(/workflows\/bad\/workflow.yaml:1:\d+/);
    await expect(s.send({ workflow: 'off' })).rejects.toThrow("Refusing to start: workflow 'off' is disabled.");
    expect(await s.call('sessions.list', {})).toEqual([]);
    expect(existsSync(join(s.root, 'sessions'))).toBe(false);
  });

  it('takes the id from the request, then its path, then the trigger', async () => {
    const s = await scenario(
      { states: { work: { triggers: { manual: { session: 'mail.-1.thread' } } } } },
      () => 'Ok.',
    );
    const idOf = async (input) =>
      (await s.send({ session: undefined, variables: { mail: [{ thread: 'T1' }], other: 7 }, ...input })).sessionId;
    expect([
      await idOf({ session: 'given', sessionPath: 'other' }),
      await idOf({ sessionPath: 'other' }),
      await idOf({}),
    ]).toEqual(['given', '7', 'T1']);
    expect(await s.call('sessions.send', { workflow: 'main', wait: true })).toMatchObject({
      sessionId: expect.stringMatching(/^session-[0-9a-f-]{36}$/),
      warning: expect.stringContaining('mail.-1.thread'),
    });
  });

  it.each(['', 'a/../b', 'a~1', 'scratchpad', '_specs/x', 'skills', 'a\nb'])('refuses the id %j', async (session) => {
    const s = await scenario(ONE_STATE);
    await expect(s.send({ session })).rejects.toMatchObject({ code: 'usage' });
  });

  it('gives ids that a disk could confuse folders of their own', async () => {
    const ids = ['a', 'A', 'a/b', '.journal', 'nul', 'ж:1'];
    const s = await scenario(ONE_STATE, (request) =>
      request.messages.at(-1).role === 'user' ? write('id.txt', request.messages.at(-1).content) : 'Ok.',
    );
    for (const session of ids) await s.send({ session, message: session });
    expect(ids.map((id) => s.file('id.txt', id))).toEqual(ids);
    expect(new Set(ids.map((id) => s.path('', id).toLowerCase())).size).toBe(ids.length);
    expect(readdirSync(s.path('', 'a'))).toEqual(['id.txt']);
  });
});
