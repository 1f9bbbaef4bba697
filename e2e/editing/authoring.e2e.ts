import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { startMockModel } from '#core/adapters/models/testing/mock-model.ts';
import { changedLines } from '#core/domain/editing/testing/workflows.ts';
import { expect, test } from '../support/app.ts';
import { expectAccessible, screenshots } from '../support/looks.ts';
import { editorOf, FILE, LOANS, openEditor } from './editor.ts';

test('a workflow is made from a template, duplicated, renamed, disabled, deleted and brought back', async ({
  launch,
}) => {
  const { app, page, node, button, choose } = editorOf(await launch({ route: '/workflows' }));
  const dialog = page.getByRole('dialog');
  const file = 'workflows/notices/workflow.yaml';
  await button('New workflow').last().click();
  await page.keyboard.type('Press release');
  await dialog.getByRole('radio', { name: /Draft and approve/ }).check();
  await screenshots(page, 'authoring-new');
  await expectAccessible(page);
  await button('Create').click();
  await expect(page).toHaveURL(/workflows\/press-release$/);
  await expect(node('review')).toBeVisible();
  await screenshots(page, 'authoring-template');

  await choose('Duplicate…');
  await button('Duplicate').click();
  await expect(page).toHaveURL(/press-release-copy$/);

  await choose('Rename…');
  await dialog.getByLabel('Slug').fill('press-release');
  await page.keyboard.press('Enter');
  await expect(dialog).toContainText('"press-release" exists already.');
  await dialog.getByLabel('Slug').fill('notices');
  await page.keyboard.press('Enter');
  await expect(page).toHaveURL(/notices$/);

  await choose('Disable');
  await expect.poll(() => app.read(file)).toContain('disabled: true');

  await choose('Delete…');
  await button('Delete workflow').click();
  await expect(page).toHaveURL(/press-release$/);
  expect(existsSync(join(app.root, file))).toBe(false);
  await screenshots(page, 'authoring-deleted');
  await page
    .getByRole('region', { name: /Notifications/ })
    .getByRole('button', { name: 'Undo' })
    .click();
  await expect(page).toHaveURL(/notices$/);
  await expect(node('review')).toBeVisible();
});

test('a described change is shown as a diff, and a described workflow is created', async ({ launch }) => {
  const changed = (to) =>
    `I let the manager refuse.\n\`\`\`yaml\n${LOANS.replace(/#.*|metadata.*/g, '').replace('Lend it }\n', `Lend it }\n      - { to: ${to}, type: reject, description: Refuse }\n  refused:\n    instructions: Say why.\n`)}\`\`\``;
  await using model = await startMockModel([{ hang: true }, changed('refuse'), changed('refused'), changed('refused')]);
  const { app, page, node, button, save } = await openEditor(launch, { env: model.env });

  await button('Describe a change').click();
  await page.getByLabel('What should change?').fill('Let the manager refuse.');
  await button('Draft it').click();
  await expect.poll(() => model.requests.length).toBe(1);
  await screenshots(page, 'authoring-drafting');
  await button('Stop').click();
  await expect.poll(() => model.requests[0].aborted).toBe(true);

  await button('Draft it').click();
  await expect(page.locator('[data-change=added]').filter({ hasText: 'to: refused' })).toBeVisible();
  await screenshots(page, 'authoring-proposal');
  await expectAccessible(page);
  await button('Accept').click();
  await expect(node('refused')).toBeAttached();
  expect(app.read(FILE)).toBe(LOANS);
  expect(changedLines(LOANS, await save()).filter((line) => line.startsWith('-'))).toEqual([]);

  await page.keyboard.press('ControlOrMeta+Alt+n');
  await page.getByRole('dialog').getByLabel('Name').fill('Tool loans');
  await page.getByRole('radio', { name: /Describe it/ }).check();
  await page.getByLabel('What should it do?').fill('Lend tools.');
  await button('Draft it').click();
  await button('Create workflow').click();
  await expect(page).toHaveURL(/tool-loans$/);
  expect((await app.cli('validate', 'tool-loans')).exitCode).toBe(0);
});
