import { describe, expect, it } from 'vitest';
import {
  advance,
  calls,
  edges,
  evaluate,
  scenario,
  START,
  systemOf,
  together,
  trailOf,
  write,
} from '../testing/scenario.ts';

const hookFiles = (hooks) => ({
  files: Object.fromEntries(Object.entries(hooks).map(([name, source]) => [`workflows/main/hooks/${name}.js`, source])),
});
const script = (name, more = {}) => ({ script: `hooks/${name}.js`, ...more });
const flow = (work, done = null, root = {}) => ({
  ...root,
  states: { work: { ...START, transitions: edges('done'), ...work }, done, oops: null },
});
const verdicts = (s) => s.events('hook.finished').map(({ verdict }) => verdict);
const NEEDS_FILE = `export default async ({ tools }) => (await tools.readFile({ file_path: 'a.txt' })) === 'good' ? ok() : correct('Write it well.')`;

describe('hooks on an advance', () => {
  it('get the move, the variables and the recent messages, and their console is kept', async () => {
    const log = 'export default ({ tools, ...input }) => { console.log(JSON.stringify(input)) }';
    const s = await scenario(
      flow({ after: script('log') }, { before: script('log') }),
      [advance('done'), 'Ok.'],
      hookFiles({ log }),
    );
    await s.send({ variables: { n: 1 } });
    const [after, before] = s.events('hook.finished').map((hook) => JSON.parse(hook.console[0]));
    const common = {
      trigger: 'manual',
      variables: { n: 1, trigger: 'manual' },
      messages: [{ role: 'user', text: 'Go.' }, expect.objectContaining({ role: 'assistant' })],
    };
    expect(after).toEqual({ ...common, state: 'work', phase: 'after', from: 'work', to: 'done', reason: 'done here' });
    expect(before).toEqual({ ...common, state: 'done', phase: 'before' });
  });

  it('see all that the same message wrote, even after the advance', async () => {
    const s = await scenario(
      flow({ after: script('check') }),
      [together(write('a.txt', 'good'), advance('done'), write('a.txt', 'bad')), 'Hm.'],
      hookFiles({ check: NEEDS_FILE }),
    );
    expect((await s.send()).state).toBe('work');
  });

  it('stop at the first that objects; a veto leaves the agent in place and fails nothing', async () => {
    const s = await scenario(
      flow({ after: [script('no'), script('yes')], on_error: 'oops' }),
      [advance('done'), 'Stuck.'],
      hookFiles({ no: 'veto("Not today.")', yes: 'ok()' }),
    );
    expect(await s.send()).toMatchObject({ kind: 'completed', state: 'work' });
    expect(verdicts(s)).toEqual(['veto']);
    expect(s.events('call.finished')[0].refusal).toMatchObject({
      rule: 'hook.veto',
      field: 'states.work.after.0',
      reason: expect.stringContaining('Not today.'),
    });
  });

  it('send the agent back within a budget', async () => {
    const s = await scenario(
      flow({ after: script('check', { max_iterations: 2 }) }),
      [advance('done'), write('a.txt', 'good'), advance('done'), 'Ok.'],
      hookFiles({ check: NEEDS_FILE }),
    );
    expect((await s.send()).state).toBe('done');
    expect(s.results()[0]).toContain('(2 attempts left): Write it well.');
  });

  it('fail the state past the budget, which is whole again on the next visit', async () => {
    const spec = flow({ after: script('check', { max_iterations: 1 }), on_error: 'oops' });
    spec.states.oops = { transitions: edges('work') };
    const s = await scenario(
      spec,
      [advance('done'), advance('done'), advance('done'), 'I give up.', advance('work'), advance('done'), 'Hm.'],
      hookFiles({ check: NEEDS_FILE }),
    );
    expect(trailOf(await s.send())).toEqual(['trigger:work', 'on_error:oops', 'agent:work']);
    expect(s.events('hook.finished').map(({ attemptsLeft }) => attemptsLeft)).toEqual([0, undefined, undefined, 0]);
  });

  it('count corrections for each hook apart', async () => {
    const after = [script('yes', { max_iterations: 5 }), script('check', { max_iterations: 1 })];
    const s = await scenario(
      flow({ after }),
      [advance('done'), advance('done'), 'Hm.'],
      hookFiles({ yes: 'ok()', check: NEEDS_FILE }),
    );
    expect((await s.send()).rejected).toContain('has used its 1 corrections');
  });

  it('leave no failure behind once an advance succeeds', async () => {
    const s = await scenario(
      flow({ after: script('check') }),
      [advance('done'), write('a.txt', 'good'), advance('done'), 'Ok.'],
      hookFiles({ check: NEEDS_FILE }),
    );
    expect((await s.send()).kind).toBe('completed');
  });

  it.each([
    ['a throw', script('bad'), 'throw new Error("Broke")', 'Broke'],
    ['an unreadable result', script('bad'), '({ secret: 42 })', 'keys [secret]'],
    ['a missing file', script('absent'), '', 'no file workflows/main/hooks/absent.js'],
    ['an unregistered kind', { webhook: 'x' }, '', "kind 'webhook'"],
    ['an endless loop', script('bad'), 'for (;;);', 'settings.timeoutMs'],
  ])("make %s in the target's before hook a failure of the leaving state", async (_, before, bad, reason) => {
    const spec = flow(
      { on_error: 'oops' },
      { before },
      { extensions: { hooks: ['webhook'] }, settings: { timeoutMs: 300 } },
    );
    const s = await scenario(spec, [advance('done'), 'Hm.', 'Sorry.'], hookFiles({ bad }));
    expect((await s.send()).auditTrail.at(-1)).toMatchObject({
      kind: 'on_error',
      to: 'oops',
      reason: expect.stringContaining(reason),
    });
  });

  it('treat a correction from a before hook as a veto', async () => {
    const s = await scenario(
      flow({}, { before: script('fix') }),
      [advance('done'), 'Hm.'],
      hookFiles({ fix: 'correct("Fix it.")' }),
    );
    expect(await s.send()).toMatchObject({ kind: 'completed', state: 'work' });
    expect(s.results()[0]).toContain('cannot ask for a correction');
  });
});

