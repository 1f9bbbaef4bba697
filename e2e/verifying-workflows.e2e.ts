import { expect, test } from './support/app.ts';
import { partsOf } from './support/debugging.ts';
import { expectAccessible, screenshots } from './support/looks.ts';

async function approve(page) {
  await page.getByRole('radio', { name: 'Approve' }).click();
  await page.getByRole('button', { name: 'Submit approval' }).click();
  await expect(page.getByRole('button', { name: 'Submit approval' })).toBeHidden();
}

test('the sample agent is sent back by a test that it cannot edit, and a person signs its fix off', async ({
  launch,
}) => {
  const app = await launch({ sample: true, route: '/artifacts' });
  const parts = partsOf(app.page);
  const { page, node, details, expectStatus } = parts;
  await expect(node('shop')).toBeVisible();
  await screenshots(page, 'verifying-first-launch');

  await app.goto('/workflows/fix-delivery-fee');
  await parts.run();
  await expectStatus(/sign-off/);
  await screenshots(page, 'verifying-parked');
  await parts.select('verification: failed');
  await screenshots(page, 'verifying-verification');
  await parts.select('verify: shop');
  await expect(details).toContainText('expected 200 cents, got 0');
  await screenshots(page, 'verifying-veto');
  await parts.select('delivery.test.mjs');
  await expect(details).toContainText('Refused by zone.read-only');

  await app.goto('/inbox');
  await expect(page.getByText('shop/src/delivery.mjs')).toBeVisible();
  await expect(page.getByText('Every example order gets the right fee')).toBeVisible();
  await screenshots(page, 'verifying-sign-off');
  await expectAccessible(page);
  await approve(page);

  await app.goto('/workflows/fix-delivery-fee');
  await expectStatus('Completed');
  await screenshots(page, 'verifying-completed');
  expect(app.read('data/shop/src/delivery.mjs')).toContain('(cents >= 5000 ? 0 : 490) + surcharge');
});

test('one action declares a workflow as an Artifact, whose results lapse with its skill', async ({ launch }) => {
  const app = await launch({ sample: true, route: '/workflows/approve-invoice' });
  const { page, button, node } = partsOf(app.page);
  await button('Workflow actions').click();
  await page.getByRole('menuitem', { name: 'Declare as an Artifact…' }).click();
  await screenshots(page, 'verifying-declare');
  await expectAccessible(page);
  await button('Declare').click();
  await expect(page).toHaveURL(/artifact=approve-invoice/);
  await screenshots(page, 'verifying-declared');

  await button('Verify').click();
  await approve(page);
  await app.goto('/artifacts?artifact=approve-invoice');
  await expect(node('approve-invoice')).toContainText('3/3');
  app.write({ 'skills/purchasing/assets/notes.md': 'Pay on Fridays.\n' });
  await expect(node('approve-invoice')).toContainText('0/3');
  await screenshots(page, 'verifying-lapsed');
});

test('a verify hook offers the Artifacts, and says when it names none', async ({ launch }) => {
  const app = await launch({ sample: true, route: '/workflows/fix-delivery-fee' });
  const { page, node } = partsOf(app.page);
  await node('change-code').click();
  await page.getByRole('button', { name: /^Verify\s*shop/ }).click();
  await page.getByLabel('Artifact that must be satisfied').click();
  await expect(page.getByRole('option', { name: 'shop-spec' })).toBeVisible();
  await page.keyboard.type('shoq');
  await page.keyboard.press('Enter');
  await expect(page.locator('[data-field$="verify"]')).toContainText('Did you mean "shop"?');
  await screenshots(page, 'verifying-inspector');
});
