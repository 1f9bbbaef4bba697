import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { JobQueue } from '#core/adapters/cluster/job-queue.ts';
import { decide } from '#core/engine/inputs/decide.ts';
import { sessionsOf } from '#core/engine/inputs/sessions.ts';
import { startBank } from '#core/engine/testing/bank.ts';
import { advance, calls, edges, START, together, workflowFiles, write } from '#core/engine/testing/scenario.ts';
import { tempFolder, writeFiles } from '#core/testing/folders.ts';
import { connect, lacksPostgres } from '#core/testing/postgres.ts';
import { applyRetention } from '../archive/retention.ts';
import { approval, BILLS, machines, ONE_STATE, read, resultsOf } from './testing/machines.ts';

describe.skipIf(lacksPostgres)('a workspace on several machines', () => {
  test('is started on one server, decided on another, and run by whichever worker there is', async () => {
    const bank = await startBank();
    const m = await machines(approval(['scratchpad/bill.txt'], { tools: { allow: [bank.grant] } }), [
      together(write('scratchpad/bill.txt', 'EUR 10'), advance('review')),
      'Please look.',
      read('scratchpad/bill.txt'),
      calls('http_request', { url: `${bank.url}/pay`, method: 'POST', body: '10' }),
      'Paid.',
    ]);
    const [one, other, first] = await Promise.all([m.server(), m.server(), m.worker()]);
    const heard = [];
    other.core.events.subscribe((event) => heard.push(event.topic ?? event.type));

    const parked = await one.send();
    expect(parked).toMatchObject({ kind: 'parked', reply: 'Please look.' });
    await expect.poll(() => heard).toEqual(expect.arrayContaining(['sessions', 'inbox', 'attention']));
    const [{ hash }] = await other.call('inbox.evidence', { request: parked.pending.id });
    expect(await other.call('inbox.content', { hash, offset: 0, length: 10 })).toEqual({ base64: btoa('EUR 10') });

    await first.stop();
    await m.worker();
    const decisions = await Promise.allSettled([one.decide('pay'), other.decide('pay')]);
    expect(decisions.flatMap(({ value }) => value?.reply ?? [])).toEqual(['Paid.']);
    expect(bank.posted).toEqual(['/pay 10']);
    expect((await resultsOf(one)).join()).toContain('EUR 10');
  });

  test("never takes a machine's older copy of a session file for an edit", async () => {
    const draft = (text) => [together(write('scratchpad/bill.txt', text), advance('review')), 'Look.'];
    const m = await machines(approval(['scratchpad/bill.txt']), [
      ...draft('EUR 10'),
      ...draft('EUR 99'),
      read('scratchpad/bill.txt'),
      'Paid.',
    ]);
    const [server] = await Promise.all([m.server(), m.worker()]);
    await server.send();
    await server.decide('draft');
    expect(await server.decide('pay')).toMatchObject({ kind: 'completed' });
    expect((await resultsOf(server)).at(-1)).toContain('EUR 99');
    expect(await server.events('file.changed')).toHaveLength(2);
  });

  test('waits for a worker that has its mount, says so, and asks again if evidence there has changed', async () => {
    const bank = await startBank();
    const mounts = { allow_always: [{ mount: 'bills', access: 'read_write' }] };
    const m = await machines(
      approval(['bills/a.txt'], { tools: { allow: [bank.grant] } }, { mounts }),
      [
        together(write('bills/a.txt', 'EUR 10'), advance('review')),
        'Look.',
        calls('http_request', { url: `${bank.url}/pay`, method: 'POST' }),
        'Again.',
      ],
      {
        files: {
          'signalbox.toml': '[mounts.bills]\npath = "data/bills"\nwritable = true\n',
          'data/bills/old.txt': 'Not published.',
        },
      },
    );
    expect(m.published).toMatchObject({ mounts: [], routes: [{ workflow: 'main', needs: ['mount:bills'] }] });
    const [server] = await Promise.all([m.server(), m.worker()]);
    await server.send({ wait: false });
    const needsWorker = 'Start one with "signalbox worker --has mount:bills".';
    await expect.poll(() => server.call('sessions.stalled', {})).toEqual([{ sessionId: 's', needsWorker }]);
    expect(await server.call('inbox.count', {})).toEqual({ total: 0 });
    expect(server.workspace.notice).toContain('--has mount:bills');
    expect(m.model.requests).toEqual([]);

    const { root } = await m.worker({ has: ['mount:bills'], files: { 'data/bills/.keep': '' } });
    await expect.poll(() => server.events('model.replied')).toHaveLength(2);
    expect(readFileSync(join(root, 'data/bills/a.txt'), 'utf8')).toBe('EUR 10');
    await expect.poll(() => server.workspace.notice).toBeUndefined();

    writeFileSync(join(root, 'data/bills/a.txt'), 'EUR 9999');
    expect(await server.decide('pay')).toMatchObject({ kind: 'parked', pending: { kind: 'reapproval' } });
    expect(bank.posted).toEqual([]);
  });

  test.each([
    ['the state that called it', []],
    ['a later state', [advance('pay')]],
  ])(
    "asks again, with what is there now, if a sub-workflow's evidence has changed before an effect in %s",
    async (_, move) => {
      const bank = await startBank();
      const mounts = { allow_always: ['bills'] };
      const work = { ...START, tools: { allow: ['archmax_workflow_child', bank.grant] }, transitions: edges('pay') };
      const pay = calls('http_request', { url: `${bank.url}/pay`, method: 'POST', body_file: 'bills/a.txt' });
      const m = await machines(
        { mounts, states: { work, pay: { tools: { allow: [bank.grant] } } } },
        [calls('archmax_workflow_child'), advance('review'), 'Look.', 'Approved.', ...move, pay, 'Paid.'],
        { workflows: { child: approval(['bills/a.txt'], {}, { mounts }) }, files: BILLS },
      );
      const own = { has: ['mount:bills'], files: { 'bills/a.txt': 'EUR 10' } };
      const [server, { root }] = await Promise.all([m.server(), m.worker(own)]);
      await server.send();
      for (const [to, amount] of [
        ['pay', 'EUR 99'],
        ['confirm', 'EUR 77'],
      ]) {
        writeFileSync(join(root, 'bills/a.txt'), amount);
        const { pending } = await server.decide(to);
        expect([pending?.kind, bank.posted]).toEqual(['reapproval', []]);
        const [{ hash }] = await server.call('inbox.evidence', { request: pending.id });
        expect(await server.call('inbox.content', { hash, offset: 0, length: 10 })).toEqual({ base64: btoa(amount) });
      }
      expect([(await server.decide('confirm')).reply, bank.posted]).toEqual(['Paid.', ['/pay EUR 77']]);
    },
  );

  test('sends an open turn to a worker that has what the version that it began on needs', async () => {
    const mounts = { allow: [{ mount: 'bills', access: 'read_write' }] };
    const m = await machines(
      approval([], { mounts }),
      [advance('review'), 'Look.', write('bills/paid.txt', 'Yes'), 'Paid.'],
      { files: BILLS },
    );
    const [server, first] = await Promise.all([
      m.server(),
      m.worker({ has: ['mount:bills'], files: { 'bills/.keep': '' } }),
    ]);
    await server.send();
    await first.stop();
    writeFiles(m.author.root, workflowFiles({ main: approval([]) }));
    expect((await m.publish()).routes).toEqual([]);
    await m.worker();

    await server.decide('pay', { wait: false });
    await expect.poll(async () => (await server.call('sessions.stalled', {}))[0]?.needsWorker).toContain('mount:bills');
    const { root } = await m.worker({ has: ['mount:bills'], files: { 'bills/.keep': '' } });
    await expect.poll(() => server.statusOf()).toBe('completed');
    expect(existsSync(join(root, 'bills/paid.txt'))).toBe(true);
  });

  test('waits for no worker once the session is cancelled, or what it needed is no longer published', async () => {
    const m = await machines({ mounts: { allow_always: ['bills'] }, ...ONE_STATE }, ['Done.'], { files: BILLS });
    const [server] = await Promise.all([m.server(), m.worker()]);
    const stalled = async () => (await server.call('sessions.stalled', {})).map(({ sessionId }) => sessionId);
    await server.send({ wait: false });
    await server.send({ wait: false, session: 'unwanted' });
    await server.settle('sessions.cancel', { session: 'unwanted' });
    expect(await (await m.server()).call('sessions.stalled', {})).toMatchObject([{ sessionId: 's' }]);

    writeFiles(m.author.root, { 'signalbox.toml': '', ...workflowFiles({ main: ONE_STATE }) });
    await m.publish();
    await expect.poll(() => server.statusOf()).toBe('completed');
    await expect.poll(stalled).toEqual([]);
  });

  test('says when its only worker has died, and then goes on ahead of newer work', async () => {
    const gate = Promise.withResolvers();
    const m = await machines(ONE_STATE, () => gate.promise, {
      files: { 'signalbox.toml': '[limits]\nparallel_sessions = 1\n' },
    });
    const [server, db] = await Promise.all([m.server(), connect(m.env.SIGNALBOX_DATABASE_URL)]);
    const dead = await JobQueue.open(server.core, db);
    onTestFinished(() => dead[Symbol.asyncDispose]());
    await server.send({ wait: false, message: 'Interrupted' });
    const [{ id }] = await dead.fetch(1, []);
    expect((await m.server()).workspace.notice).toBe('Work waits for a worker. Start one with "signalbox worker".');

    await server.send({ wait: false, session: 'busy', message: 'Busy' });
    await m.worker();
    await expect.poll(() => m.model.requests).toHaveLength(1);
    const newer = server.send({ session: 'newer', message: 'Newer' });
    // As the job of a firing, whose worker has been silent for too long.
    await db.run("UPDATE pgboss.job SET priority = 0, heartbeat_on = now() - interval '10 s' WHERE id = $1", [id]);
    await expect.poll(() => db.first('SELECT 1 FROM pgboss.job WHERE id = $1 AND priority > 0', [id])).toBeDefined();
    gate.resolve('Done.');
    await newer;
    const asked = m.model.requests.map(({ messages }) => JSON.stringify(messages).match(/Busy|Interrupted|Newer/)[0]);
    expect(asked).toEqual(['Busy', 'Interrupted', 'Newer']);
  });

  test('shows a session none of the files of a deleted one that had its id', async () => {
    const m = await machines(ONE_STATE, [
      write('scratchpad/a.txt', 'Private'),
      'One.',
      read('scratchpad/a.txt'),
      'Two.',
    ]);
    const [server] = await Promise.all([m.server(), m.worker()]);
    await server.send();
    await server.call('archive.delete', { sessions: ['s'] });
    await server.send();
    expect(await server.events('call.finished')).toMatchObject([{ status: 'error' }]);
  });

  test("deletes old sessions by the team's setting, and never by one machine's own", async () => {
    const m = await machines(ONE_STATE, ['Done.']);
    const [one, other] = await Promise.all([m.server(), m.server(), m.worker()]);
    await one.send();
    writeFiles(one.core.home, { 'limits.json': '{ "keepDays": 1e-9 }' });
    await applyRetention(one.workspace);
    await one.call('archive.setRetention', { days: 30 });
    expect([await other.call('archive.retention', {}), await other.statusOf()]).toEqual([{ days: 30 }, 'completed']);
    await other.call('archive.setRetention', { days: 1e-9 });
    expect(await one.call('sessions.list', {})).toEqual([]);
  });

  test("judges a file input and a correction by the journal, on a server that has none of the session's files", async () => {
    const spec = approval(['scratchpad/bill.txt']);
    spec.states.pay.triggers = { check: { requires: [{ name: 'bill', type: 'file' }] } };
    const files = { 'signalbox.toml': '[decisions."main.review"]\neditable = ["scratchpad/bill.txt"]\n' };
    const bill = together(write('scratchpad/bill.txt', '[redacted] 10'), advance('review'));
    const m = await machines(spec, [bill, 'Look.', 'Paid.', 'Checked.'], { files });
    const [one, other] = await Promise.all([m.server(), m.server(), m.worker()]);
    await one.send();
    await one.decide('pay', { set: { 'scratchpad/bill.txt': '[redacted] 12' } });
    const again = { session: 's', trigger: 'check', variables: { bill: 'scratchpad/bill.txt' }, waitMs: 'unlimited' };
    expect(await other.call('programs.send', again)).toMatchObject({ outcome: { reply: 'Checked.' } });
  });

  test('shows an approver the correction that the one before made on another server', async () => {
    const rule = '[decisions."main.review"]\napprovals = 2\neditable = ["scratchpad/bill.txt"]\n';
    const bill = together(write('scratchpad/bill.txt', 'EUR 10'), advance('review'));
    const m = await machines(approval([]), [bill, 'Look.'], { files: { 'signalbox.toml': rule } });
    const [one, other] = await Promise.all([m.server(), m.server(), m.worker()]);
    const request = (await one.send()).pending.id;
    expect(await other.call('inbox.evidence', { request })).toMatchObject([{ bytes: 6 }]);
    const principal = { kind: 'person', name: 'Ada', role: 'approver', groups: [], signedInBy: 'token' };
    await decide(one.workspace, 's', { to: 'pay', by: 'Ada', principal, set: { 'scratchpad/bill.txt': 'EUR 1200' } });
    expect(await other.call('inbox.evidence', { request })).toMatchObject([{ bytes: 8 }]);
  });

  test("leaves no script's globals on a worker while a question is open, since the turn may go on or end elsewhere", async () => {
    const bank = await startBank(() => 'drop');
    const spec = { states: { work: { ...START, tools: { allow: ['archmax_eval', bank.grant] } } } };
    const run = (code) => calls('archmax_eval', { code });
    const pay = calls('http_request', { url: `${bank.url}/pay`, method: 'POST' });
    const m = await machines(spec, [run('var amount = 10'), pay, run('typeof amount'), 'Done.']);
    const [server] = await Promise.all([m.server(), m.worker()]);
    expect((await server.send()).pending.kind).toBe('unknown-outcome');
    await server.settle('sessions.cancel');
    await server.send();
    expect((await resultsOf(server)).at(-1)).toContain('undefined');
  });

  test('names the worker that a watched folder needs, which must have that folder', async () => {
    const files = { 'signalbox.toml': '[watches.post]\nworkflow = "main"\npath = "post"\nvariable = "letter"\n' };
    const m = await machines(ONE_STATE, [], { files });
    const server = await m.server();
    const problem = async () => (await server.call('automation.status', {})).bindings[0].problem;
    expect([m.published.watches, await problem()]).toEqual([['post'], expect.stringContaining('--has watch:post')]);
    await expect(m.worker({ has: ['watch:post'] })).rejects.toThrow('where there is nothing');
    await m.worker({ has: ['watch:post'], files: { 'post/.keep': '' } });
    expect(await problem()).toBeUndefined();
  });

  test('takes sub-workflows that wait side by side to their ends, on other workers', async () => {
    const child = approval(['scratchpad/bill.txt']);
    const reply = ({ messages, tools = [] }) => {
      const said = JSON.stringify(messages);
      if (tools.some((tool) => tool.function.name === 'archmax_workflow_child'))
        return said.includes('tool_call_id')
          ? 'Told.'
          : together(...[1, 2].map((n) => calls('archmax_workflow_child', { n })));
      if (!said.includes('tool_call_id')) return together(write('scratchpad/bill.txt', 'EUR 10'), advance('review'));
      return said.includes('[decision]') && !said.includes('read_file') ? read('scratchpad/bill.txt') : 'Seen.';
    };
    const main = { states: { work: { ...START, tools: { allow: ['archmax_workflow_child'] } } } };
    const m = await machines(main, reply, { workflows: { child } });
    let [server, worker] = await Promise.all([m.server(), m.worker()]);
    let outcome = await server.send();
    for (const id of ['s~1', 's~2']) {
      await worker.stop();
      [server, worker] = await Promise.all([m.server(), m.worker()]);
      expect(outcome).toMatchObject({ kind: 'parked', pending: { session: id } });
      outcome = await server.decide('pay');
      expect((await server.events('call.finished', id)).at(-1).text).toContain('EUR 10');
    }
    expect(outcome).toMatchObject({ kind: 'completed' });
  });

  test('runs what was last published, with its read-only mounts, and lets nobody edit that', async () => {
    const spec = { mounts: { allow_always: ['prices'] }, ...ONE_STATE };
    const files = {
      'signalbox.toml': '[mounts.prices]\npath = "prices"\n',
      'prices/a.txt': 'Old',
      'prices/gone/b.txt': 'B',
      'prices/.env': 'A=b',
    };
    const m = await machines(spec, [read('prices/a.txt'), 'One.', read('prices/a.txt'), 'Two.'], { files });
    const [server] = await Promise.all([m.server(), m.worker()]);
    writeFiles(m.author.root, { 'prices/a.txt': 'New' });
    await server.send();
    await m.publish();
    await server.send();
    expect(await resultsOf(server)).toEqual([expect.stringContaining('Old'), expect.stringContaining('New')]);
    expect(existsSync(join(server.workspace.root, 'prices/.env'))).toBe(false);
    const refused =
      'authoring.delete workspaces.open workspaces.close workspaces.revokeTrust connections.save runs.start';
    for (const method of refused.split(' '))
      await expect(server.call(method, {})).rejects.toThrow('Do that in the folder that it is published from.');
    expect(await server.call('connections.list', {})).toMatchObject({ connections: [] });
  });

  test("keeps an agent from where a worker's .env leads", async () => {
    const spec = { mounts: { allow_always: ['bills'] }, ...ONE_STATE };
    const m = await machines(spec, [read('bills/keys.txt'), 'Done.'], { files: BILLS });
    const { root } = await m.worker({ has: ['mount:bills'], files: { 'bills/keys.txt': 'PIN=1234' } });
    symlinkSync('bills/keys.txt', join(root, '.env'));
    const server = await m.server();
    await server.send();
    expect(await resultsOf(server)).toEqual([expect.stringContaining('is protected')]);
  });

  test('publishes no secret, no link out of the folder and no broken workflow', async () => {
    const m = await machines(ONE_STATE, [], { files: { '.env': 'CRM_TOKEN=tok-0123456789abcdef' } });
    const refusal = async (files) => {
      writeFiles(m.author.root, files);
      return m.publish().then(
        () => 'published',
        ({ message }) => message,
      );
    };
    expect(await refusal({ 'AGENTS.md': 'Use tok-0123456789abcdef.' })).toMatch(
      /^AGENTS.md holds a secret \(CRM_TOKEN\)/,
    );
    expect(await refusal({ 'AGENTS.md': '', 'workflows/main/workflow.yaml': 'states: 3' })).toContain('workflow.yaml');
    symlinkSync(
      join(tempFolder({ 'private.txt': 'Mine' }), 'private.txt'),
      join(m.author.root, 'workflows/main/notes.md'),
    );
    expect(await refusal(workflowFiles({ main: ONE_STATE }))).toMatch(
      /^workflows\/main\/notes.md cannot be published: it is a link out/,
    );
    await expect(m.worker({ has: ['mount:absent'] })).rejects.toThrow('nothing called mount:absent');
  });

  test('wakes no timer before its time', async () => {
    const m = await machines(ONE_STATE, [
      { text: 'Later.', ...calls('archmax_wait', { reason: 'Post.', until: '14d' }) },
    ]);
    const [server] = await Promise.all([m.server(), m.worker()]);
    await server.send();
    await expect.poll(() => sessionsOf(server.workspace).isAtWork('s')).toBe(false);
    expect([await server.statusOf(), await server.events('event.delivered')]).toEqual(['awaiting_input', []]);
  });

  test('wakes a timer, fires a schedule, and goes on after an outage, with no server running', async () => {
    const files = { 'signalbox.toml': '[schedules.tick]\nworkflow = "other"\ncron = "* * * * * *"\n' };
    const other = { states: { note: { ...START, type: 'code', script: 'scripts/note.js' } } };
    const until = () => calls('archmax_wait', { reason: 'Soon.', until: new Date(Date.now() + 1000).toISOString() });
    const down = { status: 503 };
    const m = await machines(ONE_STATE, [{ text: 'Later.', calls: until().calls }, down, down, down, down, 'Awake.'], {
      workflows: { other },
      files: { ...files, 'workflows/other/scripts/note.js': 'export default () => {};' },
    });
    const first = await m.server();
    await first.send({ wait: false });
    await first.core.close();
    await Promise.all([m.worker(), m.worker()]);
    await expect.poll(() => m.model.requests).toHaveLength(6);

    const server = await m.server();
    await expect.poll(() => server.statusOf()).toBe('completed');
    expect(await server.events('event.delivered')).toHaveLength(1);
    const firings = async () =>
      (await server.call('automation.status', {})).bindings[0].firings.map(({ state }) => state);
    await expect.poll(firings).toContain('started');
  });

  test('stops a model call at once when its session is cancelled elsewhere', async () => {
    const m = await machines(ONE_STATE, [{ hang: true }, 'Fresh.']);
    const [server] = await Promise.all([m.server(), m.worker()]);
    await server.send({ wait: false });
    await expect.poll(() => m.model.requests).toHaveLength(1);
    expect(await server.settle('sessions.cancel')).toMatchObject({ kind: 'failed' });
    await expect.poll(() => m.model.requests[0].aborted).toBe(true);
    expect(await server.send()).toMatchObject({ reply: 'Fresh.' });
  });

  test('hands a running session to another worker when its own stops', async () => {
    const m = await machines(ONE_STATE, [
      write('scratchpad/a.txt', 'Kept'),
      { hang: true },
      read('scratchpad/a.txt'),
      'Done.',
    ]);
    const [server, first] = await Promise.all([m.server(), m.worker()]);
    const outcome = server.send();
    await expect.poll(() => m.model.requests).toHaveLength(2);
    await m.worker();
    await first.stop();
    expect(await outcome).toMatchObject({ reply: 'Done.' });
    expect((await resultsOf(server)).at(-1)).toContain('Kept');
  });
});
