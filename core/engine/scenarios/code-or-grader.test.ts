import { describe, expect, it } from 'vitest';
import { loopback } from '#core/adapters/tools/testing/loopback.ts';
import { tempWorkspace } from '#core/testing/folders.ts';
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
} from '../testing/scenario.ts';

const V3 = { runtime: { engine: 'archmax-harness', version: '3' } };
const code = (name, more = {}) => ({ type: 'code', script: `scripts/${name}.js`, ...more });
const scripts = (sources) => ({
  files: Object.fromEntries(
    Object.entries(sources).map(([name, source]) => [`workflows/main/scripts/${name}.js`, source]),
  ),
});
const GO = (to) => `await tools.archmax_advance({ to: '${to}', reason: 'by rule' });`;
const SAY = (text) => `await tools.archmax_add_message({ text: '${text}' });`;
const oneCode = {
  states: { rule: code('rule', { ...START, transitions: edges('done'), on_error: 'oops' }), done: null, oops: null },
};

describe('a code state', () => {
  it('runs a whole workflow with a person and no model', async () => {
    const spec = {
      states: {
        weigh: code('weigh', { ...START, transitions: edges('review') }),
        review: { type: 'human', instructions: 'Check.', transitions: edges('post') },
        post: code('post'),
      },
    };
    const weigh = `export default async ({ variables, tools }) => { await tools.archmax_set_variables({ variables: { heavy: variables.grams > 500 } }); ${SAY('Weighed.')} ${GO('review')} }`;
    const { call } = tempWorkspace({
      ...workflowFiles({ main: spec }),
      ...scripts({ weigh, post: SAY('Posted.') }).files,
    });
    const send = async () =>
      (await call('sessions.send', { workflow: 'main', session: 's', variables: { grams: 600 }, wait: true })).outcome;
    expect(await send()).toMatchObject({
      kind: 'parked',
      reply: 'Weighed.\n\nThis is waiting for a decision at "review".',
      variables: { heavy: { value: true } },
    });
    expect((await call('sessions.decide', { session: 's', to: 'post', wait: true })).outcome).toMatchObject({
      kind: 'completed',
      reply: 'Posted.',
    });
    expect(trailOf(await send()).slice(1)).toEqual(['code:review', 'human:post', 'trigger:weigh', 'code:review']);
  });

  it('keeps its calls out of the transcript, and gives the next state its reason', async () => {
    const rule = `await tools.ls({}); ${GO('done')} console.log(await tools.archmax_raise({ code: 'x', reason: 'y' }).catch(() => 'second refused'))`;
    const s = await scenario(oneCode, ['Ok.'], scripts({ rule }));
    expect((await s.send()).messages.map(({ role, text }) => [role, text])).toEqual([
      ['user', 'Go.'],
      ['runtime', "[code] State 'rule' advanced to 'done': by rule"],
      ['assistant', 'Ok.'],
    ]);
    expect(s.events('automated.finished')[0].console).toEqual(['second refused']);
  });

  it.each([
    [`${SAY('Dropped.')} ${GO('done')} throw new Error('Late')`, 'Late'],
    ['1 + 1', "code state 'rule' finished without calling archmax_advance or archmax_raise"],
    [GO('nowhere'), 'no transition'],
    [`await tools.archmax_wait({ reason: 'x' })`, 'not a function'],
  ])('fails on %s', async (rule, reason) => {
    const s = await scenario(oneCode, ['Sorry.'], scripts({ rule }));
    expect(await s.send()).toMatchObject({
      reply: 'Sorry.',
      auditTrail: [{}, { kind: 'on_error', reason: expect.stringContaining(reason) }],
    });
  });

  it('keeps a raise, and its message, through a later error, and runs again on the next turn', async () => {
    const s = await scenario(
      oneCode,
      [],
      scripts({ rule: `${SAY('Kept.')} await tools.archmax_raise({ code: 'no', reason: 'Nope.' }); throw 1` }),
    );
    expect(await s.send()).toMatchObject({ kind: 'failed', reply: 'Kept.', exit: { code: 'no' } });
    await s.send();
    expect(s.events('automated.finished')).toHaveLength(2);
  });

  it("has the state's grants, and no runtime authority", async () => {
    const { files } = scripts({ rule: `await tools.readFile({ file_path: 'skills/kit/SKILL.md' })` });
    const s = await scenario(oneCode, ['Sorry.'], {
      files: { ...files, 'skills/kit/SKILL.md': '---\ndescription: x\n---' },
    });
    await s.send();
    expect(s.events('call.finished')[0].refusal.rule).toBe('skill.not-allowed');
  });

  it('is stopped at 400 steps, with no route', async () => {
    const s = await scenario(
      { states: { rule: code('rule', { ...START, transitions: edges('rule'), on_error: 'oops' }), oops: null } },
      [],
      scripts({ rule: GO('rule') }),
    );
    expect(await s.send()).toMatchObject({ state: 'rule', exit: { code: 'recursion-limit' } });
    expect(s.events('automated.finished')).toHaveLength(400);
  });
});

