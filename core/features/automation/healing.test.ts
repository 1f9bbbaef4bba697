import { randomBytes } from 'node:crypto';
import { describe, expect, it, vi } from 'vitest';
import { databaseOf, listSessions } from '#core/adapters/journal/testing/stored.ts';
import { monitorSessions } from '#core/engine/inputs/monitor.ts';
import { send } from '#core/engine/inputs/send.ts';
import { slotsOf } from '#core/engine/session/slots.ts';
import { advance, calls, edges, scenario, START, write } from '#core/engine/testing/scenario.ts';
import { awakeTimeout } from '#core/platform/awake.ts';
import { openFolder, tempWorkspace, writeFiles } from '#core/testing/folders.ts';
import { addFiring, folderWithAutomation, setClock } from './testing/folder.ts';

const ONE_STATE = { states: { work: START } };
const statuses = ({ workspace }) => listSessions(workspace).map(({ status }) => status);
const inboxOf = async (s) => (await s.call('inbox.list', {})).items;
const fire = async ({ workspace }, session) =>
  (await send(workspace, { workflow: 'main', trigger: 'manual', message: session, session, origin: 'webhook' }))
    .outcome;

describe('an outage', () => {
  it('holds up unattended work, also in a sub-workflow, which goes on when the provider returns', async () => {
    setClock('2026-03-02T12:00');
    let isDown = true;
    const reply = (request) => {
      if (request.messages.at(-1).content === 'delegates') return calls('archmax_workflow_helper');
      return isDown ? { status: 503 } : 'Done.';
    };
    const spec = { states: { work: { ...START, tools: { allow: ['archmax_workflow_helper'] } } } };
    const s = await scenario(spec, reply, { workflows: { helper: ONE_STATE } });
    for (const id of ['plain', 'delegates']) await fire(s, id);
    await s.send({ session: 'typed' });
    expect(await inboxOf(s)).toMatchObject([
      { kind: 'stopped', resumeAt: expect.any(String), stopped: { sessions: ['plain', 'delegates'] } },
    ]);
    expect(await s.call('inbox.count', {})).toEqual({ total: 0 });

    isDown = false;
    vi.setSystemTime('2026-03-02T12:01');
    monitorSessions(s.workspace);
    await expect.poll(() => statuses(s)).toEqual(['completed', 'completed', 'failed']);
    expect([s.events('child.started', 'delegates').length, await inboxOf(s)]).toEqual([1, []]);
  });

  it('is waited out after a decision too, for a day, and then takes a person', async () => {
    setClock('2026-03-02T12:00');
    const review = { type: 'human', instructions: 'Check.', transitions: edges('pay') };
    const spec = { states: { work: { ...START, transitions: edges('review') }, review, pay: null } };
    const s = await scenario(spec, (_, index) => [advance('review'), 'Asked.'][index] ?? { status: 503 });
    await s.send();
    await s.decide('pay');
    expect((await inboxOf(s))[0].resumeAt).toBeDefined();
    vi.setSystemTime('2026-03-03T12:01');
    await s.settle('sessions.resume');
    expect(await s.call('inbox.count', {})).toEqual({ total: 1 });
  });

  it('stays in the inbox while a session is being tried again', async () => {
    let reply = { status: 503 };
    const s = await scenario(ONE_STATE, () => reply);
    await fire(s, 's');
    const items = await inboxOf(s);
    reply = { hang: true };
    await s.call('sessions.resume', { session: 's' });
    expect([statuses(s), items.length, await inboxOf(s)]).toEqual([['running'], 1, items]);
  });

  it('is not a reply that breaks off each time, which would be paid for each time', async () => {
    const s = await scenario(ONE_STATE, () => ({ text: 'Half', cut: true }));
    await fire(s, 'a');
    expect(await s.call('inbox.count', {})).toEqual({ total: 1 });
  });
});

