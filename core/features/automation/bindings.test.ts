import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { callerOf } from '#core/api/dispatcher.ts';
import { tempFolder, tempWorkspace } from '#core/testing/folders.ts';
import { hostCore } from '../hosting/hosting.ts';
import { trustOf } from '../trust/trust.ts';
import { folderWithAutomation, WORKFLOW } from './testing/folder.ts';

const TOML = "# Ours\r\n[schedules.daily]\r\nworkflow = 'job' # the one\r\ncron = '0 9 * * *'\r\n";
const daily = { workflow: 'job', trigger: 'manual', cron: '0 9 * * *' };

function editing() {
  const { call, root } = tempWorkspace({ 'workflows/job/workflow.yaml': WORKFLOW, 'signalbox.toml': TOML });
  return { call, text: () => readFileSync(join(root, 'signalbox.toml'), 'utf8') };
}

it('writes only what an edit changes', async () => {
  const { call, text } = editing();
  await call('automation.save', {
    kind: 'schedule',
    name: 'daily',
    values: { ...daily, timezone: 'UTC' },
    replace: true,
  });
  expect(text()).toBe(`${TOML}timezone = "UTC"\r\n`);
  await call('automation.save', { kind: 'webhook', name: 'orders', values: { workflow: 'job' } });
  await call('automation.remove', { kind: 'schedule', name: 'daily' });
  expect(text()).toBe('# Ours\r\n\r\n[webhooks.orders]\r\nworkflow = "job"\r\n');
});

it.each([
  ['schedule', 'daily', daily, 'already one named'],
  ['schedule', 'a', { ...daily, cron: '9am' }, 'not a cron expression'],
  ['schedule', 'a', { ...daily, cron: '0 0 31 2 *' }, 'never comes due'],
  ['schedule', 'a', { ...daily, timezone: 'Paris' }, 'not a time zone'],
  ['schedule', 'a', { ...daily, trigger: 'tiket' }, 'Did you mean "ticket"?'],
  ['schedule', 'a', { ...daily, variables: { x: [null] } }, 'cannot hold null'],
  ['watch', 'a', { workflow: 'job', path: 'gone', variable: 'file' }, 'There is no folder'],
  ['webhook', 'a', { workflow: 'job', variable: 'Body' }, 'A variable name must'],
])('refuses the %s %s %j, and leaves the file alone', async (kind, name, values, message) => {
  const { call, text } = editing();
  await expect(call('automation.save', { kind, name, values })).rejects.toThrow(message);
  expect(text()).toBe(TOML);
});

it('keeps the trust of a folder when the app itself adds a binding', async () => {
  const core = hostCore({ kind: 'desktop' }, { SIGNALBOX_HOME: tempFolder() });
  onTestFinished(() => core.close());
  const workspace = core.open(tempFolder({ 'workflows/job/workflow.yaml': WORKFLOW }));
  await trustOf(workspace).grant();
  await callerOf(core)('automation.save', { kind: 'schedule', name: 'daily', values: daily });
  expect(workspace.trusted).toBe(true);
});

it('leaves nothing in a folder that has no bindings', async () => {
  const { start, root } = await folderWithAutomation('');
  expect(await (await start()).call('automation.status', {})).toMatchObject({ bindings: [], problems: [] });
  expect(existsSync(join(root, 'sessions'))).toBe(false);
});
