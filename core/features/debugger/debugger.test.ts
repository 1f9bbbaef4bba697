import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import { edges, scenario, START, write } from '#core/engine/testing/scenario.ts';
import { openFolder } from '#core/testing/folders.ts';
import { restoreBreakpoints } from './breakpoints.ts';

const ONE_STATE = { states: { work: START } };
const recorded = (replies) => ({
  'workflows/main/tests/demo.recording.yaml': stringify({ version: 1, scripted: true, replies }),
});
const DEMO = { replies: { kind: 'recording', name: 'demo' } };

it("keeps a session's breakpoints over a restart", async () => {
  const { send, root, core, model } = await scenario(ONE_STATE, [write('a.md', 'x'), write('b.md', 'x')]);
  const { pending } = await send({ breakpoints: { tools: ['write_file'] } });
  const again = openFolder(root, { env: { ...model.env, SIGNALBOX_HOME: core.home } });
  await expect
    .poll(async () => {
      await restoreBreakpoints(again.workspace);
      return (await again.call('debug.breakpoints', { session: 's' })).tools;
    })
    .toEqual(['write_file']);
  const { outcome } = await again.call('debug.proceed', { session: 's', request: pending.id, wait: true });
  expect(outcome.pending.call.args.file_path).toBe('b.md');
});

it('takes a follow-up for as long as the recording has a reply, and then leaves the session as it is', async () => {
  const files = recorded(['One.', 'Two.'].map((text) => ({ state: 'work', text })));
  const { send, settle, call } = await scenario(ONE_STATE, [], { files });
  const followUp = () => settle('debug.followUp', { message: 'More?', breakpoints: {} });
  await send(DEMO);
  expect((await followUp()).reply).toBe('Two.');
  await expect(followUp()).rejects.toMatchObject({ code: 'recording-over' });
  expect((await call('sessions.get', { session: 's' })).status).toBe('completed');
});

it('resumes on another model, or on that of the workflow', async () => {
  const reply = ({ model }) => (model === 'mock' ? 'Done.' : { status: 404, message: 'No such model.' });
  const { send, settle, model } = await scenario(ONE_STATE, reply);
  await send({ replies: { kind: 'provider', model: 'mokc' } });
  expect((await settle('sessions.resume', { model: 'mocc' })).status).toBe('failed');
  expect((await settle('sessions.resume', { model: '' })).status).toBe('completed');
  expect(model.requests.flatMap((request) => request.model ?? [])).toEqual(['mokc', 'mocc', 'mock']);
});

it('ends the children of a session that has failed for good', async () => {
  const asks = { states: { ask: { ...START, type: 'human', transitions: edges('end') }, end: {} } };
  const files = recorded([
    { state: 'work', calls: [{ tool: 'archmax_workflow_asks' }, { tool: 'archmax_workflow_mute' }] },
  ]);
  const spec = { ...ONE_STATE, tools: { allow_always: ['archmax_workflow_asks', 'archmax_workflow_mute'] } };
  const { send, call } = await scenario(spec, [], { files, workflows: { asks, mute: ONE_STATE } });
  expect((await send(DEMO)).exit.code).toBe('replay-diverged');
  const sessions = await call('sessions.list', { children: true });
  expect(sessions.map(({ status }) => status)).toEqual(['failed', 'failed', 'failed']);
});

it('says which file of an earlier start has gone with its session', async () => {
  const { send } = await scenario(ONE_STATE, ['Done.']);
  await send();
  const files = { scan: { name: 'scan.png', hash: 'a'.repeat(64) } };
  await expect(send({ session: 't', files })).rejects.toThrow('scan.png was deleted with the session that had it');
});