it('groups what cannot heal by cause, to be resumed or given up together', async () => {
  let isMended = false;
  const s = await scenario(ONE_STATE, (request, index) => {
    const isKey = request.messages.at(-1).content.startsWith('key');
    return isMended ? 'Done.' : { status: isKey ? 401 : 400, message: `Refused (req_${index}x)` };
  });
  for (const id of ['key-1', 'key-2', 'other']) await fire(s, id);
  const [keys, other] = await inboxOf(s);
  expect([keys.title, keys.stopped.sessions, other.stopped.sessions]).toEqual([
    '2 sessions stopped on an error',
    ['key-1', 'key-2'],
    ['other'],
  ]);
  isMended = true;
  expect(
    await s.call('sessions.resumeAll', { sessions: [...keys.stopped.sessions, 'none'], wait: true }),
  ).toMatchObject([{ status: 'completed' }, { status: 'completed' }, { error: expect.stringContaining('no session') }]);
  await s.call('sessions.cancelAll', other.stopped);
  expect(await inboxOf(s)).toEqual([]);
  await expect(s.settle('sessions.resume', { session: 'other' })).rejects.toThrow('not interrupted');
});

describe('an interrupted session', () => {
  it('is taken up by a host that was running already, and not while its own process lives', async () => {
    const s = await scenario(ONE_STATE, [{ hang: true }, 'Done.']);
    await s.send({ wait: false });
    await expect.poll(() => s.model.requests.length).toBe(1);
    const other = openFolder(s.root, { env: s.model.env });
    monitorSessions(other.workspace);
    expect(await other.call('sessions.stalled', {})).toEqual([]);
    await s.core.close();
    await expect.poll(() => statuses(other)).toEqual(['completed']);
  });

  it('goes on once a full disk has room, and is in the inbox until then', async () => {
    const limitPages = (pages) => databaseOf(s.workspace).exec(`PRAGMA max_page_count = ${pages}`);
    const big = write('big.txt', randomBytes(100_000).toString('hex'));
    const s = await scenario(ONE_STATE, [() => (limitPages(1), big), big, 'Ok.']);
    await expect(s.send()).rejects.toThrow('the disk is full');
    expect((await inboxOf(s))[0].stopped.reason).toContain('the disk is full');
    limitPages(1e6);
    monitorSessions(s.workspace);
    await expect.poll(() => statuses(s)).toEqual(['completed']);
  });
});

describe('the limit on sessions', () => {
  it('gives a free slot to the source that has the fewest, and follows signalbox.toml', async () => {
    const { workspace, root } = tempWorkspace({ 'signalbox.toml': 'limits.parallel_sessions = 2' });
    const slots = slotsOf(workspace);
    const running = new Map();
    const all = ['a1', 'a2', 'a3', 'a4', 'a5'].map(start);
    function start(id) {
      return slots.run(id[0], () => new Promise((resolve) => running.set(id, resolve)));
    }
    const started = () => [...running.keys()].join(' ');
    await expect.poll(started).toBe('a1 a2');
    all.push(start('b1'));
    running.get('a1')();
    await expect.poll(started).toBe('a1 a2 b1');
    writeFiles(root, { 'signalbox.toml': 'limits.parallel_sessions = 3 ' });
    await expect.poll(async () => (await slots.refresh(), started())).toBe('a1 a2 b1 a3');
    slots.close();
    for (const finish of running.values()) finish();
    expect((await Promise.allSettled(all)).map(({ reason }) => reason?.code).filter(Boolean)).toEqual([
      'closed',
      'closed',
    ]);
  });

  it('lets 32 firings of one binding run at once, and then the rest', async () => {
    const { promise: answer, resolve } = Promise.withResolvers();
    const toml = '[schedules.a]\nworkflow = "job"\ncron = "0 0 1 1 *"';
    const { mock, start } = await folderWithAutomation(toml, { script: () => answer });
    const host = await start();
    const request = { workflow: 'job', trigger: 'manual', message: 'Go.', variables: {} };
    for (let n = 0; n < 40; n++)
      await addFiring(host.workspace, {
        id: `f${n}`,
        session: `f${n}`,
        kind: 'schedule',
        name: 'a',
        dueAt: n,
        request,
      });
    await expect.poll(() => mock.requests.length).toBe(32);
    expect(slotsOf(host.workspace).counts).toEqual({ limit: 32, running: 32, waiting: 8 });
    resolve('Done.');
    await expect.poll(() => statuses(host)).toEqual(Array(40).fill('completed'));
  });
});

it('does not count time asleep against a timeout', async () => {
  const deadline = awakeTimeout(300);
  // To a process, sleep is a long time in which none of its timers ran.
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2100);
  await new Promise((resolve) => setTimeout(resolve));
  expect(deadline.aborted).toBe(false);
  await expect.poll(() => deadline.reason?.name).toBe('TimeoutError');
});
