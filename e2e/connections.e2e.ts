import { once } from 'node:events';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { startAuthority, visit } from '#core/adapters/oauth/testing/authority.ts';
import { NODE_COMMAND } from '#core/adapters/tools/testing/counting.ts';
import { expect, test } from './support/app.ts';
import { expectAccessible, screenshots } from './support/looks.ts';

async function startApi(isAllowed) {
  const server = createServer(async (request, response) =>
    response.writeHead((await isAllowed(request)) ? 200 : 401).end(),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}/api/`,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}

test('a connection is added, tested and granted, and its key stays out of the folder', async ({ launch }) => {
  using api = await startApi(({ headers }) => headers.authorization === 'Bearer t0ken-for-erp');
  const files = {
    'workflows/w/workflow.yaml': 'title: Orders\nstates:\n  work:\n    triggers: { manual: null }\n',
    'erp.yaml': 'openapi: 3.0.0\npaths:\n  /orders:\n    get: { operationId: listOrders, summary: List the orders }\n',
  };
  const app = await launch({ route: '/settings/tools', files });
  const { page } = app;
  const dialog = page.getByRole('dialog');
  const save = () => dialog.getByRole('button', { name: 'Save' }).click();
  await page.getByRole('button', { name: 'Add connection' }).click();
  await dialog.getByLabel('Name').fill('my erp');
  await dialog.getByLabel('Address', { exact: true }).fill('erp.example');
  await save();
  await expect(dialog.getByRole('alert')).toHaveText([/Use letters/, /starts with https/]);
  await expectAccessible(page);
  await screenshots(page, 'connection-add');
  await dialog.getByLabel('Credential').selectOption('OAuth sign-in');
  await screenshots(page, 'connection-add-oauth');
  await dialog.getByLabel('Credential').selectOption('Bearer token');
  await dialog.getByLabel('Name').fill('erp');
  await dialog.getByLabel('Address', { exact: true }).fill(` ${api.url} `);
  await dialog.getByLabel('Token').fill('a typo');
  await dialog.getByLabel('OpenAPI description').fill('erp.yaml');
  await save();

  const card = page.getByRole('group', { name: 'erp', exact: true });
  await card.getByRole('button', { name: 'Test' }).click();
  await expect(card).toContainText('refused the credential');
  await card.getByRole('button', { name: 'Edit erp' }).click();
  await dialog.getByLabel('Token').fill('t0ken-for-erp');
  await save();
  await card.getByRole('button', { name: 'Test' }).click();
  await expect(card).toContainText('HTTP 200');
  expect(app.read('signalbox.toml')).toBe(
    `[connections.erp]\nurl = "${api.url}"\nopenapi = "erp.yaml"\nbearer_env = "ERP_TOKEN"\n`,
  );
  await expectAccessible(page);
  await screenshots(page, 'connection-tested');

  await app.goto('/workflows/w');
  await page.locator('.react-flow__node[data-id="work"]').click();
  await page.getByRole('button', { name: /^Tools/ }).click();
  await page.getByRole('combobox', { name: 'Grant a tool' }).click();
  await expect(page.getByRole('option', { name: /erp__listOrders/ })).toBeVisible();
  await screenshots(page, 'connection-picker');
  await page.getByRole('option', { name: /http_request via erp/ }).click();
  await page.getByRole('tab', { name: /Permissions|can this state do/ }).click();
  const listed = page.getByRole('list', { name: 'Connections' });
  await expect(listed).toContainText(`reaches ${api.url}`);
  await listed.scrollIntoViewIfNeeded();
  await screenshots(page, 'connection-permissions');
});

test("a session waits in the inbox for a sign-in, and then for a server's form", async ({ launch }) => {
  using stack = new DisposableStack();
  const authority = stack.adopt(await startAuthority(), ({ close }) => close());
  const api = stack.use(await startApi(authority.scopesOf));
  const server = fileURLToPath(import.meta.resolve('#core/adapters/tools/testing/asking-server.ts'));
  const app = await launch({
    route: '/inbox',
    files: {
      'signalbox.toml': `[connections.erp]\nurl = "${api.url}"\noauth = "sign_in"\nissuer = "${authority.url}"\nscope = "orders.read"\n`,
      '.mcp.json': JSON.stringify({ mcpServers: { tables: { command: NODE_COMMAND, args: [server] } } }),
      'workflows/w/workflow.yaml': `title: Team dinner
runtime: { engine: archmax-harness, version: '3' }
states:
  book:
    type: code
    triggers: { manual: null }
    script: scripts/book.js
    tools: { allow: [{ tool: http_request, connection: erp }, tables__book] }
`,
      'workflows/w/scripts/book.js': `await tools.httpRequest({ url: 'budget' }); await tools.archmaxAddMessage({ text: await tools.tables__book({}) });`,
    },
  });
  const { page } = app;
  expect((await app.cli('run', 'w', 'Go.', '--session', 's')).stderr).toContain('signalbox connections sign-in erp');
  await page.getByRole('option', { name: /Sign in to erp/ }).click();
  // The test is the browser that the page would open.
  await page.evaluate(() => void (window.open = () => null));
  await page.getByRole('button', { name: 'Sign in', exact: true }).click();
  const address = await page.getByRole('link', { name: 'open the sign-in page' }).getAttribute('href');
  await expectAccessible(page);
  await screenshots(page, 'inbox-sign-in');
  await visit(address);

  await page.getByRole('option', { name: /tables has a question/ }).click();
  await page.getByRole('button', { name: /^Send/ }).click();
  await expect(page.getByRole('alert')).toHaveText('This is required.');
  await expect(page.getByLabel('Place')).toHaveValue('in');
  await expectAccessible(page);
  await screenshots(page, 'inbox-server-question');
  await page.getByLabel('Seats').fill('4');
  await page.getByRole('button', { name: /^Send/ }).click();
  await expect.poll(async () => (await app.cli('sessions', 's', '--json')).stdout).toContain('"completed"');

  await app.goto('/settings/tools');
  await page.getByRole('button', { name: 'Sign out' }).click();
  await expect(page.getByRole('group', { name: 'erp', exact: true })).toContainText('Not signed in');
});
