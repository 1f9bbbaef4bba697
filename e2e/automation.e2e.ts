import { startMockModel } from '#core/adapters/models/testing/mock-model.ts';
import { expect, test } from './support/app.ts';
import { expectAccessible, screenshots } from './support/looks.ts';

const files = {
  'signalbox.toml': '# Kept as it is\n',
  'incoming/.keep': '',
  'workflows/report/workflow.yaml':
    'title: Regional report\nstates:\n  write:\n    triggers:\n      manual: { requires: [region] }\n',
};

test('a schedule, a webhook and a watched folder are added in Settings, and fire', async ({ launch }) => {
  await using mock = await startMockModel(() => 'Done.');
  const app = await launch({ files, env: mock.env, route: '/settings/automation' });
  const { page } = app;
  const dialog = page.getByRole('dialog');
  const save = () => dialog.getByRole('button', { name: 'Save' }).click();
  async function add(kind, name) {
    await page.getByRole('button', { name: 'Add', exact: true }).click();
    await page.getByRole('menuitem', { name: kind }).click();
    await dialog.getByLabel('Name').fill(name);
    return page.getByRole('group', { name });
  }
  await expect(page.getByText('Nothing starts by itself yet')).toBeVisible();
  await screenshots(page, 'automation-empty');

  const schedule = await add('Schedule', 'morning');
  await dialog.getByLabel('Cron expression').fill('at nine');
  await expect(dialog.getByRole('alert')).toContainText('not a cron expression');
  await dialog.getByLabel('Cron expression').fill('* * * * * *');
  await dialog.getByLabel('region').fill('north');
  await expectAccessible(page);
  await screenshots(page, 'automation-schedule');
  await save();
  await expect(schedule).toContainText('Recent firings');
  await schedule.getByRole('button', { name: 'Edit morning' }).click();
  await dialog.getByLabel('Cron expression').fill('0 9 1 1 *');
  await save();
  await expect(schedule).toContainText('January');

  const webhook = await add('Webhook', 'orders');
  await save();
  const token = await dialog.getByRole('textbox', { name: 'Token', exact: true }).inputValue();
  const address = await dialog.getByRole('textbox', { name: 'Address' }).inputValue();
  await screenshots(page, 'automation-token');
  await dialog.getByRole('button', { name: 'Done' }).click();
  await fetch(address, { method: 'POST', headers: { authorization: `Bearer ${token}` }, body: '{"region": "south"}' });
  await expect(webhook).toContainText('Completed');

  const watch = await add('Watched folder', 'scans');
  await dialog.getByLabel('Folder').fill('incoming');
  await save();
  await expect(watch).toContainText('Has not fired yet');
  app.write({ 'incoming/east.txt': 'East' });
  await expect(watch).toContainText('Completed');
  await schedule.getByRole('button', { name: 'Recent firings' }).click();
  await expectAccessible(page);
  await screenshots(page, 'automation');

  for (const name of ['orders', 'scans']) {
    await page.getByRole('button', { name: `Remove ${name}` }).click();
    await page.getByRole('alertdialog').getByRole('button', { name: 'Remove' }).click();
    await expect(page.getByRole('group', { name })).toBeHidden();
  }
  expect(app.read('signalbox.toml')).toBe(
    '# Kept as it is\n\n[schedules.morning]\nworkflow = "report"\ntrigger = "manual"\ncron = "0 9 1 1 *"\nvariables = { region = "north" }\n',
  );
});

test('a signed webhook is added in Settings, needs no token, and says which secret it lacks', async ({ launch }) => {
  const app = await launch({ files, route: '/settings/automation' });
  const { page } = app;
  const dialog = page.getByRole('dialog');
  await page.getByRole('button', { name: 'Add', exact: true }).click();
  await page.getByRole('menuitem', { name: 'Webhook' }).click();
  await dialog.getByLabel('Name', { exact: true }).fill('payments');
  await dialog.getByLabel('Who calls it').selectOption({ label: 'Stripe' });
  await dialog.getByLabel('Answer').selectOption('wait');
  await dialog.getByLabel('Environment variable with the signing secret').fill('whsec_pasted');
  await dialog.getByRole('button', { name: 'Save' }).click();
  await expect(dialog).toContainText('Give the name of a variable');
  await screenshots(page, 'automation-signed');
  await dialog.getByLabel('Environment variable with the signing secret').fill('STRIPE_SECRET');
  await dialog.getByRole('button', { name: 'Save' }).click();
  await expect(page.getByRole('group', { name: 'payments' })).toContainText('Set STRIPE_SECRET');
  await expect(dialog).toBeHidden();
  expect(app.read('signalbox.toml')).toContain('signature = "stripe"');
});

test('each webhook that was accepted starts one session, however the app is killed', async ({ launch }) => {
  const held = Promise.withResolvers();
  await using mock = await startMockModel(() => held.promise);
  const token = 'token-0123456789abcdef';
  const toml = '[webhooks.orders]\nworkflow = "report"\ntoken_env = "HOOK"\n';
  const route = '/settings/automation';
  const app = await launch({ files: { ...files, 'signalbox.toml': toml }, env: { ...mock.env, HOOK: token }, route });
  async function post(key) {
    const address = await app.page.getByText('/hooks/orders').textContent();
    const headers = { authorization: `Bearer ${token}`, 'idempotency-key': key };
    return (await (await fetch(address, { method: 'POST', headers, body: '{"region": "south"}' })).json()).sessionId;
  }

  // More than may run at once, so that some have started and some are only stored.
  const keys = Array.from({ length: 10 }, (_, index) => `order-${index}`);
  const accepted = await Promise.all(keys.map(post));
  await app.kill();
  held.resolve('Done.');
  await app.reopen(route);
  expect(await Promise.all(keys.map(post))).toEqual(accepted);

  const sessions = async () =>
    JSON.parse((await app.cli('sessions', '--json')).stdout).map(({ sessionId, status }) => `${sessionId} ${status}`);
  await expect.poll(async () => new Set(await sessions())).toEqual(new Set(accepted.map((id) => `${id} completed`)));
});

test("a schedule keeps nothing of another workflow's inputs, and is not saved without its file", async ({ launch }) => {
  const sheets = 'states:\n  read:\n    triggers:\n      manual: { requires: [{ name: sheet, type: file }] }\n';
  const app = await launch({
    files: { ...files, 'workflows/sheets/workflow.yaml': sheets, 'day.csv': '1' },
    route: '/settings/automation',
  });
  const dialog = app.page.getByRole('dialog');
  await app.page.getByRole('button', { name: 'Add', exact: true }).click();
  await app.page.getByRole('menuitem', { name: 'Schedule' }).click();
  await dialog.getByLabel('Name').fill('nightly');
  await dialog.getByLabel('region').fill('north');
  await dialog.getByLabel('Workflow').selectOption('sheets');
  await dialog.getByLabel('sheet', { exact: true }).fill('dya.csv');
  await app.page.keyboard.press('Enter');
  await expect(dialog).toContainText('there is no file dya.csv');
  await dialog.getByLabel('sheet', { exact: true }).fill('day.csv');
  await app.page.keyboard.press('Enter');
  await expect(dialog).toBeHidden();
  expect(app.read('signalbox.toml')).toMatch(/variables = \{ sheet = "day.csv" \}/);
});
