import { globSync } from 'node:fs';
import { changedLines } from '#core/domain/editing/testing/workflows.ts';
import { expect, test } from '../support/app.ts';
import { expectAccessible, screenshots } from '../support/looks.ts';
import { editorOf, FILE, LOANS, openEditor } from './editor.ts';

test('text and canvas follow each other, and share one undo stack', async ({ launch }) => {
  // A byte order mark, CRLF, and one line that ends in LF.
  const saved = `\uFEFF${LOANS.replaceAll('\n', '\r\n').replace('stock.\r\n', 'stock.\n')}`;
  const { page, node, line, typeAfter, save } = await openEditor(launch, { files: { [FILE]: saved } });

  await typeAfter('Read the request', ' now');
  await expect(node('ask')).toContainText('Read the request now');
  const typed = saved.replace('Read the request', 'Read the request now');
  expect(await save()).toBe(typed);

  await node('lend').hover();
  await page.mouse.down();
  await page.mouse.move(330, 560, { steps: 5 });
  await page.mouse.up();
  await expect(line('x: 60, y: 400')).toHaveCount(0);
  expect(changedLines(typed, await save())).toEqual([
    '-    metadata: { x: 60, y: 400 }',
    expect.stringMatching(/^\+ {4}metadata: \{ x: -?\d+, y: \d+ \}$/),
  ]);
  await screenshots(page, 'text-split');
  await expectAccessible(page);

  // The drag is undone from the text, and the typing from the canvas.
  await line('title: Equipment loans').click();
  await page.keyboard.press('ControlOrMeta+z');
  await expect(line('x: 60, y: 400')).toBeVisible();
  await node('review').click();
  await page.keyboard.press('ControlOrMeta+z');
  await expect(line('Read the request now')).toHaveCount(0);
  expect(await save()).toBe(saved);

  await page.getByRole('button', { name: 'Inspector' }).click();
  await line('Lend it # the end').click();
  await expect(page.getByRole('region', { name: 'Inspector' }).getByLabel('Name', { exact: true })).toHaveValue(
    'Lend it',
  );
});

test('the text offers the schema, states and fixes, and the canvas outlasts broken YAML', async ({ launch }) => {
  const { page, node, line, typeAfter, save } = await openEditor(launch);
  const suggestions = page.locator('.suggest-widget');
  await typeAfter('Read the request', '\non_e');
  await expect(suggestions).toContainText('on_error');
  await screenshots(page, 'text-completion');
  await page.keyboard.press('Enter');
  await page.keyboard.type('rev');
  await expect(suggestions).toContainText('review');
  await page.keyboard.type('ie');
  await page.keyboard.press('Escape');

  await expect(page.locator('.squiggly-error')).toHaveCount(1);
  await page.keyboard.press('ControlOrMeta+.');
  await page.locator('.action-widget').getByText('Change to "review"').waitFor();
  await screenshots(page, 'text-fix');
  await page.keyboard.press('Enter');
  await expect(page.locator('.squiggly-error')).toHaveCount(0);
  expect(changedLines(LOANS, await save())).toEqual(['+    on_error: review']);

  await line('triggers').getByText('triggers').hover();
  await expect(
    page.locator('.monaco-hover').filter({ hasText: 'The triggers that start a session here' }),
  ).toBeVisible();

  await typeAfter('type: human', ': oops');
  await expect(page.locator('.squiggly-error')).toHaveCount(1);
  await expect(node('review')).toContainText('Ask the lab manager');
  await screenshots(page, 'text-broken');
});

