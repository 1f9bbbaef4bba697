import { startMockModel } from '#core/adapters/models/testing/mock-model.ts';
import { test as base, expect } from './app.ts';

export const calls = (name, args = {}, more = {}) => ({ calls: [{ name, args }], ...more });
export const advance = (to) => calls('archmax_advance', { to, reason: `Next is ${to}.` });

/** `debug(yaml, replies)` opens the workflow `main` on a loopback model, and gives the debugger's parts. */
export const test = base.extend({
  async debug({ launch }, provide) {
    const models = [];
    await provide(async (yaml, replies = [], { files = {}, env = {} } = {}) => {
      const model = await startMockModel(replies);
      models.push(model);
      const app = await launch({
        files: { 'workflows/main/workflow.yaml': yaml, ...files },
        env: { ...model.env, ...env },
        route: '/workflows/main',
      });
      return { app, model, ...partsOf(app.page) };
    });
    for (const model of models) await model.close();
  },
});

export function partsOf(page) {
  const session = page.getByRole('region', { name: 'Session', exact: true });
  const dialog = page.getByRole('dialog');
  const button = (name, within = page) => within.getByRole('button', { name, exact: true });
  const step = (text) => page.getByRole('listbox', { name: 'Timeline' }).getByRole('option').filter({ hasText: text });
  return {
    page,
    session,
    dialog,
    button,
    step,
    details: session.getByRole('tabpanel'),
    tab: (name) => session.getByRole('tab', { name }).click(),
    node: (state) => page.locator(`.react-flow__node[data-id="${state}"]`),
    expectStatus: (text) => expect(session.getByRole('status').first()).toHaveText(text),
    run: async (fill) => {
      await button('Run').click();
      await button('Start').waitFor();
      await fill?.();
      await button('Start').click();
      await dialog.waitFor({ state: 'hidden' });
    },
    choose: async (label, option) => {
      await page.getByRole('combobox', { name: label }).click();
      await page
        .getByRole('dialog')
        .last()
        .getByRole('option')
        .filter({ hasText: new RegExp(`^${option}`) })
        .first()
        .click();
    },
    /** Selects a step by walking the timeline from its top, since only the rows in view exist. */
    select: async (text) => {
      const list = page.getByRole('listbox', { name: 'Timeline' });
      const selected = list.getByRole('option', { selected: true });
      await list.press('Home');
      for (let position = 1; ; position++) {
        await expect(selected).toHaveAttribute('aria-posinset', String(position));
        if ((await selected.textContent()).includes(text)) return;
        await list.press('ArrowDown');
      }
    },
  };
}
