import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from './support/app.ts';
import { expectAccessible, screenshots } from './support/looks.ts';

const servers = (command) => JSON.stringify({ mcpServers: { notes: { command, args: ['--folder', 'my notes'] } } });

test('the keyboard reaches every view, the palette and the shortcut sheet', async ({ launch }) => {
  const { page } = await launch();
  await page.keyboard.press('ControlOrMeta+,');
  await expect(page.getByRole('heading', { name: 'Appearance' })).toBeVisible();
  await expectAccessible(page);
  await screenshots(page, 'settings');

  await page.keyboard.press('?');
  await expect(page.getByRole('dialog', { name: 'Keyboard shortcuts' })).toContainText('Go to Inbox');
  await screenshots(page, 'shortcuts');
  await page.keyboard.press('Escape');

  await page.keyboard.press('ControlOrMeta+k');
  await expect(page.getByRole('option', { name: 'Go to Inbox' })).toBeVisible();
  await expectAccessible(page);
  await screenshots(page, 'palette');
  await page.keyboard.type('inbox go');
  await page.keyboard.press('Enter');
  await expect(page).toHaveURL(/#\/inbox/);
});

test('a reload keeps the theme and the pane sizes, with no token in the address', async ({ launch }) => {
  const { page } = await launch({ route: '/settings' });
  const sections = page.getByRole('navigation', { name: 'Settings' });
  await page.getByRole('radio', { name: 'Dark' }).click();
  await page.getByRole('separator', { name: 'Resize' }).press('ArrowRight');
  await expect.poll(() => page.evaluate(() => localStorage.getItem('pane-settings-sections'))).not.toBeNull();
  const { width } = await sections.boundingBox();
  expect(width).toBeGreaterThan(230);
  expect(page.url()).not.toContain('token');

  await page.reload();
  await expect(page.locator('html')).toHaveCSS('color-scheme', 'dark');
  await expect.poll(async () => (await sections.boundingBox()).width).toBeCloseTo(width, -0.5);
});

test('another folder asks for trust, and again when its commands change from outside', async ({ launch }) => {
  const app = await launch();
  const { page } = app;
  const other = join(app.home, '..', 'cloned');
  mkdirSync(join(other, 'workflows/fetch'), { recursive: true });
  writeFileSync(
    join(other, 'workflows/fetch/workflow.yaml'),
    'states:\n  get:\n    triggers: { manual: }\n    tools: { allow: [{ tool: http_request, args: { url: ["https://orders.example/**"] } }] }\n',
  );
  writeFileSync(join(other, '.mcp.json'), servers('notes-server'));
  writeFileSync(
    join(other, '.env'),
    'ARCHMAX_API_BASE_URL=http://127.0.0.1:9/v1\nARCHMAX_API_KEY=sk-0123456789abcdefghij\n',
  );

  await app.openFolder(other);
  const question = page.getByRole('dialog', { name: 'Trust “cloned”?' });
  await expect(question).toContainText('notes-server --folder "my notes"');
  await expect(question).toContainText('ARCHMAX_API_BASE_URL (127.0.0.1:9)');
  await expect(question.getByRole('row', { name: 'Sends requests to' })).toContainText('https://orders.example');
  await expect(question).not.toContainText('sk-0123');
  await expectAccessible(page);
  await screenshots(page, 'trust');
  await question.getByRole('button', { name: 'Trust folder' }).click();
  await expect(page.getByText('This folder is not trusted')).toBeHidden();

  writeFileSync(join(other, '.mcp.json'), servers('another-server'));
  await page.getByRole('button', { name: 'Review and trust' }).click();
  const again = page.getByRole('dialog', { name: 'Trust the changes' });
  await expect(again).toContainText('another-server');
  await expect(again).not.toContainText('127.0.0.1');
});

test('with no workspace open, the welcome screen leads to the sample', async ({ launch }) => {
  const { page } = await launch();
  await page.getByRole('button', { name: 'Workspace: Acme ж' }).click();
  await screenshots(page, 'switcher');
  await page.getByRole('menuitem', { name: 'Close workspace' }).click();
  await page.getByRole('alertdialog').getByRole('button', { name: 'Close workspace' }).click();
  await expect(page.getByRole('heading', { name: 'Welcome to Signalbox' })).toBeVisible();
  await expectAccessible(page);
  await screenshots(page, 'welcome');

  await page.getByRole('button', { name: 'Try the sample' }).click();
  await expect(page.getByRole('button', { name: 'Workspace: Sample' })).toBeVisible();
  await expect(page.getByText('This folder is not trusted')).toBeHidden();
});

test('a browser says what is wrong with a path, and when the server has gone', async ({ launch }) => {
  const app = await launch();
  const { page } = app;
  test.skip(!app.url, 'The desktop app has a folder dialog and no server.');
  await app.openFolder(join(app.root, 'missing'));
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText('There is no folder at');
  await page.keyboard.press('Escape');

  await app.kill();
  await expect(page.getByText('Signalbox is not answering.').first()).toBeVisible();
  await app.reopen('/settings');
  await expect(page.getByText('Trusted by the command that opened it')).toBeVisible();
});
