import { execa } from 'execa';
import { postgresPrograms, startPostgres } from '#core/testing/postgres-server.ts';
import { expect, test } from './support/app.ts';
import { desktopUnderTest, LAUNCHER, NODE } from './support/hosts.ts';
import { screenshots } from './support/looks.ts';

const files = {
  'workflows/note/workflow.yaml': 'states:\n  note: { type: code, script: scripts/note.js, triggers: { manual: } }\n',
  'workflows/note/scripts/note.js': 'export default () => {};',
  'signalbox.toml': '[webhooks.post]\nworkflow = "note"\n',
};

test('a server of several machines makes a webhook token, names the worker that it needs, and edits nothing', async ({
  launch,
}) => {
  test.skip(!postgresPrograms() || !!desktopUnderTest(), 'It needs PostgreSQL, and serve.');
  await using postgres = await startPostgres();
  const env = { SIGNALBOX_DATABASE_URL: await postgres.newDatabase() };
  const author = await launch({ files });
  const options = { cwd: author.root, env: { ...env, SIGNALBOX_HOME: author.home, SIGNALBOX_KEYCHAIN: 'off' } };
  await author.page.goto('about:blank');
  await author.stop();
  await execa(NODE, [LAUNCHER, 'publish'], options);

  const app = await launch({ env, route: '/settings/automation' });
  const { page } = app;
  const button = (name) => page.getByRole('button', { name });
  await expect(page.getByRole('navigation', { name: 'Settings' }).getByRole('link')).toHaveText([
    'General',
    'Automation',
    'People',
  ]);
  await button('New token').click();
  await button('Make token').click();
  const token = await page.getByRole('dialog').getByRole('textbox').first().inputValue();
  await button('Done').click();
  await expect(button(/^(Add|Edit post|Remove post)$/)).toHaveCount(0);
  const headers = { authorization: `Bearer ${token}` };
  expect((await fetch(new URL('/hooks/post', app.url), { method: 'POST', headers, body: '{}' })).status).toBe(202);
  await button(/^Workspace:/).click();
  await expect(page.getByRole('menu')).not.toContainText(/Open folder|Close workspace/);
  await page.keyboard.press('Escape');

  await app.goto('/workflows');
  await button('Run note').click();
  await page.getByRole('dialog').getByRole('textbox').first().fill('Go.');
  await button('Start').click();
  const status = (text) => page.getByRole('status').filter({ hasText: text }).first();
  await expect(status('Waiting for a worker')).toBeVisible();
  await expect(button('Resume')).toHaveCount(0);
  await screenshots(page, 'cluster-no-worker');

  const worker = execa(NODE, [LAUNCHER, 'worker'], { ...options, reject: false });
  try {
    await expect(status('Completed')).toBeVisible();
    await expect(page.getByText('Work waits for a worker')).toBeHidden();
  } finally {
    worker.kill();
    await worker;
    await page.goto('about:blank');
    await app.stop();
  }
});
