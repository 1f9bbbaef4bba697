import { readFileSync } from 'node:fs';
import { CLAIMS, FILE, openBuilder } from './builder/canvas.ts';
import { expect, test } from './support/app.ts';
import { expectAccessible } from './support/looks.ts';

const UNPLACED = CLAIMS.replaceAll(/ +metadata.*\n/g, '');
const placeOf = (node) => node.evaluate((element) => element.style.transform);

test("a drag changes only that state's position, in one undo step", async ({ launch }) => {
  const { page, node, drag, save } = await openBuilder(launch);
  await drag(node('paid'), { dx: 3, dy: -97 });
  expect(await save()).toBe(CLAIMS.replace('{ x: 380, y: 380 }', '{ x: 380, y: 280 }'));
  await node('paid').click();
  await page.keyboard.press('ControlOrMeta+z');
  expect(await save()).toBe(CLAIMS);
});

test('a file without positions opens laid out and unchanged, and only Tidy up places it', async ({ launch }) => {
  const { app, page, node, drag, saved } = await openBuilder(launch, UNPLACED);
  await expect(page.getByText('Saved', { exact: true })).toBeVisible();
  expect(app.read(FILE)).toBe(UNPLACED);

  const before = await placeOf(node('draft'));
  await drag(node('paid'), { dx: -120, dy: 0 });
  const placed = ({ states }) => Object.keys(states).filter((slug) => states[slug].metadata);
  expect(placed(await saved())).toEqual(['paid']);
  await page.reload();
  await expect.poll(() => placeOf(node('draft'))).toBe(before);

  await page.getByRole('button', { name: 'Tidy up' }).click();
  expect(placed(await saved())).toEqual(['triage', 'draft', 'approve', 'paid']);
});

test('states and edges are selected, moved, reconnected, copied and deleted with the mouse', async ({ launch }) => {
  const other = 'workflows/other/workflow.yaml';
  const { app, page, canvas, node, drag, saved, inspector } = await openBuilder(launch, CLAIMS, {
    [other]: 'states:\n  start:\n    triggers: { manual: }\n',
  });
  await canvas.getByRole('button', { name: /complete and small/ }).click();
  await drag(canvas.locator('.graph-grip[data-end=target]'), node('approve'));
  expect((await saved()).states.triage.transitions[1]).toEqual({
    to: 'approve',
    description: 'The claim is complete and small.',
  });

  const [top, bottom] = [await node('draft').boundingBox(), await node('approve').boundingBox()];
  await page.keyboard.down('Shift');
  await drag({ x: top.x - 12, y: top.y - 12 }, { x: bottom.x + 30, y: bottom.y + 30 });
  await page.keyboard.up('Shift');
  await expect(inspector.getByRole('heading', { name: '2 states' })).toBeVisible();
  await drag(node('draft'), { dx: 0, dy: 40 });
  const { states } = await saved();
  expect([states.draft.metadata.y, states.approve.metadata.y, states.paid.metadata.y]).toEqual([220, 420, 380]);

  await node('draft').click({ button: 'right' });
  await page.getByRole('menuitem', { name: 'Copy as YAML' }).click();
  await node('paid').click({ button: 'right' });
  await page.getByRole('menuitem', { name: 'Delete' }).click();
  expect((await saved()).states.approve.transitions.map(({ to }) => to)).toEqual(['draft']);

  await page.getByRole('option', { name: /^other/ }).click();
  await node('start').click();
  await page.keyboard.press('ControlOrMeta+v');
  await expect(canvas.getByRole('button', { name: /^draft to approve: The summary/ })).toBeVisible();
  await page.keyboard.press('ControlOrMeta+s');
  await expect.poll(() => app.read(other)).toContain('Is the summary fair?');
});

test('the keyboard finds, adds, renames, connects, moves, duplicates and deletes', async ({ launch }) => {
  const { page, canvas, node, inspector, saved } = await openBuilder(launch);
  const { keyboard } = page;
  const choose = async (key, text) => {
    await keyboard.press(key);
    await page.getByRole('dialog').getByRole('combobox').fill(text);
    await keyboard.press('Enter');
  };
  const name = async (text) => {
    await expect(page.getByLabel('State name')).toBeFocused();
    await keyboard.type(text);
    await keyboard.press('Enter');
  };

  await canvas.focus();
  await choose('/', 'draft a');
  await expect(canvas).toBeFocused();
  await keyboard.press('ArrowDown');
  await expect(node('approve')).toHaveAttribute('aria-current', 'true');
  await keyboard.press('Shift+ArrowLeft');
  await keyboard.press('F2');
  await name('Sign it off');
  await page.getByRole('button', { name: 'Show the unsaved edits' }).press('Enter');
  await expect(page.getByRole('dialog').locator('[data-change=added]').first()).toContainText('Sign it off');
  await keyboard.press('Escape');
  await expect(page.getByRole('dialog')).toBeHidden();
  await canvas.focus();
  await keyboard.press('F9');
  await expect(node('approve').getByRole('img', { name: 'Breakpoint' })).toBeVisible();

  await keyboard.press('n');
  await name('Tell the claimant');
  await choose('c', 'paid');
  await expect(inspector.getByLabel('Take it when')).toBeFocused();
  await keyboard.type('They have been told.');
  await keyboard.press('Escape');
  await expect(canvas).toBeFocused();

  await choose('/', 'paid');
  await expect(canvas).toBeFocused();
  await keyboard.press('ControlOrMeta+d');
  await expect(node('paid-2')).toBeVisible();
  await keyboard.press('Delete');
  const { states } = await saved();
  expect(Object.keys(states)).toEqual(['triage', 'draft', 'approve', 'paid', 'tell-the-claimant']);
  expect(states.approve).toMatchObject({ title: 'Sign it off', metadata: { x: -20, y: 380 } });
  expect(states['tell-the-claimant'].transitions).toEqual([{ to: 'paid', description: 'They have been told.' }]);

  // Away from the canvas, the same key edits nothing.
  await node('paid').click();
  await inspector.getByRole('tab', { name: 'Settings' }).click();
  await keyboard.press('Delete');
  await expect(page.getByText('Saved', { exact: true })).toBeVisible();
});