test('a hook opens in a tab, with completion for the sandbox', async ({ launch }) => {
  const hook = 'workflows/loans/hooks/stock.js';
  const { app, page, typeAfter, save } = await openEditor(launch, {
    files: {
      [hook]: '// Checks the stock.\n',
      'signalbox.toml': '# Limits\n[limits]\nsession_usd = 2.5\n\n[mounts.stock]\npath = "."\nwritable = false\n',
    },
  });
  const fetched = [];
  page.context().on('request', (request) => fetched.push(request.url()));
  const open = async (name) => {
    await page.getByRole('combobox', { name: 'Open a file' }).click();
    await page.getByRole('option', { name }).click();
  };
  await open('signalbox.toml');
  await typeAfter('# Limits', '!');
  await screenshots(page, 'text-toml');
  expect(fetched.join()).not.toContain('ts.worker');

  await open('hooks/stock.js');
  await typeAfter('Checks the stock.', '\ntools.readF');
  await expect(async () => {
    await page.keyboard.press('Control+Space');
    await expect(page.locator('.suggest-widget')).toContainText('readFile', { timeout: 2000 });
  }).toPass();
  await screenshots(page, 'text-script');
  await page.keyboard.press('Enter');
  await save();
  expect(app.read(hook)).toContain('tools.readFile');
  expect(app.read('signalbox.toml')).toContain('# Limits!');
});

test("the editor follows the system's colours when they switch just as something else is drawn", async ({ launch }) => {
  const { page } = await openEditor(launch);
  // Opens the palette after the switch, but ahead of the frame in which the browser announces it.
  await page.evaluate(() => {
    const { port1, port2 } = new MessageChannel();
    port1.addEventListener('message', () => {
      if (!matchMedia('(prefers-color-scheme: dark)').matches) return port2.postMessage(null);
      const mod = navigator.platform.startsWith('Mac') ? 'metaKey' : 'ctrlKey';
      document.body.dispatchEvent(new KeyboardEvent('keydown', { key: 'k', code: 'KeyK', [mod]: true, bubbles: true }));
    });
    port1.start();
    port2.postMessage(null);
  });
  await page.emulateMedia({ colorScheme: 'dark' });
  await expect(page.getByRole('dialog')).toBeVisible();
  await expect(page.locator('.monaco-editor.vs-dark').first()).toBeVisible();
});

test('an invalid draft survives a kill', async ({ launch }) => {
  const { app, typeAfter } = await openEditor(launch);
  await typeAfter('type: human', ':');
  await expect.poll(() => globSync('drafts/*/*.json', { cwd: app.home })).toHaveLength(1);
  await app.kill();
  await app.reopen('/workflows/loans');

  const { page, line, node, button } = editorOf(app);
  await expect(page.getByText(`Your unsaved edits to ${FILE} were restored.`)).toBeVisible();
  await expect(node('review')).toBeVisible();
  // The new server has another port, so the browser has forgotten the layout.
  await page.getByRole('radio', { name: 'Split' }).click();
  await expect(line('type: human:')).toBeVisible();
  expect(app.read(FILE)).toBe(LOANS);
  await screenshots(page, 'text-restored');
  await button('Discard').click();
  await expect(line('type: human:')).toHaveCount(0);
  await expect.poll(() => globSync('drafts/*/*.json', { cwd: app.home })).toEqual([]);
});

test('renaming a state changes only its references, and points out the prose', async ({ launch }) => {
  const testCase = 'workflows/loans/tests/fragile.test.yaml';
  const steps =
    'title: Fragile\ndescription: It waits.\nsteps:\n  - send: A microscope, please.\n  - parked: { state: review }\n';
  const { app, page, node, button, save } = await openEditor(launch, { files: { [testCase]: steps } });
  await button('Inspector').click();
  await node('review').click();
  await page.getByRole('button', { name: /^Id and caption/ }).click();
  const slug = page.getByRole('region', { name: 'Inspector' }).getByLabel('Id', { exact: true });
  await slug.fill('sign-off');
  await slug.press('Enter');
  await expect(page.getByText('“review” is still mentioned on 1 line.')).toBeVisible();
  await button('Show').click();
  await screenshots(page, 'text-mentions');
  await page.getByRole('menuitem', { name: /workflow\.yaml:12/ }).click();
  await expect(page.locator('.active-line-number')).toHaveText('12');
  await expect(page.locator('.monaco-editor.focused')).toBeVisible();
  expect(changedLines(LOANS, await save())).toEqual([
    '-      - to: review',
    '+      - to: sign-off',
    '-  review:',
    '+  sign-off:',
  ]);
  expect(app.read(testCase)).toBe(steps.replace('review', 'sign-off'));
});
