import { globSync } from 'node:fs';
import { expect, test } from '../support/app.ts';
import { expectAccessible, screenshots } from '../support/looks.ts';
import { editorOf, FILE, LOANS, openEditor } from './editor.ts';

test('a change on disk is merged, only colliding lines are asked about, and Undo spares it', async ({ launch }) => {
  const { app, page, node, button, typeAfter, save } = await openEditor(launch);
  await typeAfter('Read the request', ' twice');
  const theirs = LOANS.replace('lab manager', 'technician');
  app.write({ [FILE]: theirs });
  await expect(node('review')).toContainText('Ask the technician');
  await screenshots(page, 'text-merged');
  expect(await save()).toBe(theirs.replace('the request', 'the request twice'));
  await button('Undo').click();
  expect(await save()).toBe(theirs);
  await expect(button('Undo')).toBeDisabled();

  await button('Redo').click();
  const colliding = theirs.replace('the request', 'the form').replace('in stock', 'on the shelf');
  app.write({ [FILE]: colliding });
  await page.keyboard.press('ControlOrMeta+s');
  await expect(page.getByText(/was not saved/).first()).toBeVisible();
  expect(app.read(FILE)).toBe(colliding);
  await button('Compare…').click();
  await page
    .getByRole('group', { name: 'Line 8' })
    .getByRole('radio', { name: /^Yours/ })
    .check();
  await screenshots(page, 'text-conflict');
  await expectAccessible(page);
  await button('Merge and save').click();
  await expect.poll(() => app.read(FILE)).toBe(colliding.replace('the form', 'the request twice'));
  expect(globSync('trash/*/*/*.yaml', { cwd: app.home })).toHaveLength(2);
  await button('Undo').click();
  expect(await save()).toBe(colliding);
});

test("Discard in a second tab, or a server that is down, loses no tab's text", async ({ launch }) => {
  const { app, page, typeAfter } = await openEditor(launch);
  test.skip(!app.url, 'The desktop app has neither tabs nor a server.');
  const drafts = () => globSync('drafts/*/*.json', { cwd: app.home });
  await typeAfter('Read the request', '!');
  await expect.poll(drafts).toHaveLength(1);
  const second = await page.context().newPage();
  await second.goto(page.url());
  await second.getByRole('button', { name: 'Discard' }).click();
  await expect(second.getByText('Saved', { exact: true })).toBeVisible();
  await expect(async () => {
    await second.reload();
    await expect(editorOf({ page: second }).node('ask')).toContainText('request!', { timeout: 2000 });
  }).toPass();
  await second.close();

  await app.kill();
  await typeAfter('Ask the lab manager', ' kindly');
  await expect(page.getByText('Your latest edits are only in this browser.')).toBeVisible();
  await screenshots(page, 'text-offline');
  await page.goto('about:blank');
  await app.serveAgain();
  await page.goto(`${app.url}#/workflows/loans`);
  await expect(editorOf(app).node('review')).toContainText('kindly');
});

test("a save writes no other workflow's edits, and Undo takes back a whole rename", async ({ launch }) => {
  const caller = 'workflows/a-desk/workflow.yaml';
  const text =
    'title: Zoo desk\nstates:\n  ask:\n    triggers: { manual: }\n    tools: { allow: [archmax_workflow_loans] }\n';
  const { app, page, line, button, choose, typeAfter, save } = await openEditor(launch, { files: { [caller]: text } });
  await app.goto('/workflows/a-desk');
  await typeAfter('Zoo desk', ' unfinished');
  await app.goto('/workflows/loans');
  await typeAfter('Read the request', '!');
  await save();
  await choose('Rename…');
  await expect(page.getByRole('dialog')).toContainText(/Called by\s*a-desk/);
  await screenshots(page, 'authoring-dependents');
  await page.getByRole('dialog').getByLabel('Slug').fill('lending');
  await page.keyboard.press('Enter');
  await expect(page).toHaveURL(/lending$/);
  expect(app.read(caller)).toBe(text.replace('loans', 'lending'));

  await button('Undo').click();
  await expect(page).toHaveURL(/loans$/);
  expect([app.read(caller), app.read(FILE)]).toEqual([text, LOANS.replace('the request', 'the request!')]);
  await app.goto('/workflows/a-desk');
  await expect(line('Zoo desk unfinished')).toBeVisible();
  await button('Workflow list').click();
  await expect(page.getByRole('listbox', { name: 'Workflows' }).getByRole('option')).toContainText([
    'Equipment',
    'Zoo',
  ]);
});
