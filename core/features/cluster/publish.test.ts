import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { startBank } from '#core/engine/testing/bank.ts';
import { advance, calls, workflowFiles } from '#core/engine/testing/scenario.ts';
import { writeFiles } from '#core/testing/folders.ts';
import { lacksPostgres } from '#core/testing/postgres.ts';
import { approval, machines, ONE_STATE, read, resultsOf } from './testing/machines.ts';

const PRICES = { 'signalbox.toml': '[mounts.prices]\npath = "prices"\n' };
const PRICED = { mounts: { allow_always: ['prices'] }, ...ONE_STATE };

describe.skipIf(lacksPostgres)('a published version', () => {
  test('reaches a server that could not write it at first', async () => {
    const m = await machines(approval([]), [advance('review'), 'Look.'], { files: { 'signalbox.toml': '' } });
    const [server] = await Promise.all([m.server(), m.worker()]);
    const request = (await server.send()).pending.id;
    const logged = [];
    server.core.logLines.subscribe((line) => logged.push(line));
    const obstacle = join(server.workspace.root, 'AGENTS.md');
    mkdirSync(obstacle);
    writeFiles(m.author.root, { 'AGENTS.md': 'Hi.', 'signalbox.toml': '[decisions."main.review"]\napprovals = 2\n' });
    await m.publish();
    await expect.poll(() => logged.join()).toContain('AGENTS.md');
    rmSync(obstacle, { recursive: true });
    await expect.poll(async () => (await server.call('inbox.request', { request })).terms.approvalsNeeded).toBe(2);
  });

  test('has nothing that a link in a mount leads to, as an agent follows none', async () => {
    const files = { ...PRICES, 'prices/a.txt': 'Ten', 'staff/pay.txt': 'Salaries' };
    const m = await machines(PRICED, [read('prices/link.txt'), read('skills/link/pay.txt'), 'Done.'], { files });
    symlinkSync('../staff/pay.txt', join(m.author.root, 'prices/link.txt'));
    mkdirSync(join(m.author.root, 'skills'));
    symlinkSync('../staff', join(m.author.root, 'skills/link'));
    expect((await m.publish()).files).toBe(m.published.files);
    const [server] = await Promise.all([m.server(), m.worker()]);
    await server.send();
    expect((await resultsOf(server)).join()).not.toContain('Salaries');
  });

  test('keeps the empty folders of a mount, for as long as they are there', async () => {
    const ls = (path) => calls('ls', { path });
    const m = await machines(PRICED, [ls('prices'), 'One.', ls('prices'), 'Two.', ls('prices'), 'Three.'], {
      files: PRICES,
    });
    const [server] = await Promise.all([m.server(), m.worker()]);
    for (const [gone, made] of [
      ['prices', 'prices'],
      ['prices', 'prices/old'],
      ['prices/old', 'prices/new'],
    ]) {
      rmSync(join(m.author.root, gone), { recursive: true, force: true });
      mkdirSync(join(m.author.root, made), { recursive: true });
      expect((await m.publish()).files).toBe(m.published.files);
      await server.send();
    }
    expect(await server.events('call.finished')).toMatchObject([
      { status: 'ok' },
      { text: expect.stringMatching(/^\S*old\S*( .*)?$/) },
      { text: expect.stringMatching(/^\S*new\S*( .*)?$/) },
    ]);
  });

  test("has a schedule's file under the name that the schedule gives, also when that is a link", async () => {
    const spec = { states: { work: { triggers: { manual: { requires: [{ name: 'rates', type: 'file' }] } } } } };
    const m = await machines(spec, () => 'Done.', { files: { 'data/may.csv': '1,2' } });
    symlinkSync('may.csv', join(m.author.root, 'data/latest.csv'));
    const schedule = 'workflow = "main"\ncron = "0 9 1 1 *"\nvariables = { rates = "data/latest.csv" }';
    writeFiles(m.author.root, { 'signalbox.toml': `[schedules.yearly]\n${schedule}\n` });
    await m.publish();
    const { bindings } = await (await m.server()).call('automation.status', {});
    expect(bindings.map(({ problem }) => problem)).toEqual([undefined]);
  });

  test('lifts no denial from an open session by leaving out its workflow, on a worker that never saw it', async () => {
    const bank = await startBank();
    const spec = approval([], { tools: { allow: [bank.grant] } });
    const pay = calls('http_request', { url: `${bank.url}/pay`, method: 'POST' });
    const m = await machines(spec, [advance('review'), 'Look.', pay, 'Tried.'], { workflows: { other: ONE_STATE } });
    const [server, first] = await Promise.all([m.server(), m.worker()]);
    await server.send();
    await first.stop();
    writeFiles(m.author.root, workflowFiles({ main: { ...spec, tools: { forbid_always: ['http_request'] } } }));
    await m.publish();
    rmSync(join(m.author.root, 'workflows/main'), { recursive: true });
    await m.publish();
    await m.publish();
    await m.worker();
    expect([(await server.decide('pay')).reply, bank.posted]).toEqual(['Tried.', []]);
    expect(await server.call('workflows.list', {})).toMatchObject([{ slug: 'other' }]);
  });
});
