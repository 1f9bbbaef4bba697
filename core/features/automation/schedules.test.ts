import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { storeOf } from '#core/adapters/automation/store.ts';
import { writeFiles } from '#core/testing/folders.ts';
import { fireDueSchedules } from './schedules.ts';
import { folderWithAutomation, setClock, WORKFLOW } from './testing/folder.ts';

const daily = (cron = '0 9 * * *') =>
  `[schedules.daily]\nworkflow = "job"\ncron = "${cron}"\ntimezone = "Europe/Paris"\nmessage = "Report."\nvariables = { region = "north" }\n`;

describe('a schedule', () => {
  it('fires at its time in its zone, once, though two processes run it', async () => {
    setClock('2027-01-04T07:59:59Z');
    const { start, mock } = await folderWithAutomation(daily());
    const [one, two] = [await start(), await start()];
    expect(await one.binding()).toMatchObject({ nextAt: Date.parse('2027-01-04T08:00Z'), firings: [] });

    setClock('2027-01-04T08:00:00.200Z');
    const [[firing]] = await Promise.all([one.settled('completed'), two.settled('completed')]);
    expect(firing.late).toBe(false);
    expect(one.sessions()).toMatchObject([{ sessionId: firing.id, origin: 'schedule' }]);
    expect(mock.requests.map(({ messages }) => messages.at(-1).content)).toEqual(['Report.']);
  });

  it.each(['a restart', 'sleep'])('fires once, late, for all that it missed during %s', async (gap) => {
    setClock('2027-01-04T07:00Z');
    const { start } = await folderWithAutomation(daily());
    let app = await start();
    if (gap === 'a restart') await app.core.close();
    setClock('2027-01-09T12:00Z');
    if (gap === 'a restart') app = await start();

    expect(await app.settled('completed')).toMatchObject([{ late: true, dueAt: Date.parse('2027-01-04T08:00Z') }]);
    expect((await app.binding()).nextAt).toBe(Date.parse('2027-01-10T08:00Z'));
  });

  it("brings a copy of a workspace's file that is an input, and says when that is gone", async () => {
    setClock('2027-01-04T07:00Z');
    const workflow = 'states:\n  work:\n    triggers: { manual: { requires: [{ name: sheet, type: file }] } }\n';
    const toml = daily().replace('region = "north"', 'sheet = "exports/day.csv"');
    const files = { 'workflows/job/workflow.yaml': workflow, 'exports/day.csv': 'total,12' };
    const { start, root } = await folderWithAutomation(toml, { files });
    const app = await start();
    setClock('2027-01-04T08:00Z');
    const [{ session }] = await app.settled('completed');
    expect(readFileSync(join(root, 'sessions', session, 'scratchpad/attachments/day.csv'), 'utf8')).toBe('total,12');
    rmSync(join(root, 'exports/day.csv'));
    expect((await app.binding()).problem).toContain('there is no file exports/day.csv');
  });

  it('neither repeats nor stalls when the clock is set back', async () => {
    setClock('2027-01-04T07:00Z');
    const app = await (await folderWithAutomation(daily())).start();
    for (const time of ['2027-01-04T08:00Z', '2027-01-04T07:30Z', '2027-01-04T08:00Z']) {
      setClock(time);
      await app.settled('completed');
    }
    setClock('2030-01-01T00:00Z');
    await app.settled('completed', 'completed');
    setClock('2027-01-06T07:00Z');
    await app.look();
    setClock('2027-01-06T08:00Z');
    await app.settled('completed', 'completed', 'completed');
  });

  it.each([
    ['does not exist', '2027-03-28'],
    ['comes twice', '2027-10-31'],
  ])('fires once on the night when its time %s', async (_, day) => {
    const midnight = Date.parse(`${day}T00:00Z`) - 3_600_000;
    const { workspace } = await (await folderWithAutomation('')).start({ trusts: () => false });
    const schedules = { nightly: { workflow: 'job', trigger: 'manual', cron: '30 2 * * *', timezone: 'Europe/Paris' } };
    let fired = 0;
    for (let minutes = 0; minutes < 300; minutes += 10) {
      await fireDueSchedules(workspace, schedules, midnight + minutes * 60_000, 0);
      fired += await storeOf(workspace).sql.run("UPDATE firings SET state = 'started' WHERE state = 'waiting'");
    }
    expect(fired).toBe(1);
  });

  it('does nothing until the folder is trusted, and starts from now when it is changed', async () => {
    setClock('2027-01-04T07:00Z');
    let trusted = false;
    const { start, root } = await folderWithAutomation(daily());
    const app = await start({ trusts: () => trusted });
    setClock('2027-01-04T09:00Z');
    await app.look();
    trusted = true;
    await app.settled();

    writeFiles(root, { 'signalbox.toml': daily('0 18 * * *') });
    setClock('2027-01-05T09:00Z');
    await app.settled();
    setClock('2027-01-05T17:00Z');
    await app.settled('completed');
  });

  it('keeps its firing while the workflow has errors, and says so once', async () => {
    setClock('2027-01-04T07:00Z');
    const { start, root } = await folderWithAutomation(daily(), {
      files: { 'workflows/job/workflow.yaml': 'states: [' },
    });
    const app = await start();
    const alerts = [];
    app.core.events.subscribe((event) => event.type === 'attention' && alerts.push(event.title));
    setClock('2027-01-04T08:00Z');
    await expect.poll(() => alerts).toHaveLength(1);
    expect(await app.binding()).toMatchObject({
      problem: expect.stringContaining('workflow.yaml'),
      firings: [{ state: 'waiting' }],
    });

    writeFiles(root, { 'workflows/job/workflow.yaml': WORKFLOW });
    await app.settled('completed');
    expect(alerts).toEqual(['The schedule daily failed']);
  });
});

describe('a timer', () => {
  const waitFor = (until) => ({
    text: 'Later.',
    calls: [{ name: 'archmax_wait', args: { reason: 'Cooling', until } }],
  });

  it('wakes its session once after a restart, and is recorded as late', async () => {
    setClock('2027-01-04T07:00Z');
    const { start, mock } = await folderWithAutomation('', { script: [waitFor('2h'), 'Awake.'] });
    const first = await start();
    await first.call('sessions.send', { workflow: 'job', message: 'Go', wait: true });
    expect((await first.call('automation.status', {})).timers).toMatchObject([
      { dueAt: Date.parse('2027-01-04T09:00Z') },
    ]);
    await first.core.close();

    setClock('2027-01-04T15:00Z');
    const [app] = await Promise.all([start(), start()]);
    await expect
      .poll(() => app.call('automation.status', {}))
      .toMatchObject({ timers: [], timerFirings: [{ late: true, outcome: { status: 'completed' } }] });
    expect(mock.requests).toHaveLength(2);
    expect(JSON.stringify(mock.requests[1].messages)).toMatch(/\[event\][^"]*'timer'/);
  });

  it('ends with its wait, and does not wake the next one', async () => {
    setClock('2027-01-04T07:00Z');
    const app = await (await folderWithAutomation('', { script: [waitFor('1h'), waitFor('3d')] })).start();
    await app.call('sessions.send', { workflow: 'job', session: 's', message: 'Go', wait: true });
    await app.look();
    await app.call('sessions.deliver', { session: 's', trigger: 'early', wait: true });
    setClock('2027-01-04T08:30Z');
    await app.look();
    await expect
      .poll(() => app.call('automation.status', {}))
      .toMatchObject({ timers: [{ session: 's' }], timerFirings: [] });
  });
});
