import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/app.ts';
import { desktopUnderTest } from '../support/hosts.ts';
import { screenshots } from '../support/looks.ts';
import { expenses, partsOf } from './inbox.ts';

const route = '/inbox';
const start = (app, amount) => app.cli('run', 'expenses', 'Refund me.', '--variables', JSON.stringify({ amount }));

test('a tab carries on when serve is back, with what was typed meanwhile and its other workspaces', async ({
  launch,
}) => {
  test.skip(Boolean(desktopUnderTest()), 'The desktop app has no server to lose.');
  const app = await launch({ files: expenses(), route });
  const { page, rows, comment, button, count } = partsOf(app.page);
  await start(app, 48);
  const twin = join(app.root, '..', 'south', 'Acme ж');
  cpSync(app.root, twin, { recursive: true });
  await app.openFolder(twin);
  await button('Browse only').click();
  await count.click();
  await expect(rows).toHaveText([/e2e-\w+\/Acme ж/, /south\/Acme ж/]);
  await expect(comment).toBeVisible();

  await app.kill();
  await expect(page.getByText('Signalbox is not answering.').first()).toBeVisible();
  await comment.fill('Typed in the dark.');
  await screenshots(page, 'inbox-disconnected');
  await app.serveAgain();
  await expect(page.getByText('Signalbox is not answering.')).toHaveCount(0);
  await expect(rows).toHaveCount(2);
  await expect(button('Pay it')).toBeEnabled();
  await page.reload();
  await expect(comment).toHaveValue('Typed in the dark.');
  await expect(button('Workspace: south/Acme ж')).toBeVisible();
});
