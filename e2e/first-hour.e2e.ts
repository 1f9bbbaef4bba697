import { expect, test } from './support/app.ts';
import { partsOf } from './support/debugging.ts';

test('the keyboard alone goes from first launch to a finished approval', async ({ launch }) => {
  const { page, button, node, details, expectStatus } = partsOf((await launch({ sample: true })).page);
  const { keyboard } = page;
  await expect(node('approval')).toBeVisible();

  await keyboard.press('ControlOrMeta+Enter');
  await expect(button('Start')).toBeFocused();
  await keyboard.press('Tab');
  await keyboard.press('Tab');
  await expect(page.getByRole('radio', { name: 'Recording' })).toBeFocused();
  await keyboard.press('ControlOrMeta+Enter');
  await expectStatus('Waiting for a decision');

  await keyboard.press('F7');
  await expect(details).toContainText('Refused by tool.forbidden-here');

  await keyboard.press('ControlOrMeta+3');
  await expect(page.getByRole('region', { name: 'review.md' })).toContainText('Pay €2,898.00');
  await expect(page.getByRole('button', { name: 'Approve the payment' })).toBeEnabled();
  await keyboard.press('1');
  await keyboard.press('Enter');
  await expect(page.getByRole('group', { name: 'Your last answer' })).toContainText('Completed');
});
