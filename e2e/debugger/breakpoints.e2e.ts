import { expect } from '../support/app.ts';
import { advance, test } from '../support/debugging.ts';
import { expectAccessible, screenshots } from '../support/looks.ts';
import { TWO_STATES, write } from './notes.ts';

test('breakpoints stop on a tool, a refusal and a state, where the call and the variables can be edited', async ({
  debug,
}) => {
  const { app, page, model, button, dialog, run, choose, tab, details, expectStatus } = await debug(TWO_STATES, [
    write('out/note.md', 'Hello'),
    advance('done'),
    'Done.',
  ]);
  await run(async () => {
    await button('Breakpoints', dialog).click();
    await choose('Pause before a tool', 'write_file');
    await choose('Pause on entering a state', 'done');
    await dialog.getByLabel('Pause when a call is refused').click();
  });
  await expect(details).toContainText('Paused before write_file');
  await screenshots(page, 'debugger-paused');
  await expectAccessible(page);
  await details.getByLabel('Arguments').fill('{"file_path": "elsewhere.md", "content": "Hello"}');
  await page.keyboard.press('F5');
  await expect(details).toContainText('Paused on a refusal of write_file');
  await details.getByLabel('Arguments').fill('{"file_path": "out/better.md", "content": "Hello"}');
  await page.keyboard.press('F10');
  await expect(details).toContainText('Paused before the next reply in draft');

  await tab('Variables');
  await button('Add a variable').click();
  await dialog.getByLabel('Name').fill('tone');
  await dialog.getByLabel('Value as JSON').fill('"warm"');
  await button('Set').click();
  await expect(details).toContainText('tone "warm"');
  await button('Continue').click();
  await tab('Now');
  await expect(details).toContainText('Paused on entering done');
  expect(JSON.stringify(model.requests[1].messages.slice(-3))).toContain("Successfully wrote to 'out/better.md'");
  expect(app.read('workflows/main/workflow.yaml')).toBe(TWO_STATES);

  app.write({ 'workflows/main/workflow.yaml': TWO_STATES.replace('Say that it is done.', 'Say it in French.') });
  await button('Move to the current version').click();
  await expect(page.getByRole('alertdialog')).toContainText('Say it in French.');
  await button('Move the session').click();
  await expect(button('Move to the current version')).toBeHidden();
  await page.keyboard.press('F5');
  await expectStatus('Completed');
  expect(JSON.stringify(model.requests.at(-1))).toContain('Say it in French.');

  model.push(write('out/note.md', 'Hello'), advance('done'), 'Done.');
  expect((await app.cli('run', 'main', 'Go.', '--json')).stdout).toContain('"completed"');
});

test('Pause stops a running session at its next step, and has its key to itself', async ({ debug, page }) => {
  const reply = Promise.withResolvers();
  const { model, button, run, details } = await debug(TWO_STATES, [() => reply.promise]);
  await run();
  await expect.poll(() => model.requests.length).toBe(1);
  await page.keyboard.press('Shift+F6');
  await expect(page.locator(':focus:has(.react-flow), .react-flow:focus-within')).toBeVisible();
  await expect(button('Pause')).toBeVisible();
  await page.keyboard.press('F6');
  await expect(button('Pausing…')).toBeVisible();
  reply.resolve(advance('done'));
  await expect(details).toContainText('Paused before archmax_advance');
});
