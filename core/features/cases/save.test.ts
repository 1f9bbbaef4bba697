import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { applyEdits } from '#core/domain/editing/apply.ts';
import { renameStateInTests } from '#core/domain/editing/rename.ts';
import { advance, calls, edges, set, START, together, write } from '#core/engine/testing/scenario.ts';
import { ONE_STATE, REVIEW, suite, TESTS, webServer } from './testing/suites.ts';

async function open(spec, replies, options) {
  const opened = await suite(spec, {}, replies, options);
  /** Saves a session, requires its replay to pass with no model, and gives the case as it is written. */
  async function save(session = 's', title = 'Kept') {
    const asked = opened.model.requests.length;
    const saved = await opened.call('cases.save', { session, title });
    expect(saved.result.verdict).toEqual({ status: 'passed', failures: [] });
    expect(opened.model.requests).toHaveLength(asked);
    const { diagnostics } = await opened.call('workflows.validate', { workflow: 'main' });
    expect(diagnostics.filter(({ file }) => file.startsWith(TESTS))).toEqual([]);
    return { ...saved, ...parse(opened.read(saved.file)) };
  }
  return { ...opened, save };
}

describe('a saved session replays', () => {
  it('with what an approver corrected', async () => {
    const files = { 'signalbox.toml': '[decisions."main.review"]\neditable = ["seats"]' };
    const replies = [together(set({ seats: 40 }), advance('review')), 'The approver has it.', 'Booked.'];
    const { send, decide, save } = await open(REVIEW, replies, { files });
    await send();
    await decide('done', { set: { seats: '30' } });
    expect((await save()).steps).toContainEqual({ decide: expect.objectContaining({ set: { seats: 30 } }) });
  });

  it('with its sends, questions, decisions, deliveries and follow-ups', async () => {
    const wait = calls('archmax_wait', { reason: 'payment' });
    const { send, settle, decide, deliver, save } = await open(REVIEW, [
      together(
        set({ title: 'A room', seats: 40 }),
        write('skills/a.md', 'x'),
        calls('read_file', { file_path: 'none' }),
      ),
      { calls: [{ name: 'ls', args: '{broken' }] },
      advance('review'),
      { status: 400 },
      'The approver has it.',
      wait,
      'Waiting.',
      'Paid.',
      'You are welcome.',
    ]);
    await send({ variables: { day: 'fri' } });
    await settle('sessions.reply', { message: 'Who has it?' });
    await decide('done', { comment: 'Fine: go.' });
    await deliver('paid', { variables: { sum: 5 } });
    await send({ message: 'Thanks.' });
    const parked = { parked: { channel: 'decision', state: 'review' } };
    expect(await save()).toMatchObject({
      id: 'kept',
      caveats: [],
      variables: { day: 'fri' },
      steps: [
        { send: 'Go.' },
        parked,
        { send: 'Who has it?' },
        parked,
        { decide: { choice: 'When done is next.', to: 'done', comment: 'Fine: go.' } },
        { parked: { channel: 'input', state: 'done' } },
        { deliver: { trigger: 'paid', variables: { sum: 5 } } },
        { succeeded: true },
        { send: 'Thanks.' },
        { succeeded: true },
        { blockedTool: { name: 'write_file', input: { file_path: 'skills/a.md' } } },
        { variables: { expect: { seats: 40 } } },
      ],
    });
  });

  it('with its trigger and its attachments, byte for byte', async () => {
    const spec = { states: { work: { triggers: { form: { requires: [{ name: 'scan', type: 'file' }] } } } } };
    const bytes = Buffer.from([0, 255, 13, 10]);
    const file = (name) => ({ name, base64: bytes.toString('base64') });
    const { send, save, root, call } = await open(spec, ['Got it.']);
    await send({
      trigger: 'form',
      message: undefined,
      files: { scan: file('scan ж.png'), other: file('x.test.yaml') },
    });
    const { workspace, trigger } = await save();
    expect(trigger).toEqual({ id: 'form' });
    expect(readFileSync(join(root, TESTS, workspace['scratchpad/attachments/scan ж.png'].from))).toEqual(bytes);
    expect(await call('cases.list', { workflow: 'main' })).toHaveLength(1);
  });

  it("with parallel children, a child's decision, a rubric and outside calls, from any session of the tree", async () => {
    const web = await webServer('7');
    const hook = "export default async ({ tools }) => (await tools.httpRequest({ url: URL })).includes('7');";
    const child = {
      tools: { allow_always: [web.grant] },
      states: {
        ...REVIEW.states,
        draft: { ...REVIEW.states.draft, after: [{ script: 'hooks/a.js' }, { rubric: { instructions: 'Judge.' } }] },
      },
    };
    const reply = ({ messages, tools }) => {
      const said = JSON.stringify(messages);
      if (tools.some((tool) => tool.function.name === 'submit_verdict')) return '{"verdict": "ok"}';
      if (said.includes('Current state: draft')) return advance('review');
      if (messages.some(({ role }) => role === 'tool')) return 'Done.';
      return together(calls('archmax_workflow_child', { n: 1 }), calls('archmax_workflow_child', { n: 2 }));
    };
    const { send, decide, save, call, read } = await open(
      { ...ONE_STATE, tools: { allow_always: ['archmax_workflow_child'] } },
      reply,
      {
        workflows: { child },
        files: { 'workflows/child/hooks/a.js': hook.replace('URL', JSON.stringify(web.url)) },
      },
    );
    await send();
    await decide('done');
    await decide('done');
    expect((await save('s~2')).steps.slice(-4)).toEqual([
      { succeeded: true },
      { ranWorkflow: { workflow: 'child' } },
      ...['hooks/a.js', 'rubric#1'].map((hook) => ({
        ranHook: { workflow: 'child', state: 'draft', phase: 'after', hook },
      })),
    ]);
    expect(web.requests()).toBe(2);

    await call('authoring.rename', { workflow: 'child', to: 'helper' });
    const file = `${TESTS}/kept.recording.yaml`;
    const renamed = applyEdits(read(file), renameStateInTests(file, read(file), 'helper', 'draft', 'outline'));
    expect([read(file), renamed].map((text) => /\bdraft\b/.test(text))).toEqual([true, false]);
  });

  it('when a person played the agent', async () => {
    const { send, settle, decide, save } = await open(REVIEW);
    const play = ({ pending }, move) => settle('debug.play', { request: pending.id, ...move });
    await play(await send({ replies: { kind: 'person' } }), {
      calls: [{ tool: 'archmax_advance', args: { to: 'review', reason: 'ok' } }],
    });
    await play(await decide('done'), { text: 'Closed.' });
    expect((await save()).steps.at(-1)).toEqual({ reachedState: 'done' });
  });

  it('with a call as it was edited at a breakpoint', async () => {
    const { send, settle, save, file } = await open(ONE_STATE, [write('skills/a.md', 'x'), 'Done.']);
    const { pending } = await send({ breakpoints: { refusals: true } });
    await settle('debug.proceed', {
      request: pending.id,
      call: { tool: 'write_file', args: { file_path: 'b.md', content: 'y' } },
    });
    expect(file('b.md', (await save()).result.sessionId)).toBe('y');
  });

  it('from a fork at any step', async () => {
    const reply = ({ messages }) =>
      JSON.stringify(messages).includes('Current state: draft') ? advance('review') : 'Said.';
    const { send, decide, settle, events, save } = await open(REVIEW, reply);
    await send();
    await decide('done');
    for (let seq = 1; seq <= events('turn.ended')[0].seq; seq++) {
      const { sessionId: session, kind } = await settle('debug.fork', { seq });
      if (kind === 'parked') await decide('done', { session });
      expect((await save(session)).id).toBe(seq === 1 ? 'kept' : `kept-${seq}`);
    }
  });

  it('though it has moved the mount file that it read', async () => {
    const spec = { ...ONE_STATE, mounts: { allow_always: [{ mount: 'box', access: 'read_write' }] } };
    const files = { 'signalbox.toml': '[mounts.box]\npath = "box"\nwritable = true\n', 'box/in': 'x' };
    const replies = [
      calls('read_file', { file_path: '/box/in' }),
      calls('move_file', { source: 'box/in', destination: 'box/out' }),
      'Done.',
    ];
    const { send, save, root } = await open(spec, replies, { files });
    await send();
    await save();
    expect(readdirSync(join(root, 'box'))).toEqual(['out']);
  });

  it('to a raise, or a rejection', async () => {
    const spec = { states: { work: { ...START, budget: { maxTurns: 1 }, transitions: edges('end') }, end: {} } };
    const { send, save } = await open(spec, [
      calls('archmax_raise', { code: 'full', reason: 'No room.' }),
      calls('ls'),
    ]);
    await send();
    await send({ session: 't' });
    expect((await save()).steps[1]).toEqual({ raised: 'full' });
    expect((await save('t')).steps).toEqual([{ send: 'Go.' }, { noTraversal: true }]);
  });

  it('when it was stopped, and a follow-up finished it', async () => {
    const { call, model, send, decide, settle, save } = await open(REVIEW, [write('a.md', 'x'), { hang: true }]);
    await call('sessions.send', { workflow: 'main', session: 's', message: 'Go.' });
    await expect.poll(() => model.requests.length).toBe(2);
    await settle('sessions.cancel');
    model.push(advance('review'), 'Parked.', 'Parked again.', 'Closed.');
    await send({ message: 'Go on.' });
    await settle('sessions.cancel');
    await send({ message: 'Ask again.' });
    await decide('done');
    const { caveats, steps } = await save();
    expect(caveats).toEqual([expect.stringContaining('as one turn')]);
    expect(steps.filter((step) => step.send ?? step.succeeded)).toEqual([{ send: 'Go.' }, { succeeded: true }]);
  });

  it('when it was stopped at a call, or while it waited', async () => {
    const wait = calls('archmax_wait', { reason: 'payment' });
    const { send, settle, save } = await open(ONE_STATE, [write('a.md', 'x'), wait, 'Waiting.', 'Done.']);
    await send({ breakpoints: { tools: ['write_file'] } });
    await settle('sessions.cancel');
    await send({ message: 'Wait instead.' });
    await settle('sessions.cancel');
    await send({ message: 'It is paid.' });
    expect((await save()).steps.flatMap(({ send }) => send ?? [])).toEqual(['Go.', 'It is paid.']);
  });

  it('when it was resumed after an output limit', async () => {
    const { send, decide, settle, save } = await open(REVIEW, [
      { text: 'Half a', truncated: true },
      advance('review'),
      'Parked.',
      'Closed.',
    ]);
    expect((await send()).status).toBe('failed');
    await settle('sessions.resume');
    await decide('done');
    expect((await save()).caveats).toEqual([]);
  });

  it('up to a turn that broke down, and says so', async () => {
    const { send, decide, save } = await open(REVIEW, [advance('review'), 'Parked.']);
    await send();
    await decide('done');
    expect(await save()).toMatchObject({
      caveats: [expect.stringContaining('stops before')],
      steps: [{ send: 'Go.' }, {}],
    });
  });
});

