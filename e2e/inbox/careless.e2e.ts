import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/app.ts';
import { desktopUnderTest } from '../support/hosts.ts';
import { screenshots } from '../support/looks.ts';
import { expenses, history, partsOf } from './inbox.ts';

const route = '/inbox';
const start = (app, amount) => app.cli('run', 'expenses', 'Refund me.', '--variables', JSON.stringify({ amount }));

test('untitled requests are told apart, Space decides none, and a batch keeps the comment of each', async ({
  launch,
}) => {
  const docs = { 'a/same.md': '[Pay here](https://bank.example/ada)', 'b/same.md': 'B' };
  const app = await launch({ files: expenses(docs, { instructions: 'Pay **${{amount}}**?' }), route });
  const { page, rows, request, comment, button, file } = partsOf(app.page);
  for (const amount of ['2*3*4', 48]) await start(app, amount);
  await expect(rows).toHaveText([/Refund me. · amount: 2\*3\*4/, /Refund me. · amount: 48/]);
  await expect(request).toContainText('Pay 2*3*4?');
  await expect(button('Go to b/same.md')).toBeVisible();

  app.write({ 'docs/a/same.md': '[Pay here](https://bank.example/eve)' });
  await button('Show the new version').click();
  await expect(file('docs/a/same.md')).toContainText(/bank.example\/ada.*bank.example\/eve/);
  await expect
    .poll(() => page.evaluate(() => [...CSS.highlights.values()].flatMap((marks) => [...marks].map(String)).join()))
    .toContain('eve');
  await screenshots(page, 'inbox-link');
  app.write({ 'docs/a/same.md': docs['a/same.md'] });
  await button('Show the new version').click();

  for (const key of ['1', 'Space', 'Escape', 'Space', 'Enter']) await page.keyboard.press(key);
  await comment.fill('Only __init__ costs.');
  expect(await history(app)).toEqual([]);

  await page.reload();
  await rows.last().click();
  await page.getByLabel('Select all decisions').click();
  await button('Pay it').click();
  const dialog = page.getByRole('alertdialog');
  await expect(dialog.getByRole('listitem')).toHaveText([/2\*3\*4.*Only __init__ costs/, /amount: 48/]);
  await dialog.getByLabel('Comment for each').fill('Fine.');
  await screenshots(page, 'inbox-batch-comments');
  await button('Decide 2 items').click();
  await button('See what was decided').click();
  expect((await history(app)).map(({ comment }) => comment)).toEqual(['Fine.', 'Only __init__ costs.\n\nFine.']);
  await rows.last().click();
  await expect(request).toContainText('Only __init__ costs.');
});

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
