import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect } from '../support/app.ts';
import { partsOf, test } from '../support/debugging.ts';

const YAML = `runtime: { engine: archmax-harness, version: '3' }
states:
  read:
    triggers:
      manual:
        requires: [{ name: scan, type: file }]
`;

async function downloaded(page, start) {
  const downloading = page.waitForEvent('download');
  await start();
  return readFileSync(await (await downloading).path());
}

test('a file of several parts is attached, exported and imported whole', async ({ debug, launch }) => {
  const scan = randomBytes(3_500_000);
  const { app, page, dialog, run, expectStatus } = await debug(YAML, () => 'Read.');
  const choose = (within, name, buffer) =>
    within.locator('input[type=file]').setInputFiles({ name, mimeType: 'application/octet-stream', buffer });
  const exported = (parts) =>
    downloaded(parts.page, async () => {
      await parts.button('More', parts.session).click();
      await parts.page.getByRole('menuitem', { name: 'Export' }).click();
    });
  await run(() => choose(dialog, 'scan.bin', scan));
  await expectStatus('Completed');
  await app.goto('/sessions');
  await page.getByRole('listbox', { name: 'Sessions' }).getByRole('option').click();
  const file = await exported(partsOf(page));

  const elsewhere = partsOf((await launch({ route: '/sessions' })).page);
  await choose(elsewhere.page, 'session.json', file);
  await expect(elsewhere.session).toContainText('Imported');
  const { contents } = JSON.parse(await exported(elsewhere));
  expect(Object.values(contents).some(({ base64 }) => base64 === scan.toString('base64'))).toBe(true);
});

test('a session of more entries than one answer holds is shown to its end', async ({ launch }) => {
  const files = {
    'workflows/main/workflow.yaml': `runtime: { engine: archmax-harness, version: '3' }
settings: { maxPtcCalls: 5000 }
states:
  count: { type: code, script: scripts/count.js, triggers: { manual: null }, tools: { allow: [ls] } }
`,
    'workflows/main/scripts/count.js': `export default async function () {
  for (let n = 0; n < 4100; n++) await tools.ls({ path: 'scratchpad' });
}
`,
  };
  const app = await launch({ files, route: '/sessions' });
  await app.cli('run', 'main', 'Count.', '--session', 'long');
  await app.goto('/sessions/long');
  const { page, expectStatus } = partsOf(app.page);
  await expectStatus('Completed');
  const timeline = page.getByRole('listbox', { name: 'Timeline' });
  await timeline.press('End');
  const last = timeline.getByRole('option', { selected: true });
  await expect(last).toContainText('Completed');
  await expect.poll(async () => Number(await last.getAttribute('aria-posinset'))).toBeGreaterThan(4100);
});
