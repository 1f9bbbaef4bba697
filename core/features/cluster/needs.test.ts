import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { countingServer } from '#core/adapters/tools/testing/counting.ts';
import { advance, calls, START, workflowFiles, write } from '#core/engine/testing/scenario.ts';
import { writeFiles } from '#core/testing/folders.ts';
import { connect, lacksPostgres } from '#core/testing/postgres.ts';
import { approval, BILLS, machines, ONE_STATE, read, resultsOf } from './testing/machines.ts';

const MAIN = 'workflows/main/workflow.yaml';
const workerWanted = async (server) => (await server.call('sessions.stalled', {}))[0]?.needsWorker ?? '';

describe.skipIf(lacksPostgres)('a session goes to a worker that has', () => {
  test('what its hooks call, though they need no grant for it', async () => {
    const hooked = { states: { work: { ...START, before: [{ script: 'hooks/a.js' }] } } };
    const hook = (call) => `export default async ({ tools }) => (await tools.${call}, { verdict: 'ok' });`;
    const m = await machines(hooked, ['Done.'], {
      workflows: { checked: hooked, plain: hooked },
      files: {
        '.mcp.json': JSON.stringify({ mcpServers: { crm: countingServer() } }),
        'workflows/main/hooks/a.js': hook('crm__count({})'),
        'workflows/checked/hooks/a.js': hook('artifactsStatus({})'),
        'workflows/plain/hooks/a.js': hook("readFile({ file_path: 'crm.txt' })"),
      },
    });
    expect(m.published.routes).toEqual([
      { workflow: 'checked', needs: ['project'] },
      { workflow: 'main', needs: ['server:crm'] },
    ]);
    const [server] = await Promise.all([m.server(), m.worker()]);
    const outcome = server.send();
    await expect.poll(() => workerWanted(server)).toContain('--has server:crm');
    await m.worker({ has: ['server:crm'] });
    expect(await outcome).toMatchObject({ kind: 'completed' });
  });

  test('the mount of its evidence, which no agent need be granted', async () => {
    const replies = [advance('review'), 'Look.'];
    const m = await machines(approval(['${{bill}}']), replies, {
      files: BILLS,
      workflows: { named: approval(['bills/a.txt']) },
    });
    expect(m.published.routes).toEqual([{ workflow: 'named', needs: ['mount:bills'] }]);
    const [server] = await Promise.all([m.server(), m.worker()]);
    const outcome = server.send({ variables: { bill: 'bills/a.txt' } });
    await expect.poll(() => workerWanted(server)).toContain('--has mount:bills');
    const first = await m.worker({ has: ['mount:bills'], files: { 'bills/a.txt': 'EUR 10' } });
    expect(await server.call('inbox.evidence', { request: (await outcome).pending.id })).toMatchObject([{ bytes: 6 }]);

    // Only there can it be told whether the evidence is still the same.
    await first.stop();
    await expect.poll(() => workerWanted(server)).toBe('');
    await server.decide('pay', { wait: false });
    await expect.poll(() => workerWanted(server)).toContain('--has mount:bills');
  });

  test('what its open turn needs, also to answer a message while it waits', async () => {
    const spec = approval([], {}, { mounts: { allow_always: ['bills'] } });
    const m = await machines(spec, [advance('review'), 'Look.', 'It is for the rent.'], { files: BILLS });
    const withBills = () => m.worker({ has: ['mount:bills'], files: { 'bills/.keep': '' } });
    const [server, first, db] = await Promise.all([m.server(), withBills(), connect(m.env.SIGNALBOX_DATABASE_URL)]);
    await server.send();
    await first.stop();
    writeFiles(m.author.root, workflowFiles({ main: approval([]) }));
    await m.publish();
    await expect.poll(() => readFileSync(join(server.workspace.root, MAIN), 'utf8')).not.toContain('bills');

    await server.settle('sessions.reply', { message: 'What for?', wait: false });
    await m.worker();
    // Until the worker without the mount has had its try.
    await expect.poll(() => db.all("SELECT FROM pgboss.job WHERE data -> 'needs' = '[]'")).toEqual([]);
    await withBills();
    await expect.poll(async () => (await server.events('model.replied')).at(-1).message.text).toContain('the rent');
  });

  test('the mount of a file input, and checks that before the first step only', async () => {
    const spec = approval([], {}, { mounts: { allow_always: ['bills'] } });
    spec.states.draft.triggers = { manual: { requires: [{ name: 'bill', type: 'file', maxSize: 6 }] } };
    const wait = { text: 'Later.', ...calls('archmax_wait', { reason: 'Post.' }) };
    const m = await machines(spec, [wait, advance('review'), 'Look.', 'Paid.'], { files: BILLS });
    const own = { has: ['mount:bills'], files: { 'bills/a.txt': 'EUR 10', 'bills/large.txt': 'EUR 100' } };
    const [server, { root }] = await Promise.all([m.server(), m.worker(own)]);
    const send = (bill) => server.send({ variables: { bill } });
    expect((await send('bills/b.txt')).rejected).toContain("there is nothing at 'bills/b.txt'");
    expect((await send('bills/large.txt')).rejected).toContain("'bill' must be at most 6 bytes");
    expect(m.model.requests).toEqual([]);

    await send('bills/a.txt');
    rmSync(join(root, 'bills/a.txt'));
    await server.send({ message: 'It has come.' });
    expect(await server.decide('pay')).toMatchObject({ kind: 'completed', reply: 'Paid.' });
  });

  test('what the version that a waiting sub-workflow began on needs', async () => {
    const mounts = { allow: [{ mount: 'bills', access: 'read_write' }] };
    const m = await machines(
      { states: { work: { ...START, tools: { allow: ['archmax_workflow_child'] } } } },
      [calls('archmax_workflow_child'), advance('review'), 'Look.', write('bills/paid.txt', 'Yes'), 'Paid.', 'Done.'],
      { workflows: { child: approval([], { mounts }) }, files: BILLS },
    );
    const withBills = () => m.worker({ has: ['mount:bills'], files: { 'bills/.keep': '' } });
    const [server, first] = await Promise.all([m.server(), withBills()]);
    await server.send();
    await first.stop();
    writeFiles(m.author.root, workflowFiles({ child: approval([]) }));
    await m.publish();
    await m.worker();

    const outcome = server.decide('pay');
    await expect.poll(() => workerWanted(server)).toContain('--has mount:bills');
    const { root } = await withBills();
    expect([(await outcome).reply, existsSync(join(root, 'bills/paid.txt'))]).toEqual(['Done.', true]);
  });

  test('a mount that is no longer published, from its next step on', async () => {
    const gate = Promise.withResolvers();
    const spec = { mounts: { allow_always: ['bills'] }, ...ONE_STATE };
    const files = { 'signalbox.toml': '[mounts.bills]\npath = "bills"\n', 'bills/a.txt': 'Old' };
    const m = await machines(spec, (_, index) => (index === 0 ? gate.promise : 'Done.'), { files });
    const [server, first] = await Promise.all([m.server(), m.worker()]);
    const outcome = server.send();
    await expect.poll(() => m.model.requests).toHaveLength(1);
    writeFiles(m.author.root, BILLS);
    await m.publish();
    await expect.poll(() => existsSync(join(first.core.current.root, 'bills'))).toBe(false);
    gate.resolve(read('bills/a.txt'));

    await expect.poll(() => workerWanted(server)).toContain('--has mount:bills');
    await m.worker({ has: ['mount:bills'], files: { 'bills/a.txt': 'New' } });
    await outcome;
    expect(await resultsOf(server)).toEqual([expect.stringContaining('New')]);
  });
});
