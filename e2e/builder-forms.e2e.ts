import { fileURLToPath } from 'node:url';
import { startMockModel } from '#core/adapters/models/testing/mock-model.ts';
import { NODE_COMMAND } from '#core/adapters/tools/testing/counting.ts';
import { workflowJsonSchema } from '#core/domain/workflow/schema.ts';
import { builderOf, CLAIMS, FILE, openBuilder } from './builder/canvas.ts';
import { expect, test } from './support/app.ts';
import { expectAccessible } from './support/looks.ts';

test('a governed workflow is built from nothing with mouse and forms, run and approved', async ({ launch }) => {
  await using model = await startMockModel([
    {
      calls: [{ name: 'write_file', args: { file_path: 'reports/request.md', content: '80 euros for a torn tent.' } }],
    },
    { calls: [{ name: 'archmax_advance', args: { to: 'approve-the-refund', reason: 'It is over 50 euros.' } }] },
    'A colleague will look at it.',
    'The refund is on its way.',
  ]);
  const app = await launch({ env: model.env });
  const { page, canvas, inspector, node, handle, drag, pick, unfold, saved } = builderOf(
    app,
    'workflows/refunds/workflow.yaml',
  );
  const name = async (title) => {
    await page.getByLabel('State name').fill(title);
    await inspector.getByRole('tab', { name: 'Settings' }).click();
  };
  const field = (label) => inspector.getByLabel(label, { exact: true });

  await page.getByRole('button', { name: 'New workflow' }).last().click();
  await page.getByRole('dialog').getByLabel('Name').fill('Refunds');
  await page.getByRole('button', { name: 'Create' }).click();
  await field('Standing instructions').fill('Amounts are in euros.');

  await node('start').click();
  await field('Name').fill('Read the request');
  await field('Instructions').fill('Write what is asked for to reports/request.md.');
  await unfold('Tools');
  await pick('Grant a tool', 'write_file');
  await inspector.getByLabel('Add one like reports/**').fill('reports/**');
  await unfold('Checks');
  await inspector
    .getByRole('group', { name: 'Before leaving' })
    .getByRole('button', { name: 'Add script hook' })
    .click();
  await expect(inspector.locator('.monaco-editor')).toContainText('Checks');
  await field('Corrections allowed').fill('2');

  const { x, y } = await canvas.boundingBox();
  const start = await node('start').boundingBox();
  await page
    .getByRole('button', { name: 'Add human state' })
    .dragTo(canvas, { targetPosition: { x: 130, y: start.y - y + 200 } });
  await name('Approve the refund');
  await field('Instructions').fill('Is the refund fair?');
  await inspector.getByLabel('Add a path').fill('reports/request.md');

  await node('start').hover();
  await drag(handle('start'), node('approve-the-refund'));
  await field('Take it when').fill('The refund is over 50 euros.');
  await node('start').hover();
  await drag(handle('start'), { x: x + 540, y: start.y + 200 });
  await name('Refunded');
  await canvas.getByRole('button', { name: /Needs a description/ }).click();
  await field('Take it when').fill('The refund is small.');
  await node('approve-the-refund').click();
  await pick('Add a choice', 'Refunded');
  await field('Button text').fill('Refund it');
  await field('Kind of decision').selectOption('Approve');

  const withoutPlace = (state) => ({ ...state, metadata: undefined });
  const { states } = await saved();
  expect(Object.values(states).map(withoutPlace)).toEqual([
    {
      title: 'Read the request',
      triggers: { manual: null },
      instructions: 'Write what is asked for to reports/request.md.',
      tools: { allow: [{ tool: 'write_file', paths: ['reports/**'] }] },
      after: [{ script: 'hooks/after-start.js', max_iterations: 2 }],
      transitions: [
        { to: 'approve-the-refund', description: 'The refund is over 50 euros.' },
        { to: 'refunded', description: 'The refund is small.' },
      ],
    },
    {
      type: 'human',
      title: 'Approve the refund',
      instructions: 'Is the refund fair?',
      evidence: ['reports/request.md'],
      transitions: [{ to: 'refunded', description: 'Refund it', type: 'approve' }],
    },
    { title: 'Refunded' },
  ]);

  await page.getByRole('button', { name: 'Run', exact: true }).click();
  await page.getByRole('dialog').getByLabel('Message').fill('My tent arrived torn.');
  await page.getByRole('dialog').getByRole('button', { name: 'Start' }).click();
  await expect(node('approve-the-refund')).toContainText('Waiting');
  await expect(node('start')).toContainText('Visited');

  await page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name: /Inbox/ }).click();
  await expect(page.getByText('80 euros for a torn tent.')).toBeVisible();
  await page.getByRole('button', { name: /Refund it/ }).click();
  await expect.poll(() => model.requests.length).toBe(4);
  await page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name: 'Workflows' }).click();
  await expect(node('refunded')).toContainText('Completed');
});

