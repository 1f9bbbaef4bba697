import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/app.ts';
import { expectAccessible, screenshots } from '../support/looks.ts';
import { ask, expenses, history, partsOf } from './inbox.ts';

const route = '/inbox';

test('the keyboard moves, searches and decides, and a batch leaves out what has changed', async ({ launch }) => {
  const files = expenses({}, { evidence: ['scratchpad/attachments/claim.txt'] });
  const app = await launch({ files: { ...files, 'claim.txt': 'Total: 48' }, route });
  const { page, rows, selected, button, file } = partsOf(app.page);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  for (const title of ['Taxi', 'Hotel', 'Train', 'Lunch', 'Tram'])
    await ask(app, title, { more: ['--file', `claim=${join(app.root, 'claim.txt')}`] });
  await expect(rows).toHaveCount(5);

  await press('j', 'j', 'k');
  await expect(selected).toContainText('Hotel');
  await expect(button('Refuse it')).toBeEnabled();
  await press('3');
  await expect(button('Refuse it')).toBeFocused();
  expect(await history(app)).toEqual([]);
  await press('Enter');
  await expect(selected).toContainText('Train');
  await expect(file('claim.txt')).toContainText('Total: 48');

  await press('/', 't', 'r', 'a', 'Enter');
  await expect(rows).toHaveText([/Train/, /Tram/]);
  await press('Shift+X');
  await expect(page.getByRole('group', { name: 'Batch' })).toContainText('2 decisions selected');
  await page.getByRole('searchbox').clear();
  await rows.filter({ hasText: 'Taxi' }).click({ modifiers: ['ControlOrMeta'] });
  await screenshots(page, 'inbox-batch');
  await expectAccessible(page);

  await press('1', 'Enter');
  const dialog = page.getByRole('alertdialog');
  await expect(dialog.getByRole('listitem')).toHaveText([/Taxi/, /Train/, /Tram.*Not opened/]);
  await button('Cancel').click();
  expect(await history(app)).toHaveLength(1);
  await button('Pay it').click();
  await dialog.getByLabel('Comment for each').fill('Within policy.');
  await screenshots(page, 'inbox-batch-confirm');
  await expectAccessible(page);
  app.write({ 'sessions/Tram/scratchpad/attachments/claim.txt': 'Total: 4800' });
  await button('Decide 3 items').click();
  await expect(page.getByRole('dialog')).toContainText(/2 of 3 decisions made.*Tram.*Its evidence has changed/);
  await button('Done').click();
  await expect(rows).toHaveText([/Lunch/, /Tram/]);
  expect((await history(app)).map(({ subject, comment }) => [subject, comment])).toEqual([
    ['Train', 'Within policy.'],
    ['Taxi', 'Within policy.'],
    ['Hotel', ''],
  ]);
});

test('one queue holds every open workspace, and an item is decided in its own', async ({ launch }) => {
  const app = await launch({ files: expenses(), route });
  const { page, rows, button, count } = partsOf(app.page);
  await ask(app, 'Taxi');
  // A copy has the same request ids as its original.
  const branch = join(app.root, '..', 'Branch');
  cpSync(app.root, branch, { recursive: true });
  await ask(app, 'Hotel');
  await app.openFolder(branch);
  await button('Browse only').click();
  await count.click();
  await expect(rows).toHaveText([/Taxi.*Acme ж/, /Taxi.*Branch/, /Hotel.*Acme ж/]);
  await expect(count).toHaveText('Inbox3');

  await button('Filter').click();
  await screenshots(page, 'inbox-filter');
  await page.getByRole('menuitemcheckbox', { name: 'Acme ж (2)' }).click();
  await expect(rows).toHaveCount(2);
  await rows.first().click();
  await button('Pay it').click();
  await expect(rows).toHaveText([/Hotel/]);
  await expect(button('Workspace: Branch')).toBeVisible();
  expect(await history(app)).toHaveLength(1);
  expect(await history(app, '--root', branch)).toEqual([]);
});
