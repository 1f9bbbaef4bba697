import { expect } from '../support/app.ts';
import { advance, calls, partsOf, test } from '../support/debugging.ts';
import { screenshots } from '../support/looks.ts';
import { TWO_STATES, write } from './notes.ts';

test('a recording keeps the typed message, and where it ends a fork goes on', async ({ debug }) => {
  const recording =
    'version: 1\nscripted: true\nstart: { message: Recorded. }\nreplies: [{ state: chat, text: Played. }]\n';
  const { app, page, session, dialog, details, button, run, expectStatus } = await debug(
    'states:\n  chat:\n    triggers: { manual: null }\n',
    ['Live.'],
    { files: { 'workflows/main/tests/demo.recording.yaml': recording } },
  );
  await run(async () => {
    await dialog.getByLabel('Message').fill('My own words.');
    await dialog.getByRole('radio', { name: 'Recording' }).click();
    await expect(button('Use its input')).toBeVisible();
    await screenshots(page, 'debugger-typed');
  });
  await expectStatus('Completed');
  await expect(details).toContainText(/My own words.*The recording ends here/);
  await screenshots(page, 'debugger-recording-over');
  await button('Go on in a fork…').click();
  await button('Fork', dialog).click();
  await details.getByLabel('Message to the session').fill('And now?');
  await page.keyboard.press('Enter');
  await expect(details).toContainText('Live.');

  await button('Open in Sessions').click();
  await expect(session.getByRole('link', { name: 'Compare with the original' })).toBeVisible();
  await page.getByRole('option', { name: /Recording/ }).click({ button: 'right' });
  await page.getByRole('menuitem', { name: /Delete/ }).click();
  await button('Delete session').click();
  await expect.poll(async () => JSON.parse((await app.cli('sessions', '--json')).stdout)).toHaveLength(1);
  await page.getByRole('listbox', { name: 'Sessions' }).getByRole('option').click();
  await expect(session).toContainText('A fork of a session that has been deleted');
});

test('a reload keeps the breakpoints, the words of a reply so far, and an unsent follow-up', async ({ debug }) => {
  const { page, model, dialog, details, button, run, choose } = await debug(TWO_STATES, [
    write('out/a.md', 'A'),
    write('out/b.md', 'B'),
    { text: 'So far so good', hang: true },
  ]);
  await run(async () => {
    await button('Breakpoints', dialog).click();
    await choose('Pause before a tool', 'write_file');
  });
  await expect(details).toContainText('Paused before write_file');
  await page.reload();
  await expect(button('Breakpoints (1)')).toBeVisible();
  await button('Continue', details).click();
  await expect(details.getByLabel('Arguments')).toHaveValue(/b\.md/);
  await button('Breakpoints (1)').click();
  await button('Remove the breakpoint on write_file').click();
  await page.reload();
  await button('Continue', details).click();
  await expect(button('Breakpoints')).toBeVisible();

  await expect(details).toContainText('So far');
  await page.reload();
  await expect(details).toContainText('So far');
  await button('Cancel the session').click();
  await details.getByLabel('Message to the session').fill('Half a thought');
  await button('Open in Sessions').click();
  await page.reload();
  await expect(details.getByLabel('Message to the session')).toHaveValue('Half a thought');
  expect(model.requests).toHaveLength(3);
});

test('a mistyped model is changed for Resume, its sub-workflow stops meanwhile, and Start works after a prune', async ({
  debug,
}) => {
  const yaml = `runtime: { engine: archmax-harness, version: '3' }
states:
  read:
    triggers: { manual: { requires: [{ name: plan, type: file }] } }
    tools: { allow: [archmax_workflow_child] }
`;
  const child = 'settings: { model: mokc }\nstates:\n  work:\n    triggers: { manual: null }\n';
  const reply = ({ model }, index) =>
    model === 'mokc'
      ? { status: 404, message: 'No such model.' }
      : index === 0
        ? calls('archmax_workflow_child')
        : 'Read.';
  const { app, page, dialog, details, button, run, step, expectStatus } = await debug(yaml, reply, {
    files: { 'workflows/child/workflow.yaml': child },
  });
  const plan = { name: 'plan.txt', mimeType: 'text/plain', buffer: Buffer.from('Row A') };
  await run(() => dialog.locator('input[type=file]').setInputFiles(plan));
  await expectStatus('Failed');
  await expect(step('sub-workflow')).toContainText(['stopped with this session']);
  await screenshots(page, 'debugger-resume');
  await details.getByRole('combobox', { name: 'Model' }).click();
  await page.keyboard.type('better');
  await page.keyboard.press('Enter');
  await button('Resume').click();
  await expectStatus('Completed');
  await run();
  await expectStatus('Completed');

  await app.goto('/sessions');
  await button('Prune…').click();
  await dialog.getByLabel('Finished for at least').selectOption('Any time at all');
  await button('Delete 2 sessions').click();
  await expect(page.getByText('No sessions yet')).toBeVisible();
  await app.goto('/workflows/main');
  await run(async () => {
    await expect(dialog.getByRole('textbox', { name: 'plan' })).toHaveValue('');
    await dialog.locator('input[type=file]').setInputFiles(plan);
  });
  await expectStatus('Completed');
});

test('the timeline marks the step at which a replay left its recording', async ({ debug }) => {
  const { app, page, button, dialog, run, expectStatus } = await debug(TWO_STATES, [
    write('out/a.md', 'A'),
    advance('done'),
    'Done.',
  ]);
  await run();
  await expectStatus('Completed');
  await button('Save as test').click();
  await dialog.getByLabel('Title').fill('Notes');
  await page.keyboard.press('Enter');
  await expect(page.getByText('Its first replay passed.')).toBeVisible();
  await page.keyboard.press('Escape');
  app.write({ 'workflows/main/workflow.yaml': TWO_STATES.replace('out/*.md', 'notes/*.md') });
  await page.getByRole('tab', { name: 'Tests' }).click();
  await expect(page.getByText('1 outdated')).toBeVisible();
  await button('Replay all').click();
  await expect(page.getByRole('region', { name: 'Case' })).toContainText("The replay diverged at state 'draft'");
  await button('Timeline').click();
  await expect(partsOf(page).step('The replay diverged')).toHaveAttribute('aria-selected', 'true');
  await expect(partsOf(page).step('The replay diverged')).toContainText('write_file');
  await screenshots(page, 'cases-diverged');
});