/** The dotted paths of a JSON Schema's keys, with `*` for a name of the author's choosing and no list indexes. */
function keysOf(schema, path = []) {
  const { properties = {}, items, anyOf = [], additionalProperties, propertyNames } = schema;
  const named = propertyNames && path.at(-1) !== 'metadata' ? keysOf(additionalProperties, [...path, '*']) : [];
  const inside = [
    ...Object.entries(properties).flatMap(([key, member]) => keysOf(member, [...path, key])),
    ...[...anyOf, ...(items ? [items] : [])].flatMap((part) => keysOf(part, path)),
    ...named,
  ].filter((key) => key !== path.join('.'));
  return inside.length > 0 ? inside : [path.join('.')];
}

const TYPED =
  '[{ name: a, type: string }, { name: b, type: number }, { name: c, type: array }, { name: d, type: file }]';
const TOOLS = '[{ tool: grep, args: { any: [x] } }]';
const HOOKS = '[{ script: hooks/a.js, max_iterations: 1 }, { rubric: { instructions: Fair?, max_iterations: 1 } }]';

/** One entry in each list, so that every form shows. The keys inside the entries are left for the forms to offer. */
const everyForm = (version, any, more) => `runtime: { version: "${version}" }
tests: { judge: {} }
tools: { allow_always: ${TOOLS}, forbid_always: ${TOOLS} }
mounts: { allow_always: [docs] }
states:
  any: { ${any}, transitions: [{ to: any, description: Again. }] }
  more: { ${more} }
`;

test('every key of the schema has a control', async ({ launch }) => {
  const grants = `tools: { allow: ${TOOLS}, forbid: ${TOOLS} }, mounts: { allow: [docs] }`;
  const triggers = `triggers: { any: { requires: ${TYPED}, returns: ${TYPED} } }`;
  const { app, node, inspector } = await openBuilder(
    launch,
    everyForm(2, `before: ${HOOKS}, after: ${HOOKS}`, 'type: human'),
    {
      'workflows/late/workflow.yaml': everyForm(3, `${grants}, ${triggers}`, 'type: code'),
    },
  );
  const offered = new Set();
  async function collect() {
    const folded = inspector.locator('button[aria-expanded=false]:not([role=combobox])');
    while ((await folded.count()) > 0) await folded.evaluateAll((all) => all.forEach((each) => each.click()));
    const holders = inspector.locator(
      '[data-field]:has(input, textarea, select, [role=combobox], [role=radio], [role=switch])',
    );
    for (const field of await holders.evaluateAll((all) => all.map((each) => each.dataset.field))) {
      offered.add(field.replaceAll(/\.\d+/g, '').replaceAll(/\.(any|more)\b/g, '.*'));
    }
  }
  for (const workflow of ['claims', 'late']) {
    await app.goto(`/workflows/${workflow}`);
    await inspector.getByPlaceholder(workflow, { exact: true }).waitFor();
    await collect();
    for (const state of ['any', 'more']) {
      await node(state).click();
      await collect();
      if (state === 'any' && workflow === 'late') await expectAccessible(app.page);
    }
  }
  const keys = keysOf(workflowJsonSchema());
  expect(keys.length).toBeGreaterThan(100);
  expect(keys.filter((key) => !offered.has(key))).toEqual([]);
});

