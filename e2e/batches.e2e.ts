import { readFileSync } from 'node:fs';
import { startMockModel } from '#core/adapters/models/testing/mock-model.ts';
import { expect, test } from './support/app.ts';
import { expectAccessible, screenshots } from './support/looks.ts';

const YAML = `title: Refunds
states:
  check:
    triggers: { manual: { requires: [{ name: amount, type: number }] } }
    transitions: [{ to: review, description: It is large. }, { to: done, description: It is small. }]
  review:
    type: human
    instructions: Have a look.
    transitions: [{ to: done, description: Approve }]
  done:
`;
const ROWS = 'Customer;Total\nExample Foods;12,50\nSample Tools;900\nTest Mills;n/a\n<b>Demo</b> Ltd;77\n';

test('a dropped file is matched, tried and run, through a reload and in a second tab', async ({ launch }) => {
  const slow = Promise.withResolvers();
  await using model = await startMockModel(async ({ messages }) => {
    const said = JSON.stringify(messages);
    if (said.includes('amount: 77')) await slow.promise;
    if (said.includes('"archmax_advance"')) return 'The refund is on its way.';
    const to = said.includes('amount: 900') ? 'review' : 'done';
    return { calls: [{ name: 'archmax_advance', args: { to, reason: 'Checked.' } }] };
  });
  const env = { ...model.env, ARCHMAX_PRICE_INPUT: '100', ARCHMAX_PRICE_OUTPUT: '200' };
  const app = await launch({ files: { 'workflows/refunds/workflow.yaml': YAML }, env, route: '/sessions' });
  const { page } = app;
  const button = (name) => page.getByRole('button', { name, exact: true });
  const drop = async (name, text) => {
    const dataTransfer = await page.evaluateHandle(
      ([name, text]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([text], name));
        return transfer;
      },
      [name, text],
    );
    await page.getByText('Drop a CSV').dispatchEvent('drop', { dataTransfer });
  };

  await button('Batches').click();
  await expect(page.getByLabel('Workflow to run')).toHaveValue('refunds');
  await drop('broken.csv', 'a,b\n1,"2');
  await expect(page.getByRole('alert')).toContainText('broken.csv has a quotation mark in row 2');
  await screenshots(page, 'batch-new');
  await drop('March.csv', ROWS);
  await expect(button('Run 4 rows')).toBeDisabled();
  await screenshots(page, 'batch-columns');
  await page.getByLabel('What Total gives').selectOption('amount');
  await button('Try one row').click();
  await expect(page.getByRole('row', { name: /Example Foods.*Completed.*on its way/ })).toBeVisible();

  await button('Run 3 rows').click();
  await expect(page.getByText('1 of 4 rows completed, 1 waiting, 1 failed')).toBeVisible();
  await page.reload();
  await expect(page.getByText(/About .* left/)).toBeVisible();
  await screenshots(page, 'batch-running');
  await expectAccessible(page);
  const second = app.url && (await page.context().newPage());
  if (second) {
    await second.goto(`${app.url}${new URL(page.url()).hash}`);
    await expect(second.getByRole('button', { name: 'Stop' })).toBeVisible();
  }
  slow.resolve();
  const [{ session }] = JSON.parse((await app.cli('sessions', '--json')).stdout).flatMap(({ sessionId, status }) =>
    status === 'awaiting_decision' ? { session: sessionId } : [],
  );
  await app.cli('decide', session, '--to', 'done');
  for (const tab of [page, second || page])
    await expect(tab.getByText('3 of 4 rows completed, 1 failed')).toBeVisible();

  const saving = page.waitForEvent('download');
  await button('Save results').click();
  expect(readFileSync(await (await saving).path(), 'utf8')).toContain('"<b>Demo</b> Ltd","77","completed"');

  await button('Batches').click();
  await drop('March.csv', ROWS.replace('n/a', '5'));
  await button('Run 1 row').click();
  await expect(page.getByText('4 of 4 rows completed')).toBeVisible();
  expect(model.requests).toHaveLength(9);
});
