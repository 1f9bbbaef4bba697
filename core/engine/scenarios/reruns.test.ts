import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { countedCalls, countingServer } from '#core/adapters/tools/testing/counting.ts';
import { openFolder, writeFiles } from '#core/testing/folders.ts';
import { advance, calls, edges, evaluate, scenario, START, workflowFiles } from '../testing/scenario.ts';

const MAIL = { allow_always: ['mail__count', 'mail__crash'] };
const CRASH = `await tools.mail__crash({ id: 'b' });`;

async function mailing(states, replies, { files = {}, workflows } = {}) {
  const s = await scenario({ tools: MAIL, states }, replies, {
    workflows,
    files: { '.mcp.json': JSON.stringify({ mcpServers: { mail: countingServer() } }), ...files },
  });
  return { ...s, sent: () => countedCalls(join(s.root, 'count.log')) };
}

const proceed = (s, { pending }, more) => s.settle('debug.proceed', { request: pending.id, ...more });

describe('a script that parks and runs again', () => {
  const SCOPED = [evaluate(`const id = 'a'`), evaluate(`await tools.mail__count({ id }); ${CRASH} id`), 'Ok.'];

  it('finds the declarations of earlier scripts', async () => {
    const s = await mailing({ work: START }, SCOPED);
    await s.send();
    await s.decide('happened');
    expect(s.results()[1]).toBe('→ a');
  });

  it('tells the agent of the effects that it no longer reaches, when a restart has lost those', async () => {
    const s = await mailing({ work: START }, SCOPED);
    await s.send();
    await openFolder(s.root, { env: s.model.env }).call('sessions.decide', {
      session: 's',
      to: 'happened',
      wait: true,
    });
    expect(s.results()[1]).toMatch(/^ReferenceError[^]*mail__count {"id":"a"}\nmail__crash {"id":"b"}/);
  });

  it('changes a file once, though its arguments vary', async () => {
    const edit = `await tools.editFile({ file_path: 'log', old_string: '.', new_string: 'x' + Math.random().toString(36).slice(2) + '-.' });`;
    const script = `await tools.writeFile({ file_path: 'log', content: '.' }); ${edit} ${CRASH}`;
    const s = await mailing({ work: START }, [evaluate(script), 'Ok.']);
    await s.send();
    await s.decide('happened');
    expect(s.file('log')).toMatch(/^x\w+-\.$/);
  });

  it('gets past a breakpoint, though its arguments vary', async () => {
    const script = evaluate(`await tools.writeFile({ file_path: 'a', content: String(Math.random()) })`);
    const s = await scenario({ states: { work: START } }, [script, 'Ok.']);
    const paused = await s.send({ breakpoints: { tools: ['write_file'] } });
    expect((await proceed(s, paused)).kind).toBe('completed');
  });

  it("does not give one branch's new call the result of another's earlier one", async () => {
    // The first branch is held back the first time, and is the quicker the second.
    const source = `await Promise.all([
      args.variables.go && tools.mail__count({ id: 'late' }),
      tools.ls({}).then(() => tools.mail__count({ id: 'early' })).then(() => tools.grep({ pattern: 'x' })),
    ]); ok()`;
    const files = { 'workflows/main/hooks/both.js': source };
    const s = await mailing({ work: { ...START, before: { script: 'hooks/both.js' } } }, ['Ok.'], { files });
    const paused = await s.send({ breakpoints: { tools: ['grep'] } });
    await s.settle('debug.editVariables', { request: paused.pending.id, variables: { go: true } });
    await proceed(s, paused);
    expect(s.sent()).toEqual(['count early', 'count late']);
  });
});

it('gives a code state that runs again the variables that it was entered with', async () => {
  const source = `await tools.archmax_set_variables({ variables: { n: (args.variables.n ?? 0) + 1 } }); ${CRASH}
    await tools.archmax_add_message({ text: String(args.variables.n) })`;
  const files = { 'workflows/main/scripts/tally.js': source };
  const s = await mailing({ tally: { ...START, type: 'code', script: 'scripts/tally.js' } }, [], { files });
  await s.send();
  expect(await s.decide('happened')).toMatchObject({ reply: 'undefined', variables: { n: { value: 1 } } });
});