test('a form writes one line, holds back what the key cannot take, and undoes in one step', async ({ launch }) => {
  const { app, page, node, inspector, unfold, save } = await openBuilder(launch);
  await node('approve').click();
  const name = inspector.getByLabel('Name', { exact: true });
  await name.fill('');
  await name.pressSequentially('Sign off: now');
  await expect(node('approve')).toContainText('Sign off: now');
  expect((await save()).replace(/title: ["']Sign off: now["']/, 'title: Approve the claim')).toBe(CLAIMS);
  await name.focus();
  await page.keyboard.press('ControlOrMeta+z');
  await expect(name).toHaveValue('Approve the claim');
  expect(await save()).toBe(CLAIMS);

  await node('draft').click();
  await unfold('Model and limits');
  await inspector.getByLabel('Model calls in one visit').fill('many');
  await expect(inspector.getByRole('alert')).toContainText('number');
  await expect(page.getByText('Saved', { exact: true })).toBeVisible();

  await unfold('Id and caption');
  await inspector.getByLabel('Id', { exact: true }).fill('summarise');
  await page.keyboard.press('Enter');
  await expect(node('summarise')).toBeVisible();
  await save();
  expect(app.read(FILE)).toBe(CLAIMS.replaceAll(/\bdraft\b/g, 'summarise'));
});

test('"What can this state do?" gives the reasons, judges a call, and grants it', async ({ launch }) => {
  const { page, node, inspector, pick, saved } = await openBuilder(launch, CLAIMS, {
    'skills/policy/SKILL.md': '---\nname: policy\ndescription: The travel policy.\n---\n',
  });
  await node('triage').click();
  await inspector.getByRole('tab', { name: 'What can this state do?' }).click();
  const line = (name) => inspector.getByRole('listitem').filter({ has: page.getByText(name, { exact: true }) });
  await expect(line('write_file')).toContainText('Only when the path matches reports/**');
  await expect(line('remove_file')).toContainText("Forbidden in state 'triage'");
  await expect(line('policy').getByRole('img', { name: 'Not allowed' })).toBeVisible();

  await pick('Tool to try', 'read_file');
  await inspector.getByLabel('file_path').fill('skills/policy/SKILL.md');
  await expect(inspector.getByRole('alert')).toContainText('skill.not-allowed');
  await expectAccessible(page);
  await inspector.getByRole('button', { name: 'Grant this' }).click();
  await expect(inspector.getByRole('status')).toContainText('Allowed');
  expect((await saved()).states.triage.skills).toEqual({ allow: ['policy'] });

  await expect(inspector.getByRole('button', { name: /^Prompt [\d.]+ kB, about/ })).toBeVisible();
  await inspector.getByRole('button', { name: 'Read the exact prompt' }).click();
  await expect(page.getByRole('dialog')).toContainText(
    /Read the claim and its receipts.*The travel policy|The travel policy.*Read the claim and its receipts/s,
  );
  await page.keyboard.press('Escape');

  await line('write_file').getByRole('button', { name: 'Show setting' }).click();
  await expect(inspector.getByRole('button', { name: 'Remove reports/**' })).toBeVisible();
});

test("pickers offer the workspace's sub-workflows and, once asked to start it, an MCP server's tools", async ({
  launch,
}) => {
  const server = fileURLToPath(import.meta.resolve('@modelcontextprotocol/server-everything/dist/index.js'));
  const { node, inspector, pick, saved } = await openBuilder(launch, CLAIMS, {
    '.mcp.json': JSON.stringify({ mcpServers: { demo: { command: NODE_COMMAND, args: [server, 'stdio'] } } }),
    'workflows/look-up/workflow.yaml': 'states:\n  start:\n    triggers: { manual: }\n',
  });
  await node('triage').click();
  await pick('Grant a tool', 'look-up');
  const start = inspector.getByRole('button', { name: 'Start demo to list its tools' });
  await start.click();
  await expect(start).toBeHidden();
  await pick('Grant a tool', 'echo');
  expect((await saved()).states.triage.tools.allow.slice(1)).toEqual(['archmax_workflow_look-up', 'demo__echo']);
});

test('under contract 3 the palette has code states, and an emptied allow_always stays', async ({ launch }) => {
  const text = `runtime: { version: "3" }\ntools: { allow_always: [grep] }\nstates:\n  start:\n    triggers: { manual: }\n`;
  const { app, page, inspector, saved } = await openBuilder(launch, text);
  await inspector.getByRole('button', { name: 'Remove grep' }).click();
  await page.getByRole('button', { name: 'Add code state' }).click();
  await expect(inspector.getByRole('combobox', { name: 'File' })).toHaveText('scripts/script.js');
  const { tools, states } = await saved();
  expect(tools).toEqual({ allow_always: [] });
  expect(states.script).toMatchObject({ type: 'code', script: 'scripts/script.js' });
  expect(app.read('workflows/claims/scripts/script.js')).toContain('export default');
});
