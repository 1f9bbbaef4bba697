import { readFileSync } from 'node:fs';
import { expect } from '../support/app.ts';
import { partsOf, test } from '../support/debugging.ts';
import { expectAccessible, screenshots } from '../support/looks.ts';

test('with no model, Run plays the sample, shows a refusal with its rule, and offers the decision', async ({
  launch,
}) => {
  const app = await launch({ sample: true, route: '/workflows/approve-invoice' });
  const { page, session, button, details, node, expectStatus } = partsOf(app.page);
  await button('Run').click();
  await expect(page.getByLabel('Message')).toHaveValue(/INV-20417/);
  await expectAccessible(page);
  await page.keyboard.press('Enter');

  await expect(session).toContainText('Scripted recording');
  await expectStatus('Waiting for a decision');
  await expect(node('approval')).toContainText('Waiting');
  await expect(node('write-review')).toContainText('Visited');
  await screenshots(page, 'debugger-decision');
  await expectAccessible(page);

  await button('1 problem').click();
  await expect(details).toContainText('Refused by tool.forbidden-here');
  await expectAccessible(page);
  await button('Show the rule').click();
  await expect(page.locator('.monaco-editor')).toContainText("paths: ['payments/**']");
  await screenshots(page, 'debugger-rule');

  await button('Back to now').click();
  await button('Review and decide…').click();
  await expect(page.getByRole('heading', { name: 'Pay €2,898.00' })).toBeInViewport();
  await expect(button('Approve the payment')).toBeInViewport();
  await screenshots(page, 'debugger-review');
  await page
    .getByRole('dialog')
    .getByRole('button', { name: /Approve the payment/ })
    .click();
  await expectStatus('Completed');
});

test('the start form checks the signature, attaches a file, and remembers both after a restart', async ({ debug }) => {
  const yaml = `runtime: { engine: archmax-harness, version: '3' }
states:
  read:
    triggers:
      manual:
        requires: [{ name: seats, type: integer, minimum: 1 }, { name: plan, type: file }]
`;
  const { app, page, model, dialog, button, run, tab, details, expectStatus } = await debug(yaml, () => 'Read.');
  await run(async () => {
    await button('Start').click();
    await expect(dialog.getByText('This is required.')).toHaveCount(2);
    await dialog.getByLabel('seats').fill('4');
    await dialog
      .locator('input[type=file]')
      .setInputFiles({ name: 'plan ж.txt', mimeType: 'text/plain', buffer: Buffer.from('Row A') });
    await dialog.getByLabel('Message').fill('Seat us.');
    await screenshots(page, 'debugger-start');
  });
  await expectStatus('Completed');

  await app.reopen('/workflows/main');
  await run(() => expect(dialog.getByLabel('seats')).toHaveValue('4'));
  await expectStatus('Completed');
  await tab('Files');
  await button('scratchpad/attachments/plan ж.txt').click();
  await expect(dialog).toContainText('Row A');
  await page.keyboard.press('Escape');

  await tab('Now');
  await details.getByLabel('Message to the session').fill('And by the window?');
  await page.keyboard.press('Enter');
  await expect.poll(() => model.requests.at(-1).messages.at(-1).content).toBe('And by the window?');
});

test('a workflow of code and people runs with no source of replies, and its result can be saved', async ({
  launch,
}) => {
  const app = await launch({ sample: true, route: '/workflows/clean-csv' });
  const { page, session, dialog, details, button, run, expectStatus } = partsOf(app.page);
  await run(async () => {
    await expect(dialog).not.toContainText('Replies come from');
    await dialog.locator('input[type=file]').setInputFiles(`${app.root}/data/contacts.csv`);
    await expect(dialog.getByRole('textbox', { name: 'table' })).toHaveValue('contacts.csv');
  });
  await expectStatus('Waiting for a decision');
  await expect(session).toContainText('No model');
  await expect(button('Keep every row')).toBeVisible();
  await expect(page.getByRole('button', { name: 'Ask the agent' })).toHaveCount(0);

  await button('Keep every row').click();
  await expectStatus('Completed');
  const saving = page.waitForEvent('download');
  await button('Save a copy', details.getByRole('listitem').filter({ hasText: 'clean.csv' })).click();
  const [{ sessionId }] = JSON.parse((await app.cli('sessions', '--json')).stdout);
  expect(readFileSync(await (await saving).path(), 'utf8')).toBe(app.read(`sessions/${sessionId}/clean.csv`));
});

test('a person plays the agent, a rubric and a grader', async ({ debug }) => {
  const yaml = `runtime: { engine: archmax-harness, version: '3' }
states:
  draft:
    instructions: Write a **short** note.
    triggers: { manual: null }
    transitions: [{ to: judge, description: The note is written. }]
  judge:
    type: grader
    instructions: Is it short enough?
    transitions: [{ to: done, description: It is short. }]
  done:
`;
  const graded = `states:
  only:
    triggers: { manual: null }
    after: { rubric: { instructions: Is the tone kind? } }
`;
  const { app, page, model, session, dialog, button, run, choose, details, step, expectStatus } = await debug(
    yaml,
    [],
    { files: { 'workflows/graded/workflow.yaml': graded } },
  );
  await run(() => dialog.getByRole('radio', { name: 'You' }).click());
  await expectStatus('Your move');
  await expect(session).toContainText('You play the agent');
  await expect(details).toContainText('Write a short note.');
  await screenshots(page, 'debugger-play');
  await expectAccessible(page);
  await button('Full prompt').click();
  await expect(dialog).toContainText('Current state: draft');
  await page.keyboard.press('Escape');

  await button('Call a tool…').click();
  await choose('Tool', 'write_file');
  await page.getByLabel('file_path').fill('scratchpad/note.md');
  await page.getByLabel('content').fill('Hello');
  await screenshots(page, 'debugger-play-tool');
  await button('Call').click();
  await expect(step('write_file scratchpad/note.md')).toBeVisible();
  await button('Go to judge').click();

  await expect(details).toContainText('You are the grader');
  await button('Go to done').click();
  await details.getByLabel('Say').fill('Finished.');
  await button('Reply and end the turn').click();
  await expectStatus('Completed');

  await app.goto('/workflows/graded');
  await expect(page.getByRole('heading', { name: 'graded' })).toBeVisible();
  await run(() => dialog.getByRole('radio', { name: 'You' }).click());
  await details.getByLabel('Say').fill('Go away.');
  await button('Reply and end the turn').click();
  await expect(details).toContainText('Is the tone kind?');
  await details.getByLabel('Reason').fill('Too curt.');
  await button('Veto').click();
  await expect(step('after hook vetoed')).toContainText('Too curt.');
  expect(model.requests).toEqual([]);
});