test('problems show on the card and in the list, and lead to their field', async ({ launch }) => {
  const { app, page, node, inspector } = await openBuilder(
    launch,
    CLAIMS.replace('on_error: approve', 'on_error: aprove'),
  );
  await expect(node('draft').getByRole('img', { name: /^Errors: .*aprove/ })).toBeVisible();
  await page.getByRole('tab', { name: /Problems/ }).click();
  await page.getByRole('button', { name: /^Error .*aprove/ }).click();
  await expect(inspector.getByRole('alert')).toContainText('Did you mean "approve"?');
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Change to "approve"' }).click();
  await expect(page.getByText('No problems')).toBeVisible();

  await page.keyboard.press('ControlOrMeta+s');
  await expect.poll(() => app.read(FILE)).toBe(CLAIMS);
  app.write({ [FILE]: `${CLAIMS}  oops: [` });
  await expect(page.getByText('This is the last version that could be read.')).toBeVisible();
  await expect(node('draft')).toBeVisible();
  await expect(inspector.getByLabel('Name', { exact: true })).toBeDisabled();
});

test('the view starts from metadata.canvas, and a pan is remembered outside the file', async ({ launch }) => {
  const text = `metadata: { canvas: { zoom: 0.8, pan: { x: 40, y: 90 } } }\n${CLAIMS}`;
  const { page, canvas } = await openBuilder(launch, text);
  const view = () => placeOf(canvas.locator('.react-flow__viewport'));
  expect(await view()).toBe('translate(40px, 90px) scale(0.8)');
  await canvas.hover();
  await page.mouse.wheel(0, 50);
  await expect.poll(() => page.evaluate(() => localStorage.getItem('workflows-view'))).toContain('"y":40');
  await expect(page.getByText('Saved', { exact: true })).toBeVisible();
  await page.reload();
  expect(await view()).toBe('translate(40px, 40px) scale(0.8)');
});

// One `:has()` before a `*`, in any sheet, has Chromium work out the whole page's styles again for each new element.
test('a new element has no other restyled', async ({ launch }) => {
  const { page, canvas, node } = await openBuilder(launch);
  await expect(node('paid')).toBeVisible();
  const browser = page.context().browser();
  await browser.startTracing(page, { categories: ['devtools.timeline'] });
  await canvas.evaluate((element) => {
    element.getBoundingClientRect();
    console.timeStamp('inserting');
    element.appendChild(document.createElement('button')).getBoundingClientRect();
  });
  const events = JSON.parse(await browser.stopTracing()).traceEvents.sort((a, b) => a.ts - b.ts);
  const after = events.slice(events.findIndex(({ args }) => args?.data?.message === 'inserting'));
  expect(after.find(({ name }) => name === 'UpdateLayoutTree').args.elementCount).toBeLessThan(10);
});

test('the graph exports as SVG, PNG and Mermaid', async ({ launch }) => {
  const { page } = await openBuilder(launch);
  async function exported(format) {
    await page.getByRole('button', { name: 'Workflow actions' }).click();
    const download = page.waitForEvent('download');
    await page.getByRole('menuitem', { name: `Export as ${format}` }).click();
    return readFileSync(await (await download).path());
  }
  const [, width] = /<svg[^>]* width="([\d.]+)".*Approve the claim/s.exec(String(await exported('SVG')));
  expect((await exported('PNG')).readUInt32BE(16)).toBe(Math.ceil(width * 2));
  expect(String(await exported('Mermaid'))).toContain('-->|"Approve: Pay it"|');
});

test('1,000 unplaced states are drawn as one picture, in which any can be found and dragged', async ({ launch }) => {
  const state = (at) => `  s${at}:\n    transitions: [{ to: s${(at + 1) % 1000}, description: Next. }]\n`;
  const text = `states:\n${Array.from({ length: 1000 }, (_, at) => state(at)).join('')}    triggers: { manual: }\n`;
  const { canvas, node, drag, pick, saved } = await openBuilder(launch, text);
  await expect(canvas.locator('.graph-painted')).toBeVisible();
  await expect(canvas.locator('.react-flow__node')).toHaveCount(0);

  await pick('Find a state', 's777', canvas.page());
  await expect(canvas.getByRole('button', { name: 's777 to s778: Next.' })).toBeVisible();
  expect(await canvas.locator('.react-flow__node').count()).toBeLessThan(100);
  await drag(node('s777'), { dx: 60, dy: 0 });
  const { states } = await saved();
  expect(Object.keys(states).filter((slug) => states[slug].metadata)).toEqual(['s777']);
});
