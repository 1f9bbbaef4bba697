import { chmodSync, readdirSync, readFileSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { batchStoreOf } from '#core/adapters/batches/store.ts';
import { listSessions } from '#core/adapters/journal/testing/stored.ts';
import { loopback } from '#core/adapters/tools/testing/loopback.ts';
import { send } from '#core/engine/inputs/send.ts';
import { slotsOf } from '#core/engine/session/slots.ts';
import { approvals, sent } from '#core/engine/testing/approvals.ts';
import { startBank } from '#core/engine/testing/bank.ts';
import { calls, edges, scenario, START, workflowFiles } from '#core/engine/testing/scenario.ts';
import { openFolder, tempFolder, tempWorkspace } from '#core/testing/folders.ts';
import { logFileOf } from '#core/workspace/logging/log.ts';
import { originalOf } from '#core/workspace/place.ts';
import { applyRetention } from '../archive/retention.ts';
import { addFiring, folderWithAutomation, setClock } from '../automation/testing/folder.ts';
import { startBatch } from '../batches/run.ts';
import { backUp } from './backup.ts';
import { drain } from './drain.ts';
import { restore } from './restore.ts';

const ONE_STATE = { states: { work: START } };
const HOURLY = '[schedules.a]\nworkflow = "job"\ncron = "0 * * * *"';
const idsOf = ({ workspace }) => listSessions(workspace).map(({ sessionId }) => sessionId);
const backupFile = () => join(tempFolder(), 'my backup.db');
const fromProgram = ({ workspace }, session) =>
  send(workspace, { workflow: 'main', trigger: 'manual', message: 'Go.', session, origin: 'api' });

async function restored(root, file, env, options) {
  const command = openFolder(root, { env });
  const result = await restore(command.workspace, file, options);
  await command.core.close();
  return { ...openFolder(root, { env }), result };
}

describe('a backup', () => {
  it('comes back whole, and asks before an effect that may have been caused since', async () => {
    const s = await approvals();
    const file = backupFile();
    for (const session of ['early', 'late']) await s.send({ session, message: session });
    await s.decide('done', { session: 'early' });
    expect(await backUp(s.workspace, file)).toEqual({ sessions: 2 });
    await s.decide('done', { session: 'late' });
    await s.send({ session: 'newer', message: 'newer' });
    await expect(restored(s.root, file, s.core.env, { force: true })).rejects.toThrow('open in another process');
    await s.core.close();
    await expect(restored(s.root, file, s.core.env)).rejects.toThrow('--force');

    const next = await restored(s.root, file, s.core.env, { force: true });
    expect([next.result.unfinished, idsOf(next), originalOf(next.workspace)]).toEqual([
      ['late'],
      ['late', 'early'],
      undefined,
    ]);
    expect(readdirSync(next.result.replaced)).toEqual(['.journal', 'early', 'late', 'newer']);
    const decide = async (to) => (await next.call('sessions.decide', { session: 'late', to, wait: true })).outcome;
    expect((await decide('done')).pending).toMatchObject({
      kind: 'repeat-effect',
      instructions: expect.stringContaining('backup'),
    });
    expect((await decide('skip')).kind).toBe('completed');
    expect(sent(s)).toEqual(['count early', 'count late']);
    expect(readFileSync(join(s.root, 'sessions/late/id.txt'), 'utf8')).toBe('late');
  });

  it('asks too when a step that had failed after approval is retried', async () => {
    const bank = await startBank();
    const review = { ...START, type: 'human', instructions: 'Pay?', transitions: edges('pay') };
    const replies = [
      'Waiting.',
      calls('archmax_raise', { code: 'down', reason: 'No bank.' }),
      calls('http_request', { method: 'POST', url: `${bank.url}/pay` }),
    ];
    const s = await scenario({ states: { review, pay: { tools: { allow: [bank.grant] } } } }, replies);
    const file = backupFile();
    await s.send();
    expect((await s.decide('pay')).kind).toBe('failed');
    await backUp(s.workspace, file);
    await s.core.close();
    const next = await restored(s.root, file, s.core.env, { force: true });
    const { outcome } = await next.call('sessions.resume', { session: 's', wait: true });
    expect([outcome.pending?.kind, bank.posted]).toEqual(['repeat-effect', []]);
  });

  it('fires nothing that was due, or waited, when it was made', async () => {
    setClock('2026-03-02T08:59:00Z');
    const { root, mock, start } = await folderWithAutomation(HOURLY);
    const first = await start();
    const file = backupFile();
    slotsOf(first.workspace).close();
    const request = { workflow: 'job', trigger: 'manual', message: 'Go.', variables: {} };
    await addFiring(first.workspace, { id: 'f', session: 'f', kind: 'schedule', name: 'a', dueAt: 0, request });
    await backUp(first.workspace, file);
    await first.core.close();
    rmSync(join(root, 'sessions'), { recursive: true });
    vi.setSystemTime('2026-03-02T09:30:00Z');
    expect((await restored(root, file, first.core.env)).result.droppedFirings).toEqual(['f']);
    await (await start()).settled('failed');
    expect(mock.requests).toEqual([]);
  });

  it('runs no row of a batch that may have run since, until that is asked for', async () => {
    const s = await scenario(ONE_STATE, () => 'Ok.');
    const columns = [{ name: 'message', input: 'message' }];
    await batchStoreOf(s.workspace).save({
      id: 'b',
      workflow: 'main',
      trigger: 'manual',
      kind: 'upload',
      columns,
      notes: [],
    });
    const rows = [1, 2].map((number) => ({ identity: `row-${number}`, number, cells: { message: 'Go.' } }));
    await batchStoreOf(s.workspace).setRows('b', rows);
    const callsAfter = async ({ workspace }, options) => (
      await (
        await startBatch(workspace, 'b', options)
      ).done,
      s.model.requests.length
    );
    const file = backupFile();
    await callsAfter(s, { trial: true });
    await backUp(s.workspace, file);
    expect(await callsAfter(s, {})).toBe(2);
    const next = await restored(tempFolder(workflowFiles({ main: ONE_STATE })), file, s.model.env);
    expect([await callsAfter(next, {}), await callsAfter(next, { retryFailed: true })]).toEqual([2, 3]);
  });

  it('is a copy in another folder, and a file that is none changes nothing', async () => {
    const s = await scenario(ONE_STATE, ['Ok.']);
    await s.send();
    const file = backupFile();
    for (let round = 0; round < 2; round++) await backUp(s.workspace, file);
    await expect(backUp(s.workspace, join(s.root, 'workflows/main/workflow.yaml'))).rejects.toThrow('is no backup');
    await expect(backUp(s.workspace, join(s.root, 'none/a.db'))).rejects.toThrow('There is no folder');
    const elsewhere = await restored(tempFolder(), file);
    expect([idsOf(elsewhere), originalOf(elsewhere.workspace)]).toEqual([['s'], s.root]);

    await s.core.close();
    truncateSync(file, 20_000);
    await expect(restored(s.root, file, {}, { force: true })).rejects.toMatchObject({ code: 'unreadable-file' });
    expect(idsOf(openFolder(s.root))).toEqual(['s']);
  });
});

// Neither the superuser nor Windows heeds a folder's mode.
it.skipIf(!process.getuid?.())('reads a read-only workspace, and refuses to change it', async () => {
  const s = await scenario(ONE_STATE, () => 'Ok.');
  await s.send();
  await s.core.close();
  const folder = join(s.root, 'sessions/.journal');
  chmodSync(folder, 0o555);
  onTestFinished(() => chmodSync(folder, 0o755));
  const { call, workspace } = openFolder(s.root, { env: s.model.env });
  expect(await call('sessions.get', { session: 's' })).toMatchObject({ status: 'completed' });
  expect(await backUp(workspace, backupFile())).toEqual({ sessions: 1 });
  await expect(call('sessions.send', { workflow: 'main' })).rejects.toThrow('read-only');
});

it('has sessions from the API wait for a slot, where they can be cancelled', async () => {
  const files = { 'signalbox.toml': 'limits.parallel_sessions = 1' };
  const s = await scenario(ONE_STATE, [{ hang: true }, 'Ok.'], { files });
  const [, , last] = [await fromProgram(s, 'a'), await fromProgram(s, 'b'), await fromProgram(s, 'c')];
  await expect.poll(() => [s.model.requests.length, slotsOf(s.workspace).counts.waiting]).toEqual([1, 2]);
  for (const session of ['b', 'a']) await s.settle('sessions.cancel', { session });
  expect([(await last.outcome).kind, s.model.requests.length]).toEqual(['completed', 2]);
});

describe('draining', () => {
  it('lets a running session finish, and takes no new one', async () => {
    const { promise: reply, resolve } = Promise.withResolvers();
    const s = await scenario(ONE_STATE, () => reply);
    await s.send({ wait: false });
    const drained = drain(s.core, 60_000, s.core.closing);
    await expect(s.send({ session: 'new' })).rejects.toMatchObject({ code: 'closed' });
    resolve('Done.');
    await drained;
    expect(listSessions(s.workspace)).toMatchObject([{ status: 'completed' }]);
  });

  it('begins no effect that it would cut off, and leaves it to the next start', async () => {
    let posts = 0;
    const { url } = await loopback((_, response) => response.end(String(++posts)));
    const post = calls('http_request', { url, method: 'POST' });
    const spec = { states: { work: { ...START, tools: { allow: [{ tool: 'http_request', args: { url: [url] } }] } } } };
    const s = await scenario(spec, [() => (slotsOf(s.workspace).close(), post), 'Done.']);
    await s.send({ wait: false });
    await expect.poll(() => s.events('model.replied')).toHaveLength(1);
    await drain(s.core, 0, s.core.closing);
    await new Promise((resolve) => setTimeout(resolve, 300));
    await s.core.close();
    expect(posts).toBe(0);
    const { outcome } = await openFolder(s.root, { env: s.model.env }).call('sessions.resume', {
      session: 's',
      wait: true,
    });
    expect([outcome.kind, posts]).toEqual(['completed', 1]);
  });
});

it('logs and counts each firing and failure, with no secret', async () => {
  setClock('2026-03-02T08:59:00Z');
  const secret = 'tok-4f9a2c7e1b8d';
  const script = () => ({ status: 400, message: `No ${secret}` });
  const { start } = await folderWithAutomation(HOURLY, { script, files: { '.env': `CRM_TOKEN=${secret}` } });
  const { core, call, settled } = await start();
  vi.setSystemTime('2026-03-02T09:00:01Z');
  const [{ session }] = await settled('failed');
  const logged = () => readFileSync(logFileOf(core), 'utf8');
  await expect
    .poll(() => logged().trimEnd().split('\n').map(JSON.parse))
    .toMatchObject([
      { level: 'info', message: 'Firing started', kind: 'schedule', binding: 'a', session },
      { level: 'error', message: 'Session failed', workflow: 'job', code: 'turn-error', session },
    ]);
  expect(logged()).not.toContain(secret);
  expect((await call('app.metrics', {})).split('\n')).toEqual(
    expect.arrayContaining([
      'signalbox_sessions{status="failed"} 1',
      'signalbox_sessions_stopped{until="person"} 1',
      'signalbox_firings_total{kind="schedule",binding="a",state="started"} 1',
      'signalbox_outcomes_total{workflow="job",status="failed"} 1',
    ]),
  );
  expect(await tempWorkspace().call('app.metrics', {})).toContain('signalbox_slots 32\n');
});

it('deletes old finished sessions once a time is set, but none that waits in the inbox', async () => {
  setClock('2026-01-01T12:00');
  const s = await scenario(ONE_STATE, ['Ok.', { status: 401 }, 'Ok.']);
  await s.send({ session: 'old' });
  await (
    await fromProgram(s, 'stopped')
  ).outcome;
  vi.setSystemTime('2026-03-01T12:00');
  await s.send({ session: 'new' });
  await applyRetention(s.workspace);
  expect(idsOf(s)).toHaveLength(3);
  await s.call('archive.setRetention', { days: 30 });
  expect([idsOf(s), await s.call('archive.retention', {})]).toEqual([['new', 'stopped'], { days: 30 }]);
});