describe('a grader state', () => {
  const spec = (more = {}) => ({
    states: {
      work: { ...START, transitions: edges('judge') },
      judge: { type: 'grader', instructions: 'Hidden criteria.', model: 'strict', transitions: edges('done'), ...more },
      done: null,
    },
  });

  it('is a loop of its own that reads the history and stops as soon as it decides', async () => {
    const s = await scenario(spec(), [
      { ...advance('judge'), text: 'Draft.' },
      calls('archmax_get_history'),
      together(advance('done'), calls('ls')),
      'Final.',
    ]);
    const outcome = await s.send();
    const [agent, grader, second, last] = s.model.requests;
    expect(systemOf(agent)).toContain('- to `judge` (grader) —');
    expect(grader).toMatchObject({
      model: 'strict',
      messages: [
        { content: expect.stringMatching(/Hidden criteria\.$/) },
        { content: expect.stringContaining('`done` (terminal)') },
      ],
    });
    expect(grader.tools.map((tool) => tool.function.name).filter((name) => name.startsWith('archmax'))).toEqual(
      ['advance', 'raise', 'get_variables', 'set_variables', 'get_history'].map((name) => `archmax_${name}`),
    );
    expect(JSON.parse(second.messages.at(-1).content)).toMatchObject({
      messages: [{ text: 'Go.' }, { text: 'Draft.' }, { role: 'tool' }],
      trail: [{}, { to: 'judge' }],
    });
    expect(JSON.stringify(last)).not.toContain('Hidden criteria');
    expect(outcome).toMatchObject({ reply: 'Draft.\n\nFinal.', usage: { calls: 4 } });
    expect(trailOf(outcome).at(-1)).toBe('grader:done');
    expect(s.events('call.finished').map(({ tool }) => tool)).not.toContain('ls');
  });

  it.each([
    [{}, 'Looks good.', "grader state 'judge' finished without calling"],
    [{ maxTurns: 1 }, calls('ls'), 'budget of 1 model calls'],
    [{ timeoutMs: 100 }, { hang: true }, 'budget of 100 ms'],
  ])('fails with the budget %j on %j', async (budget, reply, reason) => {
    const s = await scenario(spec({ budget }), [advance('judge'), reply]);
    expect((await s.send()).rejected).toContain(reason);
  });

  it('aborts a tool in flight at its timeoutMs, and says that it may have taken effect', async () => {
    const closed = Promise.withResolvers();
    const { url } = await loopback((_, response) => response.on('close', closed.resolve));
    const tools = { allow: [{ tool: 'http_request', args: { url: `${url}/**` } }] };
    const s = await scenario(spec({ budget: { timeoutMs: 1000 }, tools }), [
      advance('judge'),
      calls('http_request', { url: `${url}/pay`, method: 'POST' }),
    ]);
    expect((await s.send()).rejected).toContain('1000 ms, and its call of "http_request" may have taken effect');
    await closed.promise;
    expect(s.events('call.finished').at(-1)).toMatchObject({ tool: 'http_request', status: 'error' });
  });

  it('ends a sub-workflow in flight at its timeoutMs, and goes on by on_error', async () => {
    const s = await scenario(
      spec({ budget: { timeoutMs: 1000 }, tools: { allow: ['archmax_workflow_kid'] }, on_error: 'done' }),
      [advance('judge'), calls('archmax_workflow_kid'), { hang: true }, 'Sorry.'],
      { workflows: { kid: { states: { work: START } } } },
    );
    expect(await s.send()).toMatchObject({ kind: 'completed', state: 'done' });
    expect(s.events('turn.ended', 's~1')).toMatchObject([{ status: 'failed', code: 'turn-cancelled' }]);
  });
});

describe('contract 3', () => {
  it("lets only its owner write a variable, and a reset releases the agent's locks", async () => {
    const spec = {
      ...V3,
      states: { work: { ...START, instructions: 'Work.', transitions: [{ to: 'own' }] }, own: { locks: ['score'] } },
    };
    const s = await scenario(spec, [
      set({ score: 1 }),
      set({ mine: 1 }, { lock: true }),
      advance('own'),
      set({ score: 2 }),
      calls('archmax_reset', { reason: 'anew' }),
      'Ok.',
    ]);
    const { variables } = await s.send({ variables: { seed: 1 } });
    expect(systemOf(s.model.requests[0])).toContain('without asking anyone');
    expect(s.results()[0]).toContain("only state 'own'");
    expect(variables).toMatchObject({ score: { value: 2 }, mine: { value: 1, locked: false }, seed: { locked: true } });
  });

  it('offers only the declared default tools, and has no limit of 50 calls', async () => {
    const s = await scenario({ ...V3, tools: { allow_always: ['ls'] }, states: { work: START } }, (_, index) =>
      index < 60 ? calls('ls') : 'Ok.',
    );
    expect((await s.send()).kind).toBe('completed');
    expect(
      s.model.requests[0].tools.map((tool) => tool.function.name).filter((name) => !name.startsWith('archmax')),
    ).toEqual(['ls']);
  });
});
