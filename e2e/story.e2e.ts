import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from './support/app.ts';
import { partsOf } from './support/debugging.ts';
import { screenshots } from './support/looks.ts';

const PAYMENT = 'payments/INV-20417.csv';

test('with no key, the sample runs to a decision that outlives a crash, and completes once it is approved', async ({
  launch,
}) => {
  const app = await launch({ sample: true });
  const { page, session, button, node, details, expectStatus } = partsOf(app.page);
  const inboxLink = () => app.page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name: 'Inbox' });
  const evidence = (path) => app.page.getByRole('region', { name: path });

  await test.step('the workflow is on the canvas', async () => {
    for (const state of ['match-invoice', 'write-review', 'approval', 'schedule-payment', 'return-invoice'])
      await expect(node(state)).toBeVisible();
  });

  await test.step('Run moves the active state', async () => {
    const active = await page.evaluateHandle(() => {
      const seen = new Set();
      const look = () => {
        for (const { dataset, textContent } of document.querySelectorAll('.react-flow__node'))
          if (/Running|Active|Waiting/.test(textContent)) seen.add(dataset.id);
      };
      new MutationObserver(look).observe(document.body, { subtree: true, childList: true, characterData: true });
      return seen;
    });
    await button('Run').click();
    await expect(page.getByLabel('Message')).toHaveValue(/INV-20417/);
    await button('Start').click();
    await expectStatus('Waiting for a decision');
    await expect(session).toContainText('Scripted recording');
    await expect
      .poll(() => active.evaluate((seen) => [...seen]))
      .toEqual(['match-invoice', 'write-review', 'approval']);
    await screenshots(page, 'story-waiting');
  });

  const [{ sessionId }] = JSON.parse((await app.cli('sessions', '--json')).stdout);
  const payment = `sessions/${sessionId}/${PAYMENT}`;

  await test.step('the forbidden call is refused with its rule', async () => {
    await button('1 problem').click();
    await expect(details).toContainText('Refused by tool.forbidden-here');
    await expect(details).toContainText(PAYMENT);
    expect(existsSync(join(app.root, payment))).toBe(false);
  });

  await test.step('the decision and its evidence are in the inbox', async () => {
    await expect(inboxLink()).toHaveText('Inbox1');
    await inboxLink().click();
    await expect(page.getByRole('heading', { name: 'Approve the payment' })).toBeVisible();
    await expect(evidence('review.md').getByRole('heading', { name: 'Pay €2,898.00 of €3,072.00' })).toBeVisible();
    await expect(evidence('lines.csv').getByRole('row', { name: /Pallet wrap.*12 not received/ })).toBeVisible();
    await screenshots(page, 'story-inbox');
  });

  await test.step('after SIGKILL it is still there, and approving it completes the session', async () => {
    await app.kill();
    await app.reopen();
    await inboxLink().click();
    await expect(evidence('review.md')).toContainText('Pay €2,898.00');
    await app.page.getByRole('button', { name: 'Approve the payment' }).click();
    await expect(app.page.getByText('You are all caught up')).toBeVisible();
    await expect(inboxLink()).toHaveText('Inbox');
    const receipt = app.page.getByRole('group', { name: 'Your last answer' });
    await expect(receipt).toContainText('Completed');
    await screenshots(app.page, 'story-done');

    await receipt.getByRole('link').click();
    await partsOf(app.page).expectStatus('Completed');
    expect(app.read(payment)).toContain('INV-20417,Sample Packaging Ltd,2898,EUR');
  });
});
