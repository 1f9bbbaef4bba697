import { expect, test } from '../support/app.ts';
import { expectAccessible, screenshots } from '../support/looks.ts';
import { ask, expenses, history, partsOf } from './inbox.ts';

test('on a phone the list and an item take turns, and nothing scrolls sideways', async ({ launch }) => {
  const docs = { 'note.md': '# Taxi\n\nFrom the airport, at night.', 'lines.csv': 'Item,Amount\nTaxi,48.50\n' };
  const app = await launch({ files: expenses(docs), route: '/inbox' });
  const { page, rows, comment, button, file } = partsOf(app.page);
  await page.setViewportSize({ width: 390, height: 844 });
  for (const title of ['Taxi from the airport to the trade fair in Lyon', 'Hotel', 'Train']) await ask(app, title);
  await expect(rows).toHaveCount(3);
  await screenshots(page, 'phone-list');

  await rows.first().click();
  await expect(file('lines.csv')).toContainText('48.50');
  expect((await comment.boundingBox()).width).toBeGreaterThan(200);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  await screenshots(page, 'phone-item');
  await expectAccessible(page);
  await button('Pay it').click();
  await expect.poll(() => history(app)).toHaveLength(1);

  await rows.first().click();
  await button('All that waits').click();
  await page.getByLabel('Select all decisions').click();
  await screenshots(page, 'phone-batch');
  await button('Refuse it').click();
  await screenshots(page, 'phone-confirm');
  await button('Decide 2 items').click();
  await expect(page.getByText('Nothing is waiting.')).toBeVisible();
});
