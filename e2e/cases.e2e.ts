import { startMockModel } from '#core/adapters/models/testing/mock-model.ts';
import { expect, test } from './support/app.ts';
import { expectAccessible, screenshots } from './support/looks.ts';

const TESTS = 'workflows/approve-invoice/tests';

async function openTests(page) {
  await page.getByRole('tab', { name: 'Tests' }).click();
  return { detail: page.getByRole('region', { name: 'Case' }), cases: page.getByRole('listbox', { name: 'Cases' }) };
}

test('cases replay, show what they leave uncovered, and lead to a failure', async ({ launch }) => {
  const app = await launch({ sample: true, route: '/workflows/approve-invoice' });
  const { page } = app;
  const { detail, cases } = await openTests(page);
  await page.getByRole('button', { name: 'Replay all' }).click();
  await expect(page.getByText('4 passed', { exact: true })).toBeVisible();
  await expect(page.getByRole('switch', { name: 'Covers 5/5 states, 6/6 edges' })).toBeChecked();

  app.write({ [`${TESTS}/approved.test.yaml`]: app.read(`${TESTS}/approved.test.yaml`).replace('2898', '3072') });
  await expect(page.getByText('3 passed, 1 outdated')).toBeVisible();
  await page.keyboard.press('Alt+r');
  await expect(page.getByText('3 passed, 1 failed')).toBeVisible();
  await expect(cases.getByRole('option', { selected: true })).toContainText('Failed');
  await expect(page.getByRole('switch', { name: 'Covers 4/5 states, 5/6 edges' })).toBeVisible();
  const uncovered = page.locator('[data-id="schedule-payment"]').getByText('Not tested');
  await expect(uncovered).toBeVisible();
  await screenshots(page, 'cases-failure');
  await expectAccessible(page);
  await page.getByRole('switch', { name: /Covers/ }).click();
  await expect(uncovered).toBeHidden();

  await detail.getByRole('button', { name: /expected 'payable' to be 3072, but it is 2898/ }).click();
  await expect(page.locator('.monaco-editor').getByText('3072')).toBeVisible();
  await screenshots(page, 'cases-editor');
  await detail.getByRole('button', { name: 'Timeline' }).click();
  await expect(page).toHaveURL(/#\/sessions\/case-approved-/);
});

test('a case is recorded after a confirmation, and a run can be stopped', async ({ launch }) => {
  await using model = await startMockModel(['Hello.', { hang: true }]);
  const files = {
    'workflows/greet/workflow.yaml': 'instructions: Greet.\nstates:\n  greet:\n    triggers: { manual: }\n',
  };
  const app = await launch({ files, env: model.env, route: '/workflows/greet' });
  const { page } = app;
  const { detail } = await openTests(page);
  await expect(page.getByText('No cases yet')).toBeVisible();
  app.write({
    'workflows/greet/tests/hello.test.yaml':
      'title: Greets\ndescription: It says hello.\nsteps:\n  - send: Hi.\n  - reply: { includes: Hello }\n',
  });
  await expect(detail).toContainText('no recording yet');

  async function withModel(item, confirmation) {
    await page.getByRole('button', { name: 'With a model' }).click();
    await page.getByRole('menuitem', { name: item }).click();
    await page.getByRole('alertdialog').getByRole('button', { name: confirmation }).click();
  }
  await withModel('Record this case', 'Record');
  await expect(page.getByText('1 passed')).toBeVisible();
  expect(app.read('workflows/greet/tests/hello.recording.yaml')).toContain('text: Hello.');

  await withModel('Run all', 'Run');
  await expect.poll(() => model.requests.length).toBe(2);
  await page.getByRole('button', { name: 'Stop', exact: true }).click();
  // A run that was cut short says nothing, so the earlier result stands.
  await expect(page.getByRole('button', { name: 'Replay all' })).toBeVisible();
  await expect(page.getByText('1 passed', { exact: true })).toBeVisible();
});

test('a session is saved as a test that replays from the command line', async ({ launch }) => {
  const app = await launch({ sample: true });
  const { page } = app;
  await app.cli('run', 'approve-invoice', 'Check INV-20417.', '--replay', 'demo', '--session', 'mine');
  await app.cli('decide', 'mine', '--to', 'schedule-payment');
  await app.goto('/sessions/mine');
  await page.getByRole('button', { name: 'Save as test' }).click();
  const title = page.getByRole('dialog').getByLabel('Title');
  await expect(title).toHaveValue('INV-20417 from Sample Packaging');
  await title.fill('Paid first time');
  await screenshots(page, 'cases-save');
  await expectAccessible(page);
  await title.press('Enter');
  await expect(page.getByText('Its first replay passed.')).toBeVisible();
  await screenshots(page, 'cases-saved');

  await page.getByRole('button', { name: 'Edit the case' }).click();
  await expect(page.locator('.monaco-editor').getByText('blockedTool')).toBeVisible();
  await screenshots(page, 'cases-saved-text');
  const { stdout } = await app.cli('test', 'approve-invoice', 'paid-first-time', '--replay');
  expect(stdout).toBe('1 passed, 0 failed, 0 skipped');
});