describe('a before hook on any other entry', () => {
  it('runs once per turn and per reset, ahead of the first model call', async () => {
    const s = await scenario(
      flow({ before: script('yes') }),
      [calls('ls'), 'One.', calls('archmax_reset', { reason: 'anew' }), 'Two.'],
      hookFiles({ yes: 'ok()' }),
    );
    await s.send();
    expect(verdicts(s)).toHaveLength(1);
    await s.send();
    expect(verdicts(s)).toHaveLength(3);
  });

  it('rejects the turn with no model call when it refuses', async () => {
    const s = await scenario(flow({ before: script('no') }), [], hookFiles({ no: 'false' }));
    expect(await s.send()).toMatchObject({
      kind: 'rejected',
      reply: expect.stringMatching(/^Request rejected before the 'work' state could run: .*precondition not met/),
    });
    expect(s.model.requests).toEqual([]);
  });

  it('takes back the wait of a message whose reset it refuses', async () => {
    const work = { ...START, before: { script: 'hooks/once.js' }, on_error: 'oops' };
    const files = { 'workflows/main/hooks/once.js': 'args.messages.length === 1' };
    const replies = [
      together(calls('archmax_reset', { reason: 'anew' }), calls('archmax_wait', { reason: 'mail' })),
      'Sorry.',
    ];
    const s = await scenario({ states: { work, oops: null } }, replies, { files });
    expect(await s.send()).toMatchObject({ kind: 'completed', state: 'oops' });
  });

  it('cannot spin through its own on_error', async () => {
    const s = await scenario(flow({ before: script('no'), on_error: 'work' }), [], hookFiles({ no: 'false' }));
    expect((await s.send()).exit.code).toBe('recursion-limit');
  });
});

it('has the after hooks of a terminal state send the agent back with a note', async () => {
  const s = await scenario(
    { states: { work: { ...START, after: script('check', { max_iterations: 1 }) } } },
    ['Done?', write('a.txt', 'good'), 'Done.'],
    hookFiles({ check: NEEDS_FILE }),
  );
  const outcome = await s.send();
  expect(outcome).toMatchObject({ kind: 'completed', reply: 'Done.' });
  expect(outcome.messages[2]).toMatchObject({
    note: 'after',
    text: expect.stringMatching(/^\[after\].*Write it well/),
  });
});

it("gives a hook the runtime's authority: past the state's rules, within the workflow's", async () => {
  const probe = `for (const file_path of ['skills/open/a.txt', 'skills/shut/a.txt', 'workflows/main/workflow.yaml'])
    console.log(await tools.readFile({ file_path }).catch((error) => error.message))`;
  const skill = (slug) => ({
    [`skills/${slug}/SKILL.md`]: '---\ndescription: Data.\n---\n',
    [`skills/${slug}/a.txt`]: slug,
  });
  const files = { ...hookFiles({ probe }).files, ...skill('open'), ...skill('shut') };
  const s = await scenario(
    flow({ before: script('probe'), tools: { forbid: ['read_file'] } }, null, { skills: { forbid_always: ['shut'] } }),
    ['Ok.'],
    { files },
  );
  await s.send();
  expect(s.events('hook.finished')[0].console).toEqual([
    'open',
    expect.stringMatching(/^Tool 'read_file' failed: .*forbidden/),
    expect.any(String),
  ]);
  expect(s.events('call.finished').map(({ refusal }) => refusal?.rule)).toEqual([
    undefined,
    'skill.forbidden',
    'zone.governance-plane',
  ]);
});

