import { countingServer, NODE_COMMAND } from '#core/adapters/tools/testing/counting.ts';
import { expect, test } from './support/app.ts';
import { expectAccessible, screenshots } from './support/looks.ts';

test('a pasted server is saved, started, inspected, stopped and removed', async ({ launch }) => {
  const app = await launch({ route: '/settings/tools' });
  const { page } = app;
  await expect(page.getByText('No servers yet')).toBeVisible();

  await page.getByRole('button', { name: 'Add server' }).click();
  const dialog = page.getByRole('dialog');
  await screenshots(page, 'tools-add');
  await dialog.getByLabel('Configuration').fill('{ "tally": {} }');
  await dialog.getByRole('button', { name: 'Add' }).click();
  await expect(dialog.getByRole('alert')).toContainText('tally.command');
  await expectAccessible(page);
  const config = { mcpServers: { tally: countingServer() } };
  await dialog.getByLabel('Configuration').fill(JSON.stringify(config));
  await dialog.getByRole('button', { name: 'Add' }).click();

  const card = page.getByRole('group', { name: 'tally', exact: true });
  await expect(card).toContainText('Not running');
  expect(JSON.parse(app.read('.mcp.json'))).toEqual(config);
  await card.getByRole('button', { name: 'Start' }).click();
  await expect(card.getByRole('listitem')).toHaveCount(4);
  await expect(card.getByRole('listitem').filter({ hasText: 'Safe to repeat' })).toContainText(
    'tally__count_idempotent',
  );
  await card.getByRole('button', { name: 'Log' }).click();
  await expect(card).toContainText('Counting, as process');
  await expectAccessible(page);
  await screenshots(page, 'tools-running');

  await card.getByRole('button', { name: 'Stop' }).click();
  await expect(card).toContainText('Not running');
  await card.getByRole('button', { name: 'Remove tally' }).click();
  await page.getByRole('button', { name: 'Remove server' }).click();
  await expect(page.getByText('No servers yet')).toBeVisible();
});

test('a server that cannot start, and a broken file, each say why', async ({ launch }) => {
  const mcpServers = {
    crashing: { command: NODE_COMMAND, args: ['-e', 'console.error("No <b>licence</b>"); process.exit(2)'] },
    keyless: { url: 'http://127.0.0.1/mcp', headers: { Authorization: 'Bearer ${DEPOT_KEY}' } },
  };
  const app = await launch({ route: '/settings/tools', files: { '.mcp.json': JSON.stringify({ mcpServers }) } });
  const { page } = app;
  await expect(page.getByRole('group', { name: 'keyless' })).toContainText('needs DEPOT_KEY');
  const card = page.getByRole('group', { name: 'crashing', exact: true });
  await card.getByRole('button', { name: 'Start' }).click();
  await expect(card.getByRole('alert')).toContainText('exited with code 2');
  await expect(card.getByRole('group', { name: 'Log of crashing' })).toHaveText('No <b>licence</b>');
  await expectAccessible(page);
  await screenshots(page, 'tools-failed');

  app.write({ '.mcp.json': '{ "mcpServers": ' });
  await expect(page.getByText('.mcp.json is not valid JSON')).toBeVisible();
});
