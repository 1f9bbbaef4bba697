import { parse } from 'yaml';
import { expect } from '../support/app.ts';

export const FILE = 'workflows/claims/workflow.yaml';

export const CLAIMS = `title: Expense claims
runtime: { engine: archmax-harness, version: "2" }
instructions: Amounts are in euros.
skills: { allow_always: [] }

states:
  # Everything starts here.
  triage:
    title: Read the claim
    triggers: { manual: }
    instructions: Read the claim and its receipts.
    tools:
      allow:
        - { tool: write_file, paths: ["reports/**"] }
      forbid: [remove_file]
    transitions:
      - to: draft
        description: The claim is complete and over 200 euros.
      - to: paid
        description: The claim is complete and small.
      - to: triage
        description: A receipt is missing.
    metadata: { x: 160, y: 0 }
  draft:
    title: Draft a summary
    instructions: Summarise the claim for the approver.
    after:
      rubric: { instructions: Is the summary fair?, max_iterations: 2 }
    on_error: approve
    transitions:
      - to: approve
        description: The summary is written.
    metadata: { x: 0, y: 180 }
  approve:
    type: human
    title: Approve the claim
    instructions: Check the summary against the policy.
    transitions:
      - { to: paid, type: approve, description: Pay it }
      - { to: draft, type: refine, description: Ask for a better summary }
    metadata: { x: 0, y: 380 }
  paid:
    title: Paid
    metadata: { x: 380, y: 380 }
`;

/** The Workflows view, as a user handles it. */
export function builderOf(app, file = FILE) {
  const { page } = app;
  const canvas = page.getByRole('group', { name: 'Canvas', exact: true });
  const inspector = page.getByRole('region', { name: 'Inspector' });
  const node = (slug) => canvas.locator(`.react-flow__node[data-id="${slug}"]`);

  async function centreOf(target) {
    if ('x' in target) return target;
    // The view glides to what has just been added.
    await target.click({ trial: true });
    const { x, y, width, height } = await target.boundingBox();
    return { x: x + width / 2, y: y + height / 2 };
  }

  async function drag(from, to) {
    const start = await centreOf(from);
    const end = 'dx' in to ? { x: start.x + to.dx, y: start.y + to.dy } : await centreOf(to);
    await page.mouse.move(start.x, start.y);
    await page.mouse.down();
    await page.mouse.move(start.x + 4, start.y);
    await page.mouse.move(end.x, end.y, { steps: 5 });
    await page.mouse.up();
  }

  async function pick(label, option, within = inspector) {
    await within.getByRole('combobox', { name: label }).click();
    await page.getByRole('dialog').getByRole('combobox').fill(option);
    await page.getByRole('dialog').getByRole('option').first().click();
  }

  /** Saves, and gives the text on disk. */
  async function save() {
    await page.getByRole('button', { name: 'Save', exact: true }).click();
    await expect(page.getByText('Saved', { exact: true })).toBeVisible();
    return app.read(file);
  }

  return {
    page,
    canvas,
    inspector,
    node,
    drag,
    pick,
    save,
    handle: (slug) => node(slug).locator('.graph-handle'),
    unfold: (title) => inspector.getByRole('button', { name: new RegExp(`^${title}`), expanded: false }).click(),
    saved: async () => parse(await save()),
  };
}

export async function openBuilder(launch, text = CLAIMS, files = {}) {
  const app = await launch({ files: { [FILE]: text, ...files }, route: '/workflows/claims' });
  const builder = builderOf(app);
  await builder.canvas.and(app.page.locator('[data-nodes]')).waitFor();
  return { app, ...builder };
}