it('refuses a session that never came to rest, and writes nothing', async () => {
  const { send, call, root } = await open(ONE_STATE);
  await send();
  await expect(call('cases.save', { session: 's', title: 'A' })).rejects.toThrow('cannot be saved yet');
  expect(readdirSync(join(root, 'workflows/main'))).toEqual(['workflow.yaml']);
});

it('leaves no file behind when a later one cannot be written', async () => {
  const spec = { states: { work: { triggers: { form: { requires: [{ name: 'scan', type: 'file' }] } } } } };
  const { send, call, root } = await open(spec, ['Got it.']);
  await send({ trigger: 'form', message: undefined, files: { scan: { name: 'scan.png', base64: 'AA==' } } });
  mkdirSync(join(root, TESTS));
  symlinkSync('nowhere', join(root, TESTS, 'a.files'));
  await expect(call('cases.save', { session: 's', title: 'A' })).rejects.toThrow('a.files');
  expect(readdirSync(join(root, TESTS))).toEqual(['a.files']);
});

it('makes a safe file name of any title', async () => {
  const { send, save } = await open(ONE_STATE, ['Hello.']);
  await send();
  const ids = [];
  for (const title of ['../../Счёт: №5', '???', 'CON', 'Demo']) ids.push((await save('s', title)).id);
  expect(ids).toEqual(['счёт-5', 'case', 'case-con', 'case-demo']);
});
