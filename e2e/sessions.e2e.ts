import { readFileSync } from 'node:fs';
import { expect } from './support/app.ts';
import { advance, calls, partsOf, test } from './support/debugging.ts';
import { expectAccessible, screenshots } from './support/looks.ts';

const YAML = `title: Quotes
states:
  draft:
    triggers: { manual: null }
    transitions: [{ to: review, description: It needs a look. }, { to: done, description: It is fine. }]
  review:
    type: human
    instructions: Have a look.
    transitions: [{ to: done, description: Approve }]
  done:
`;
const titled = (title) => calls('archmax_set_variables', { variables: { title } });

test('sessions are listed live, found, compared, exported, deleted and pruned, and an export opens elsewhere', async ({
  debug,
  launch,
}) => {
  const replies = [
    [titled('Quote for Example Foods'), advance('done'), 'Sent.'],
    [titled('Quote for Sample Tools'), advance('done'), 'Sent again.'],
    [titled('Large order'), advance('review'), 'Please look.'],
  ];
  const env = { ARCHMAX_PRICE_INPUT: '100', ARCHMAX_PRICE_OUTPUT: '200' };
  const { app, page, button, dialog, expectStatus } = await debug(YAML, replies.flat(), { env });
  const rows = page.getByRole('listbox', { name: 'Sessions' }).getByRole('option');
  await app.goto('/sessions');
  await expect(page.getByText('No sessions yet')).toBeVisible();
  for (const message of ['One.', 'Two.', 'Three.']) await app.cli('run', 'main', message);
  await expect(rows).toHaveCount(3);
  await expect(page.getByRole('row', { name: /^Quotes/ })).toHaveText('Quotes3$0.018');
  await screenshots(page, 'sessions-overview');
  await expectAccessible(page);

  await page.getByLabel('Status').selectOption('Waiting');
  await expect(rows).toHaveText([/Large order/]);
  await rows.click();
  await expectStatus('Waiting for a decision');
  await screenshots(page, 'sessions-decision');
  await button('More').click();
  await expect(page.getByRole('menuitem', { name: /Delete/ })).toBeDisabled();
  await page.keyboard.press('Escape');

  await page.getByLabel('Status').selectOption('Any status');
  await page.getByLabel('Search names and messages').fill('QUOTES again');
  await expect(rows).toHaveText([/Sample Tools/]);
  await page.getByLabel('Search names and messages').fill('example');
  await expect(rows).toHaveText([/Example Foods/]);
  await rows.click();
  await button('Compare with another session').click();
  await dialog.getByRole('option', { name: /Sample Tools/ }).dblclick();
  await expect(page.locator('[data-change=added]').first()).toContainText('Two.');
  await button('Close the comparison').click();
  await expect(dialog).toBeHidden();

  await button('More').click();
  const downloading = page.waitForEvent('download');
  await page.getByRole('menuitem', { name: 'Export' }).click();
  const exported = readFileSync(await (await downloading).path());
  await button('More').click();
  await page.getByRole('menuitem', { name: /Delete/ }).click();
  await button('Delete session').click();
  await expect(page.getByText('No session matches')).toBeVisible();

  await page.getByLabel('Search names and messages').clear();
  await button('Prune…').click();
  await expect(button('Nothing to delete')).toBeDisabled();
  await dialog.getByLabel('Finished for at least').selectOption('Any time at all');
  await button('Delete 1 session').click();
  await expect(rows).toHaveText([/Large order/]);

  const elsewhere = partsOf((await launch({ route: '/sessions' })).page);
  const importFile = (buffer) =>
    elsewhere.page.locator('input[type=file]').setInputFiles({ name: 'a.json', mimeType: 'application/json', buffer });
  await importFile(exported.subarray(0, 500));
  await expect(elsewhere.page.getByText('it is not JSON, or was cut short').first()).toBeVisible();
  await importFile(exported);
  await expect(elsewhere.session).toContainText('Imported');
  await expect(elsewhere.step('Sent.')).toBeVisible();
  await expect(elsewhere.node('done')).toContainText('Completed');
});