describe('a rubric', () => {
  const graded = flow(
    { after: { rubric: { instructions: 'Judge the tone.', model: 'strict', max_iterations: 1 } } },
    null,
    { settings: { model: 'cheap' } },
  );
  const verdict = (verdict, reason = 'Because.') => calls('submit_verdict', { verdict, reason });

  it('is a conversation of its own, which the agent never sees, and which can only read', async () => {
    const s = await scenario(graded, [
      advance('done'),
      together(calls('ls'), write('a.txt', 'a')),
      verdict('correct', 'Too curt.'),
      advance('done'),
      'Sure: ```json\n{"verdict": "ok"}\n```',
      'Ok.',
    ]);
    const outcome = await s.send();
    expect(outcome).toMatchObject({ state: 'done', usage: { calls: 6 } });
    const [agent, grader] = s.model.requests;
    expect(grader).toMatchObject({
      model: 'strict',
      messages: [{ role: 'system', content: 'Judge the tone.' }, { role: 'user' }],
    });
    expect(JSON.parse(grader.messages[1].content)).toMatchObject({
      userRequest: 'Go.',
      state: 'work',
      phase: 'after',
      history: [{ role: 'user', content: 'Go.' }, { role: 'assistant' }],
    });
    expect(systemOf(agent)).toContain('rubric');
    expect(JSON.stringify(s.model.requests.at(-1))).not.toContain('Judge the tone');
    expect(s.results()[0]).toContain('Too curt.');
    expect(s.events('file.changed')).toEqual([]);
  });

  it.each([
    ['Looks fine to me!', 'veto'],
    [verdict('pass'), 'veto'],
    [{ status: 400 }, 'error'],
  ])('never passes on %j', async (answer, expected) => {
    const s = await scenario(graded, [advance('done'), answer, 'Hm.']);
    expect((await s.send()).state).toBe('work');
    expect(verdicts(s)).toEqual([expected]);
  });
});

describe("the agent's scripts", () => {
  const skills = {
    'skills/sums/SKILL.md': '---\ndescription: Adds.\n---\n',
    'skills/sums/scripts/add.js': 'kept + args.n + args.variables.base',
  };

  it('share one scope for the turn, and only skill files can be run', async () => {
    const run = (file_path) => calls('archmax_run', { file_path, args: { n: 2 } });
    const replies = [
      evaluate('const kept = ${{base}} * 10; console.warn("hi")'),
      run('skills/sums/scripts/add.js'),
      run('scratchpad/x.js'),
      'Ok.',
      evaluate('kept'),
      'Ok.',
    ];
    const s = await scenario({ states: { work: { ...START, skills: { allow: ['sums'] } } } }, replies, {
      files: skills,
    });
    await s.send({ variables: { base: 4 } });
    await s.send();
    expect(s.results()).toEqual([
      '[warn] hi',
      '→ 46',
      expect.stringContaining('BLOCKED'),
      expect.stringMatching(/^ReferenceError/),
    ]);
  });

  it('are governed as the state is, and lose no edit when they make several at once', async () => {
    const code = `await tools.writeFile({ file_path: 'a.txt', content: 'a b' });
      await Promise.all([['a', '1'], ['b', '2']].map(([old_string, new_string]) => tools.editFile({ file_path: 'a.txt', old_string, new_string })));
      [await tools.removeFile({ file_path: 'a.txt' }).catch(() => 'refused'), 'removeFile' in { ...tools }, typeof tools.archmaxAdvance].join()`;
    const s = await scenario({ states: { work: { ...START, tools: { forbid: ['remove_file'] } } } }, [
      evaluate(code),
      'Ok.',
    ]);
    await s.send();
    expect(s.results()).toEqual(['→ refused,false,undefined']);
    expect(s.file('a.txt')).toBe('1 2');
  });

  it('have a long result saved to a file that the agent can read', async () => {
    const s = await scenario({ states: { work: START } }, [
      { calls: [{ id: 'c1', name: 'archmax_eval', args: { code: '"x".repeat(90000)' } }] },
      'Ok.',
    ]);
    await s.send();
    expect(s.results()[0]).toContain('large_tool_results/c1.txt');
    expect(s.results()[0].length).toBeLessThan(5000);
    expect(s.file('large_tool_results/c1.txt')).toHaveLength(90_002);
  });
});
