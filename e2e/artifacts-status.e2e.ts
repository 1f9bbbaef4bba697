import { agent, artf, human, runtime } from '#core/verify/testing/declare.ts';
import { expect, test } from './support/app.ts';
import { expectAccessible, screenshots } from './support/looks.ts';

const route = '/artifacts';
const node = (page, name) => page.locator(`.react-flow__node[data-id="${name}"]`);
const runState = (page) => page.getByRole('status', { name: 'Run' });
const button = (page, name) => page.getByRole('button', { name, exact: true });

test('a sign-off is asked once however often its file is edited, and its Runs say how it stands', async ({
  launch,
}) => {
  const fail_schema = { required: ['reason'], properties: { reason: { type: 'string' } } };
  const app = await launch({ files: { 'doc/index.artf': artf('doc', { sign: human({ fail_schema }) }) }, route });
  const { page } = app;
  const runs = page.getByRole('listbox', { name: 'Runs' }).getByRole('option');
  await page.getByRole('tab', { name: 'Runs' }).click();
  await button(page, 'Verify all').click();
  await expect(runs).toHaveText([/1 awaiting sign-off/]);
  app.write({ 'doc/a.md': 'edited' });
  await app.cli('verify', '--all');
  await expect(runs).toHaveText([/1 awaiting sign-off/, /1 replaced/]);
  expect(JSON.parse((await app.cli('request', 'list', '--json')).stdout)).toHaveLength(1);

  await runs.first().click();
  await page.getByRole('radio', { name: 'Reject' }).click();
  await page.getByLabel('Reason').fill('   ');
  await button(page, 'Submit rejection').click();
  await expect(page.getByText('This is required.')).toBeVisible();
  await page.getByLabel('Reason').fill('Too short.');
  await button(page, 'Submit rejection').click();
  await expect(runState(page)).toHaveText('Sign-offs answered');
  await page.reload();
  await expect(runs).toHaveText([/1 failed/, /1 replaced/]);
  await screenshots(page, 'artifacts-answered');

  await app.cli('verify', '--all', '--force');
  await expect(runs).toHaveCount(3);
  await runs.first().click();
  await expect(page.getByText('rejected these same files before')).toBeVisible();
});

test('ten Artifacts stay readable over a Run, whose bar, options and log search tell the truth', async ({ launch }) => {
  const talk = `for (let n = 1; n <= 300; n++) console.log('step ' + n); console.error('Fatal: no rate');
    setInterval(() => { if (require('fs').existsSync('../go')) { console.log('fatal at last'); process.exit(1) } }, 20)`;
  const files = { 'spec/index.artf': artf('spec', {}, { basis: true }), 'spec/rules.md': '' };
  for (let n = 1; n < 10; n++)
    files[`a${n}/index.artf`] = artf(`a${n}`, { e: runtime(n === 1 ? talk : '', { needs: ['spec'] }) });
  const app = await launch({ files, route });
  const { page } = app;
  await button(page, 'Options').click();
  await page.getByLabel('At the same time').fill('0');
  await expect(page.getByText('Use a whole number from 1.')).toBeVisible();
  await button(page, 'Verify all').click();
  await expect(page.getByText('“At the same time” takes a whole number from 1, or nothing.').first()).toBeVisible();
  await button(page, 'Options 1').click();
  await button(page, 'Reset').click();
  await button(page, 'Verify all').click();
  await expect(page.getByText('1 running, 8 passed')).toBeVisible();

  await page.getByRole('searchbox', { name: 'Find in the log' }).fill('FATAL');
  await page.keyboard.press('Enter');
  const matches = page.getByRole('group', { name: 'Matching lines' }).getByRole('button');
  await expect(matches).toHaveText([/Fatal: no rate/]);
  app.write({ go: '' });
  await expect(matches).toHaveText([/fatal at last/, /Fatal: no rate/]);
  await expect(runState(page)).toHaveText('Failed');
  // The Run's bar, and the overview's.
  await expect(page.locator('[aria-hidden] > span[data-tone=danger][style]')).toHaveCount(2);
  await expect(node(page, 'a1')).toBeInViewport();
  expect((await node(page, 'a1').boundingBox()).width).toBeGreaterThan(130);
  await screenshots(page, 'artifacts-ten');
  await expectAccessible(page);
  await matches.first().click();
  await expect(page.getByText('step 300')).toBeInViewport();
  await screenshots(page, 'artifacts-match');

  app.write({ 'spec/rules.md': 'new' });
  await expect(node(page, 'a2')).toContainText('rules.md in spec changed');
});

test('the dialogs write only what runs as it reads, and a corrected backend is no longer an error', async ({
  launch,
}) => {
  const review = (backend) => artf('old', { e: agent({ profile: { backend } }) });
  const files = {
    'spec/index.artf': artf('spec', {}, { basis: true }),
    'app/a.js': '',
    'old/index.artf': review('opnai'),
  };
  const app = await launch({ files, route });
  const { page } = app;
  await button(page, 'Verify all').click();
  await expect(node(page, 'old')).toContainText('is not set up');
  app.write({ 'old/index.artf': review('openai') });
  await expect(node(page, 'old')).toContainText('Its setup has changed');

  await button(page, 'New Artifact').click();
  await page.getByRole('combobox', { name: 'Folder' }).fill('app');
  await page.getByRole('textbox', { name: 'Command' }).fill('node a.js; node b.js');
  await button(page, 'Create').click();
  await expect(page.getByText('No shell reads this line')).toBeVisible();
  await page.getByRole('radio', { name: 'Agent review' }).click();
  await page.getByLabel('What should the model check?').fill('Does it follow {spec}?');
  await page.getByRole('textbox', { name: 'Model', exact: true }).fill('small');
  await button(page, 'Create').click();
  await expect.poll(() => app.read('spec/index.artf')).toContain('read = { builtin = "read" }');

  await app.goto('/artifacts/edit?file=spec/index.artf');
  await expect(page.getByRole('textbox', { name: 'spec/index.artf' })).toBeAttached();
  await button(page, 'Add an eval').click();
  await page.getByRole('textbox', { name: 'Command' }).fill('node --version');
  await button(page, 'Add').click();
  await button(page, 'Save').click();
  await expect.poll(() => app.read('spec/index.artf')).toContain('[evals.check]');
  expect((await app.cli('config', 'check')).exitCode).toBe(0);
});
