import { stringify } from 'yaml';
import { startMockModel } from '#core/adapters/models/testing/mock-model.ts';
import { expect, test } from './support/app.ts';
import { expectAccessible, screenshots } from './support/looks.ts';

const PRICES = { ARCHMAX_PRICE_INPUT: '300', ARCHMAX_PRICE_OUTPUT: '1500' };

test('two models are compared on a dataset, and a session that differs opens', async ({ launch }) => {
  await using model = await startMockModel(({ model }) => (model === 'large' ? 'Hello, Ana and Bo.' : 'Hello, Ana.'));
  const files = {
    'workflows/greet/workflow.yaml': 'instructions: Greet.\nstates:\n  greet:\n    triggers: { manual: }\n',
    'workflows/greet/tests/names.csv': 'id,name\nana,Ana\nbo,Bo\n',
    'workflows/greet/tests/hello.test.yaml': stringify({
      title: 'It greets by name',
      description: 'The reply has the name.',
      dataset: 'names.csv',
      steps: [{ send: 'I am ${{row.name}}.' }, { reply: { includes: '${{row.name}}' } }],
    }),
  };
  const app = await launch({ files, env: { ...model.env, ...PRICES }, route: '/workflows/greet' });
  const { page } = app;
  await page.getByRole('tab', { name: 'Tests' }).click();
  await expect(page.getByRole('button', { name: 'Compare' })).toBeDisabled();
  await app.cli('test', '--model', 'large', '--repeat', '3', '--parallel', '3');
  await expect(page.getByText('2 passed', { exact: true })).toBeVisible();

  await page.getByRole('button', { name: 'With a model' }).click();
  await page.getByRole('menuitem', { name: 'Run an experiment…' }).click();
  await page.getByLabel('Models').fill('small');
  await page.getByLabel('At once').fill('0');
  await expect(page.getByText('Give a whole number from 1 to 64.')).toBeVisible();
  await screenshots(page, 'experiment-dialog');
  await page.getByLabel('At once').fill('2');
  await page.getByRole('button', { name: 'Run 6 sessions' }).click();
  await expect(page.getByText('1 passed, 1 failed')).toBeVisible();
  await page.reload();
  await page.getByRole('tab', { name: 'Tests' }).click();
  await expect(page.getByText('1 passed, 1 failed')).toBeVisible();
  await screenshots(page, 'experiment-rows');

  await page.getByRole('button', { name: 'Compare' }).click();
  await expect(page.getByText('It passes less often, beyond noise.')).toBeVisible();
  await screenshots(page, 'experiment-comparison');
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Failed: open the session' }).first().click();
  await expect(page).toHaveURL(/#\/sessions\/case-hello-bo-/);
});

test('the statistics lie over the canvas, and a figure leads to a session that becomes a row', async ({ launch }) => {
  const advance = { calls: [{ name: 'archmax_advance', args: { to: 'review', reason: 'Drafted.' } }] };
  await using model = await startMockModel([
    advance,
    'Ready.',
    advance,
    'Ready.',
    advance,
    'Ready.',
    'Sent.',
    'Dropped.',
  ]);
  const transitions = [
    { to: 'send', type: 'approve', description: 'Send it' },
    { to: 'drop', type: 'reject', description: 'Drop it' },
  ];
  const states = {
    draft: { triggers: { manual: null }, transitions: [{ to: 'review', description: 'It is drafted' }] },
    review: { type: 'human', instructions: 'Is it fit to send?', transitions },
    send: {},
    drop: {},
  };
  const files = { 'workflows/letter/workflow.yaml': stringify({ instructions: 'Write a letter.', states }) };
  const app = await launch({ files, env: { ...model.env, ...PRICES }, route: '/workflows/letter' });
  const { page } = app;
  await page.getByRole('tab', { name: 'Insight' }).click();
  await expect(page.getByText('No sessions in this period')).toBeVisible();
  for (const name of ['Ana', 'Bo', 'Cy']) await app.cli('run', '--session', name, `Write to ${name}.`);
  await app.cli('decide', 'Ana', '--to', 'send');
  await app.cli('decide', 'Bo', '--to', 'drop');
  expect((await app.cli('stats', '--since', '1d')).stdout).toMatch(/review +3 .* 50% .*review → drop +1/s);
  await page.getByRole('tab', { name: 'Insight' }).click();
  await expect(page.getByRole('button', { name: '2 completed', exact: true })).toBeVisible();
  await page.getByLabel('Figure on the canvas').selectOption({ label: 'Approved on the canvas' });
  const onCard = page.locator('[data-id="review"]').getByRole('button', { name: 'Approved 50%' });
  await expect(onCard).toBeVisible();
  await expect(page.locator('.graph-count')).toHaveText(['3×', '1×', '1×']);
  const [figure, card] = await Promise.all(
    [onCard, page.locator('[data-id="review"]')].map((one) => one.boundingBox()),
  );
  expect(figure.y).toBeGreaterThan(card.y);
  await screenshots(page, 'insight');
  await expectAccessible(page);

  await onCard.click();
  await expect(page.getByRole('dialog').getByRole('link')).toHaveCount(2);
  await screenshots(page, 'insight-sessions');
  await page.keyboard.press('Escape');
  await page.getByRole('figure', { name: 'Cost' }).getByRole('button').click();
  await expect(page.getByRole('dialog').getByRole('link')).toHaveCount(3);
  await page.keyboard.press('Escape');
  await page.getByRole('button', { name: '→ drop 1×' }).click();
  await page.getByRole('dialog').getByRole('link').click();
  await page.getByRole('button', { name: 'Add to the dataset' }).click();
  await expect(page.getByText('Added to the dataset', { exact: true })).toBeVisible();
  expect(JSON.parse(app.read('workflows/letter/tests/past-sessions.jsonl'))).toMatchObject({ message: 'Write to Bo.' });
  await screenshots(page, 'insight-row');
});
