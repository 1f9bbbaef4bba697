import { expect } from '../support/app.ts';

export const FILE = 'workflows/loans/workflow.yaml';

export const LOANS = `# Loans of lab equipment.
title: Equipment loans
runtime: { engine: archmax-harness, version: "2" }
instructions: Lend only what is in stock.

states:
  ask:
    title: Read the request
    triggers: { manual: }
    instructions: >-
      Find out what is wanted and for how long.
      Anything fragile goes to review.
    transitions:
      - to: review
        description: The item is fragile.
      - to: lend
        description: The item is sturdy.
    metadata: { x: 0, y: 0 }

  review:
    type: human
    title: Ask the lab manager
    instructions: Decide whether it may leave the lab.
    transitions:
      - { to: lend, type: approve, description: Lend it }
    metadata: { x: -120, y: 200 }

  lend:
    title: Lend it # the end
    metadata: { x: 60, y: 400 }
`;

/** The canvas and the text side by side, as a user handles them. */
export function editorOf(app) {
  const { page } = app;
  const lines = page.locator('.monaco-editor .view-lines');
  const line = (text) => lines.locator('.view-line').filter({ hasText: text });
  return {
    app,
    page,
    lines,
    line,
    node: (slug) => page.locator(`.react-flow__node[data-id="${slug}"]`),
    button: (name) => page.getByRole('button', { name, exact: true }),
    /** Types at the end of the line that has `text`. */
    typeAfter: async (text, typed) => {
      await line(text).click({ position: { x: 2, y: 4 } });
      await page.keyboard.press('End');
      await page.keyboard.type(typed);
    },
    save: async () => {
      await page.keyboard.press('ControlOrMeta+s');
      await expect(page.getByText('Saved', { exact: true })).toBeVisible();
      return app.read(FILE);
    },
    choose: async (action) => {
      await page.getByRole('button', { name: 'Workflow actions' }).click();
      await page.getByRole('menuitem', { name: action }).click();
    },
  };
}

export async function openEditor(launch, { files = {}, env = {} } = {}) {
  const editor = editorOf(await launch({ files: { [FILE]: LOANS, ...files }, env, route: '/workflows/loans' }));
  await editor.page.getByRole('radio', { name: 'Split' }).click();
  await editor.line('title: Equipment loans').waitFor();
  return editor;
}
