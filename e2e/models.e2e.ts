import { startMockModel } from '#core/adapters/models/testing/mock-model.ts';
import { expect, test } from './support/app.ts';
import { expectAccessible, screenshots } from './support/looks.ts';

const KEY = 'sk-right-0123456789abcdef';
const setsSignal = { calls: [{ name: 'set_signal', args: { colour: 'green' } }] };

test('a provider is added, tested, edited and removed, and its key never comes back', async ({ launch }) => {
  await using mock = await startMockModel(
    ({ headers }) => (headers.authorization === `Bearer ${KEY}` ? setsSignal : { status: 401, message: 'Unknown key' }),
    {
      models: [
        { id: 'small' },
        { id: 'large', context_length: 128_000, pricing: { prompt: '0.000003', completion: '0.000015' } },
      ],
    },
  );
  const app = await launch({ route: '/settings/models' });
  const { page } = app;
  await expect(page.getByText('No providers yet')).toBeVisible();
  await screenshots(page, 'models-empty');

  await page.getByRole('button', { name: 'Add provider' }).click();
  const dialog = page.getByRole('dialog', { name: /provider|Edit/ });
  await dialog.getByLabel('Provider').selectOption('OpenRouter');
  await dialog.getByLabel('Address').fill(mock.url);
  await dialog.getByRole('button', { name: 'Save' }).click();
  await expect(dialog.getByText('OpenRouter needs a key.')).toBeVisible();
  await dialog.getByLabel('API key').fill('sk-wrong');
  expect(mock.requests).toEqual([]);

  await dialog.getByRole('button', { name: 'List models' }).click();
  await expect(dialog.getByText('The provider lists 2 models.')).toBeVisible();
  await dialog.getByRole('combobox', { name: 'Model' }).click();
  await page.getByRole('option', { name: 'large' }).click();
  await dialog.getByRole('button', { name: 'Test' }).click();
  await expect(dialog.getByRole('alert')).toContainText('refused the key');
  await expectAccessible(page);
  await screenshots(page, 'models-dialog');

  await dialog.getByLabel('API key').fill(KEY);
  await page.keyboard.press('Enter');
  const card = page.getByRole('group', { name: 'openrouter' });
  await card.getByRole('button', { name: 'Test' }).click();
  await expect(card).toContainText('large called a tool');
  await expectAccessible(page);
  await screenshots(page, 'models');

  await card.getByRole('button', { name: 'Edit openrouter' }).click();
  await expect(dialog.getByLabel('API key')).toHaveValue('');
  await dialog.getByRole('button', { name: 'context window and prices' }).click();
  await expect(dialog.getByLabel('Output')).toHaveValue('15');
  await dialog.getByLabel('Output').fill('12.5');
  await dialog.getByRole('button', { name: 'Test' }).click();
  await expect(dialog.getByText('It works.')).toBeInViewport();
  await screenshots(page, 'models-prices');
  await dialog.getByRole('button', { name: 'Save' }).click();
  await expect(dialog).toBeHidden();
  const { providers } = JSON.parse((await app.cli('models', '--json')).stdout);
  expect(providers).toMatchObject([
    { hasKey: true, models: [{ id: 'large', prices: { input: 3, output: 12.5 } }, { id: 'small' }] },
  ]);

  await card.getByRole('button', { name: 'Remove openrouter' }).click();
  await page.getByRole('button', { name: 'Remove provider' }).click();
  await expect(page.getByText('No providers yet')).toBeVisible();
});

test('Settings says when the environment chooses the model, and tests that one', async ({ launch }) => {
  await using mock = await startMockModel(['I would rather not.']);
  const { page } = await launch({ route: '/settings/models', env: mock.env });
  await expect(page.getByText(mock.url)).toBeVisible();
  await page.getByRole('button', { name: 'Test' }).click();
  await expect(page.getByRole('alert')).toContainText('without calling the tool');
  await screenshots(page, 'models-environment');
});