describe('a question about an unknown outcome', () => {
  it('does not have the hook that parked start over', async () => {
    const files = { 'workflows/main/hooks/notify.js': `${CRASH} ok()` };
    const work = { ...START, after: { script: 'hooks/notify.js' } };
    const s = await mailing({ work }, ['Done.', 'I cannot tell.', 'Done again.'], { files });
    await s.send();
    await s.settle('sessions.reply', { message: 'Did it go?' });
    expect((await s.decide('happened')).kind).toBe('completed');
    expect(s.sent()).toEqual(['crash b']);
  });

  it("does not leave its answer at the end of the agent's next request", async () => {
    const s = await mailing({ work: START }, [calls('mail__crash'), 'I cannot tell.', 'Ok.']);
    await s.send();
    await s.settle('sessions.reply', { message: 'Did it go?' });
    await s.decide('happened');
    expect(s.model.requests.at(-1).messages.at(-1).role).toBe('tool');
  });
});

it("resumes a sub-workflow whose model failed where it was, and not from the caller's call", async () => {
  const work = { ...START, tools: { allow: ['archmax_workflow_kid'] } };
  const replies = [calls('archmax_workflow_kid'), calls('mail__count', { id: 'a' }), { status: 401 }, 'Sent.', 'Ok.'];
  const s = await mailing({ work }, replies, { workflows: { kid: { tools: MAIL, states: { job: START } } } });
  expect((await s.send()).exit).toMatchObject({
    code: 'turn-error',
    reason: expect.stringContaining("sub-workflow 'kid'"),
  });
  expect((await s.settle('sessions.resume')).kind).toBe('completed');
  expect([s.results(), s.sent()]).toEqual([['Sent.'], ['count a']]);
});

it('answers the call, and goes on, when its server cannot start', async () => {
  const broken = JSON.stringify({ mcpServers: { mail: { command: 'signalbox-no-such-program' } } });
  const s = await mailing({ work: START }, [
    () => (writeFiles(s.root, { '.mcp.json': broken }), calls('mail__count')),
    calls('archmax_raise', { code: 'down', reason: 'No mail.' }),
  ]);
  await s.send();
  expect(s.results()[0]).toMatch(/^Error: /);
});

it('does not take a broken signalbox.toml for the failure of a hook', async () => {
  const work = { ...START, after: { script: 'hooks/look.js' }, transitions: edges('done') };
  const files = { 'workflows/main/hooks/look.js': `await tools.ls({}); await tools.ls({}); ok()` };
  const s = await scenario({ states: { work, done: null } }, [advance('done'), 'Ok.'], { files });
  const stop = s.core.events.subscribe(() => {
    if (s.events('call.finished').length === 0) return;
    stop();
    writeFiles(s.root, { 'signalbox.toml': '[' });
  });
  expect((await s.send()).exit.code).toBe('turn-error');
  expect(s.events('hook.finished')).toEqual([]);
  writeFiles(s.root, { 'signalbox.toml': '' });
  expect(await s.settle('sessions.resume')).toMatchObject({ kind: 'completed', state: 'done' });
});

it("judges a move by the current version's hooks once the session has moved to it", async () => {
  const spec = (first) => ({
    states: {
      work: { ...START, after: [{ script: first }, { script: 'hooks/look.js' }], transitions: edges('done') },
      done: null,
    },
  });
  const hooks = { 'yes.js': 'ok()', 'no.js': `veto('No.')`, 'look.js': 'await tools.ls({}); ok()' };
  const files = Object.fromEntries(Object.entries(hooks).map(([name, text]) => [`workflows/main/hooks/${name}`, text]));
  const s = await scenario(spec('hooks/yes.js'), [advance('done'), 'Ok.'], { files });
  await s.send({ breakpoints: { tools: ['ls'] } });
  writeFiles(s.root, workflowFiles({ main: spec('hooks/no.js') }));
  expect((await s.settle('sessions.moveToCurrentVersion')).state).toBe('work');
});
