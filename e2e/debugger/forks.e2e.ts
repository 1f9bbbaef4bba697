import { expect } from '../support/app.ts';
import { advance, test } from '../support/debugging.ts';
import { expectAccessible, screenshots } from '../support/looks.ts';
import { TWO_STATES, write } from './notes.ts';

test('a refusal proposes its grant as a diff, and a fork retries the call without asking the model again', async ({
  debug,
}) => {
  const replies = [write('out/note.txt', 'Hello'), 'I may not.', advance('done'), 'Done.'];
  const { app, page, model, dialog, button, run, select, step, expectStatus } = await debug(TWO_STATES, replies);
  await run();
  await expectStatus('Stopped short');
  await button('2 problems').click();
  await button('Allow this…').click();
  await expect(dialog.locator('[data-change=added]')).toContainText('out/note.txt');
  await screenshots(page, 'debugger-grant');
  await button('Save, and retry in a fork').click();
  await expectStatus('Completed');
  expect(app.read('workflows/main/workflow.yaml')).toContain('out/note.txt');
  expect(model.requests).toHaveLength(4);
  expect(JSON.stringify(model.requests[2].messages)).toContain('Successfully wrote');

  await select('Forked here');
  await page.getByRole('link', { name: 'Compare the two' }).click();
  await expect(page.getByRole('img', { name: 'Different' }).first()).toBeVisible();
  await screenshots(page, 'sessions-compare');
  await expectAccessible(page);

  await button('Close the comparison').click();
  await step('I may not.').click();
  await button('Fork…').click();
  await expect(dialog).toContainText('Mounts are not rewound');
  await dialog.getByRole('radio', { name: 'As it was then' }).click();
  await dialog.getByRole('combobox', { name: 'Model' }).click();
  await page.keyboard.type('larger');
  await page.keyboard.press('Enter');
  await screenshots(page, 'debugger-fork');
  model.push('Nor may I.');
  await button('Fork').click();
  await expect(step('Nor may I.')).toBeVisible();
  expect(model.requests.at(-1).model).toBe('larger');
  expect(JSON.stringify(model.requests.at(-1).messages[0])).not.toContain('out/note.txt');
});

test('a fork after an approval asks again before it changes a mount', async ({ debug }) => {
  const yaml = `states:
  review:
    type: human
    triggers: { manual: null }
    instructions: May it be filed?
    transitions: [{ to: file, type: approve, description: File it }]
  file:
    mounts: { allow: [{ mount: outbox, access: read_write }] }
`;
  const files = { 'signalbox.toml': '[mounts.outbox]\npath = "outbox"\nwritable = true\n', 'outbox/.keep': '' };
  const replies = ['Please decide.', write('outbox/a.txt', 'first'), 'Filed.', write('outbox/a.txt', 'second')];
  const { app, page, session, dialog, button, run, select, step, expectStatus } = await debug(yaml, replies, { files });
  await run();
  await expect(step('Please decide.').first()).toBeVisible();
  await session.getByRole('button', { name: /File it/ }).click();
  await expectStatus('Completed');

  await select('calls write_file');
  await button('Fork…').click();
  await expect(dialog).toContainText('This session changed outbox/a.txt');
  await button('Fork').click();
  await expectStatus('Waiting for a decision');
  await screenshots(page, 'debugger-reapproval');
  expect(app.read('outbox/a.txt')).toBe('first');
});
