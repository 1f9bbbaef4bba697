import { startMockModel } from '#core/adapters/models/testing/mock-model.ts';
import { WHOLE_JOB } from '#core/features/authoring/testing/whole-job.ts';
import { expect, test } from './support/app.ts';
import { expectAccessible, screenshots } from './support/looks.ts';

const FILE = 'workflows/pay/workflow.yaml';
const TEXT = `title: Pay an invoice
instructions: Pay invoices.
states:
  draft:
    title: Draft the payment
    triggers: { manual: null }
    tools: { allow: [bank__balance] }
    transitions:
      - { to: approval, description: Drafted }
  approval:
    type: human
    title: Approve it
    instructions: Decide.
    transitions:
      - { to: pay, type: approve, description: Pay }
      - { to: stop, type: reject, description: Refuse }
  pay:
    title: Pay
    tools: { allow: [bank__pay] }
  stop:
    title: Stop
`;

test('a line of Safety is kept, and an edit that breaks it draws its route', async ({ launch }) => {
  const files = { [FILE]: TEXT, '.mcp.json': '{ "mcpServers": { "bank": { "command": "bank" } } }' };
  const app = await launch({ route: '/workflows/pay', files });
  const { page } = app;
  await page.getByRole('tab', { name: 'Safety' }).click();
  const line = (name) => page.getByRole('listitem', { name });
  await expect(line('bank__balance')).toContainText('No approval or check');
  await expect(line('bank__pay')).toContainText('Approval: Approve it');
  await screenshots(page, 'safety-effects');
  await line('bank__pay').getByRole('button', { name: 'Keep as a guarantee' }).dblclick();
  const guarantees = page.getByRole('region', { name: 'Guarantees' });
  await expect(guarantees).toContainText('Proved');
  await expect(line('bank__pay')).toContainText('Guaranteed');
  expect(app.read('signalbox.toml')).toBe('[[guarantees]]\nworkflow = "pay"\ntool = "bank__pay"\nafter = "approval"\n');
  expect((await app.cli('prove')).exitCode).toBe(0);

  await page.locator('.react-flow__node[data-id=draft]').click();
  await page.getByLabel('If it fails, go to').click();
  await page.getByRole('option', { name: 'Pay pay' }).click();
  await expect(guarantees).toContainText("'draft' fails, and on_error leads to 'pay'");
  await expect(page.locator('.react-flow__node [data-tone=danger]').first()).toBeVisible();
  await expect(page.locator('[data-tone=danger][data-strong]')).toHaveCount(1);
  await expectAccessible(page);
  await screenshots(page, 'safety-broken');

  await page.keyboard.press('ControlOrMeta+s');
  await expect.poll(() => app.read(FILE)).toContain('on_error');
  const { exitCode, stdout } = await app.cli('prove', 'pay');
  expect(exitCode).toBe(1);
  expect(stdout).toContain(`the agent calls bank__pay (${FILE}:20)`);
});

test('a described job is reviewed as one diff, and saved with its scripts and guarantee', async ({ launch }) => {
  await using model = await startMockModel(WHOLE_JOB);
  const files = {
    'workflows/tally/workflow.yaml': 'states:\n  count:\n    triggers: { manual: null }\n',
    'out/.keep': '',
  };
  const app = await launch({ route: '/workflows/tally', files, env: model.env });
  const { page } = app;
  await page.getByRole('button', { name: 'Describe a change' }).click();
  await page.getByLabel('What should change?').fill('Count every night, and save the total once I approve.');
  await page.getByRole('button', { name: 'Draft it' }).click();
  await expect(page.getByRole('dialog')).toContainText(
    /workflow.yaml.*count.js.*asks.test.yaml.*\[\[guarantees]].*save.js/,
  );
  await expectAccessible(page);
  await screenshots(page, 'safety-described');
  await page.getByRole('button', { name: 'Accept and save' }).click();
  await page.getByRole('tab', { name: 'Safety' }).click();
  await expect(page.getByRole('region', { name: 'Guarantees' })).toContainText('Proved');
  expect((await app.cli('validate', 'tally')).exitCode).toBe(0);
});
