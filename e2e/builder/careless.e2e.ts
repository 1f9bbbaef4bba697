import { expect, test } from '../support/app.ts';
import { partsOf } from '../support/debugging.ts';
import { screenshots } from '../support/looks.ts';
import { CLAIMS, openBuilder } from './canvas.ts';

test('a form saves the whole of what it shows, or none of it', async ({ launch }) => {
  const text = CLAIMS.replace('manual: }', 'manual: { requires: [claim] } }').replace(
    'allow:\n',
    'allow:\n        - send\n',
  );
  const { page, node, inspector, unfold, saved } = await openBuilder(launch, text);
  const type = async (label, typed) => {
    await inspector.getByLabel(label, { exact: true }).selectText();
    await page.keyboard.type(typed);
  };
  await node('triage').click();
  await unfold('Model and limits');
  await type('Model calls in one visit', '1,000');
  await type('Time for a call', '30s');
  await type('Times it may wait', '3 or so');
  await unfold('Starts here');
  await unfold('manual');
  await unfold('claim');
  await type('Variable', 'invoiceId');
  await unfold('send');
  await type('Argument', 'to');
  await type('Pattern', '*@acme.com');

  const { triage } = (await saved()).states;
  expect(triage.budget).toEqual({ maxTurns: 1000, timeoutMs: 30_000 });
  expect(triage.triggers.manual.requires).toEqual(['claim']);
  expect(triage.tools.allow[0]).toEqual({ tool: 'send', args: { to: ['*@acme.com'] } });
  await expect(inspector.getByLabel('Variable', { exact: true })).toHaveValue('invoiceId');
  await expect(inspector.getByRole('alert')).toContainText(['Not saved', 'Not saved']);
  await expect(page.getByText('2 fields to fix')).toBeVisible();
  await screenshots(page, 'builder-refused');

  await type('Argument', 'cc');
  await type('Pattern', 'none');
  await node('approve').click();
  await expect(inspector.getByRole('button', { name: /^Checks/ })).toBeHidden();
  expect((await saved()).states.triage.tools.allow[0].args.cc).toEqual(['none']);
});

test('a double click acts once, and Problems finds a broken script', async ({ launch }) => {
  const { app, page, node, inspector, saved } = await openBuilder(launch);
  await node('draft').click();
  await inspector
    .getByRole('group', { name: 'Before entering' })
    .getByRole('button', { name: 'Add script hook' })
    .dblclick();
  await inspector.locator('.monaco-editor').waitFor();
  expect((await saved()).states.draft.before).toEqual([{ script: 'hooks/before-draft.js' }]);

  app.write({ 'workflows/claims/hooks/before-draft.js': 'export default () => {\n  return ok(;\n};\n' });
  await page.getByRole('tab', { name: /Problems/ }).click();
  await expect(page.getByRole('list', { name: 'Problems' })).toContainText(/syntax error.*before-draft.js:2/);
  await screenshots(page, 'builder-problems');
});

test('"Show the rule" follows an edited list, and a notice covers no answer', async ({ launch }) => {
  const app = await launch({ sample: true, route: '/workflows/approve-invoice' });
  const { page, session, button, run, expectStatus } = partsOf(app.page);
  const file = 'workflows/approve-invoice/workflow.yaml';
  await run();
  await expectStatus('Waiting for a decision');
  const before = app.read(file);
  // Each of the sample's denials gains a neighbour above it.
  const edited = before.replaceAll(/^( *)- \{ tool: '\*'/gm, '$1- grep\n$&');
  app.write({ [file]: edited });
  await expect(page.getByRole('img', { name: 'Forbidden: grep; *' }).first()).toBeVisible();
  await button('1 problem').click();
  await button('Show the rule').click();
  const line = edited.slice(0, edited.indexOf("tool: '*'", edited.indexOf('  write-review:'))).split('\n').length;
  await expect(page.locator('.active-line-number')).toHaveText(String(line));

  await button('Back to now').click();
  await button('Workflow actions').click();
  await page.getByRole('menuitem', { name: 'Disable' }).click();
  const notice = await page
    .getByRole('region', { name: /Notifications/ })
    .getByRole('listitem')
    .boundingBox();
  expect(notice.x + notice.width).toBeLessThan((await button('Review and decide…', session).boundingBox()).x);
  await screenshots(page, 'builder-notice');
});
