import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { startMockModel } from '#core/adapters/models/testing/mock-model.ts';
import { NODE_COMMAND } from '#core/adapters/tools/testing/counting.ts';
import { agent, artf, human, runtime } from '#core/verify/testing/declare.ts';
import { expect, test } from './support/app.ts';
import { expectAccessible, screenshots } from './support/looks.ts';

const route = '/artifacts';
const node = (page, name) => page.locator(`.react-flow__node[data-id="${name}"]`);
const runState = (page) => page.getByRole('status', { name: 'Run' });
const button = (page, name) => page.getByRole('button', { name, exact: true });
const log = (page) => page.getByRole('group', { name: 'Log' });
/** Script that goes on once the file `go` appears in the workspace, outside every Artifact. */
const untilGo = (then) =>
  `const wait = setInterval(() => { if (require('fs').existsSync('../go')) { clearInterval(wait); ${then} } }, 20);`;

const PRICES = `const { vat } = JSON.parse(require('fs').readFileSync('rates.json'));
  console.log('checking 3 rates');
  if (vat > 1) { console.error('vat is ' + vat + ', but a rate is at most 1'); process.exit(1) }`;

const SHOP = {
  'spec/index.artf': artf('spec', {}, { basis: true }),
  'spec/rules.md': '# Rules\n',
  'prices/index.artf': artf('prices', { unit: runtime(PRICES, { needs: ['spec'], title: 'The rates are valid' }) }),
  'prices/rates.json': '{"vat": 0.2}',
  'checkout/index.artf': artf('checkout', { unit: runtime('', { needs: ['prices'], title: 'A basket adds up' }) }),
  'checkout/basket.js': '',
  'search/index.artf': artf('search', { unit: runtime('', { needs: ['spec'] }) }, { tags: ['team:find'] }),
};

test('a saved file turns its Artifact stale, a failure blocks what needs it, and undoing it is green again', async ({
  launch,
}) => {
  const app = await launch({ files: SHOP, route });
  const { page } = app;
  await expect(node(page, 'prices')).toContainText('Not verified');
  await expect(node(page, 'checkout')).toContainText('Waits for prices');
  await button(page, 'Verify all').click();
  await expect(runState(page)).toHaveText('Passed');
  await expect(page.getByText('Everything is verified')).toBeVisible();
  await button(page, 'Close the panel').click();

  app.write({ 'prices/rates.json': '{"vat": 20}' });
  await expect(node(page, 'prices')).toContainText(/rates.json changed.*Stale/);
  await expect(node(page, 'search')).toContainText('Passed');
  await screenshots(page, 'artifacts-stale');
  await node(page, 'checkout').click();
  await expect(page.getByRole('group', { name: 'Changed since it was verified' })).toContainText('prices rates.json');

  await page.keyboard.press('v');
  await expect(runState(page)).toHaveText('Failed');
  await expect(log(page)).toContainText('a rate is at most 1');
  await expect(node(page, 'checkout')).toContainText(/prices failed.*Blocked/);
  await page.getByRole('link', { name: 'prices/unit' }).first().click();
  await expect(page.getByRole('region', { name: 'About prices' })).toContainText('a rate is at most 1');
  await screenshots(page, 'artifacts-failed');
  await expectAccessible(page);

  app.write({ 'prices/rates.json': '{"vat": 0.2}' });
  await expect(node(page, 'checkout')).toContainText('Passed');
  await button(page, 'Verify all').click();
  await expect(page.getByText(/Reusing 3 results saved/)).toBeVisible();
  await page.getByRole('tab', { name: 'Runs' }).click();
  await expect(page.getByRole('listbox', { name: 'Runs' }).getByRole('option')).toHaveText([
    /3 passed/,
    /1 failed, 1 blocked/,
    /3 passed/,
  ]);
  await screenshots(page, 'artifacts-history');
  await expectAccessible(page);
});

test('the table filters, verifies a selection with options, and shows a Run of the command line', async ({
  launch,
}) => {
  const app = await launch({ files: SHOP, route });
  const { page } = app;
  await page.getByRole('tab', { name: 'Table' }).click();
  const row = (name) => page.getByRole('row').filter({ has: page.getByRole('rowheader', { name }) });
  await page.getByRole('searchbox', { name: 'Find an Artifact' }).fill('team:find');
  await expect(page.getByRole('rowheader')).toHaveText(['search']);
  await page.getByRole('searchbox').clear();
  await button(page, '2 not verified').click();
  await page.getByRole('checkbox', { name: 'Select all' }).click();
  await button(page, '2 not verified').click();

  await button(page, 'Options').click();
  await page.getByLabel('Executions in all').fill('1');
  await screenshots(page, 'artifacts-table');
  await expectAccessible(page);
  await page.keyboard.press('Escape');
  await button(page, 'Verify these').click();
  await expect(runState(page)).toHaveText('Incomplete');
  await expect(page.getByText('1 over the limit, 1 passed')).toBeVisible();

  expect((await app.cli('verify', '--all')).exitCode).toBe(0);
  await expect(row('checkout')).toContainText('Passed');
});

test('a log is live, stays small in the page at 100 MB, and can be searched; a Run can be cancelled', async ({
  launch,
}) => {
  const flood = `const filler = ('.'.repeat(99) + '\\n').repeat(10000);
    for (let n = 1; n <= 100; n++) process.stdout.write('part ' + n + '\\n' + filler);
    console.log('all written'); setInterval(() => {}, 1000)`;
  const files = {
    'big/index.artf': artf('big', {
      build: runtime(`console.log('starting'); ${untilGo(flood)}`, { timeout_ms: 120_000 }),
    }),
  };
  const app = await launch({ files, route });
  const { page } = app;
  await button(page, 'Verify all').click();
  await expect(log(page)).toHaveText('starting');
  await expect(node(page, 'big')).toContainText('Running');
  await screenshots(page, 'artifacts-running');

  app.write({ go: '' });
  await expect(log(page)).toContainText('all written');
  expect((await log(page).textContent()).length).toBeLessThan(200_000);
  const height = () => log(page).evaluate((element) => element.scrollHeight);
  const before = await height();
  await log(page).hover();
  await page.mouse.wheel(0, -300);
  await expect(button(page, 'Follow')).toBeVisible();
  await log(page).evaluate((element) => (element.scrollTop = 100));
  await expect.poll(height).toBeGreaterThan(before);
  await button(page, 'Start').click();
  await expect(log(page)).toContainText('starting');
  await button(page, 'Follow').click();
  await expect(log(page)).toContainText('all written');

  await page.getByRole('searchbox', { name: 'Find in the log' }).fill('PART 57');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('group', { name: 'Matching lines' })).toHaveText(
    /1 of 1,000,102 lines\s*560058\s*part 57/,
  );

  await button(page, 'Cancel').click();
  await expect(runState(page)).toHaveText('Cancelled');
  await expect(node(page, 'big')).not.toContainText('Running');
});

test('an Agent review shows its findings and conversation, takes a question, and says what reuse saved', async ({
  launch,
}) => {
  const findings = [
    { file: 'guide.md', line: 3, problem: 'It promises refunds for <b>90</b> days, but the policy says 30.' },
  ];
  await using model = await startMockModel([
    {
      text: 'I will read the guide first.',
      calls: [
        { name: 'read_guide', args: { path: 'guide.md' } },
        { name: 'read_guide', args: { path: 'faq.md' } },
      ],
    },
    {
      text: JSON.stringify({ verdict: 'RED', summary: 'The guide contradicts the **refund** policy.', findings }),
      usage: { inputTokens: 4200, outputTokens: 85 },
    },
    'Change line 3 to say 30 days.',
  ]);
  const fail_schema = { properties: { summary: { type: 'string' }, findings: { type: 'array' } } };
  const views = { agent_tools: { read: { builtin: 'read' } } };
  const files = {
    'docs/index.artf': artf(
      'guide',
      { review: agent({ fail_schema, title: 'The guide matches the policy' }) },
      { views },
    ),
    'docs/guide.md': '# Returns\n\nYou have 90 days.\n',
  };
  const env = { OPENAI_API_KEY: 'sk-test-0123456789abcdef', ARTIFACTIZE_OPENAI_BASE_URL: model.url };
  const { page } = await launch({ files, env, route });
  await button(page, 'Verify all').click();
  await expect(runState(page)).toHaveText('Failed');
  await button(page, 'Open this Run in full').click();
  await expect(page.getByRole('group', { name: 'Findings' })).toContainText('<b>90</b> days');
  await expect(page.getByText('by small (openai)')).toBeVisible();
  await screenshots(page, 'artifacts-findings');

  await page.getByRole('tab', { name: 'Conversation' }).click();
  await page.getByRole('button', { name: 'read_guide guide.md' }).click();
  await expect(page.getByRole('log')).toContainText('3  You have 90 days.');
  await page.getByRole('textbox', { name: 'Question for the reviewer' }).fill('What should I change?');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('log')).toContainText('Change line 3 to say 30 days.');
  await screenshots(page, 'artifacts-conversation');
  await expectAccessible(page);

  await button(page, 'Verify all').click();
  await expect(page.getByText(/Reused, which saved .* and 4.3K tokens/)).toBeVisible();
  expect(model.requests).toHaveLength(3);
});

const fail_schema = {
  required: ['reason'],
  properties: {
    reason: { type: 'string', title: 'What has to change?' },
    pages: { type: 'array', title: 'Pages', items: { type: 'string' } },
    form: { const: 2 },
  },
};
const payload = { instruction: 'Read {notes}, and approve them if a customer would understand **every** change.' };
const NOTES = {
  'notes/index.artf': artf(
    'notes',
    {
      spelling: runtime('', { title: 'The spelling is right' }),
      approve: human({ fail_schema, payload, title: 'The release notes are clear' }),
    },
    {
      views: {
        human_tools: {
          count: {
            description: 'Count the words',
            kind: 'output',
            command: NODE_COMMAND,
            args: ['-p', '"12 words"'],
          },
        },
      },
    },
  ),
  'notes/release.md': '# Version 2\n\n- Baskets are kept for a week.\n',
  'notes/upgrade.md': 'Nothing to do.\n',
};

test('a sign-off keeps its draft, runs tools, refuses an outdated answer, and shows what changed in the next round', async ({
  launch,
}) => {
  const app = await launch({ files: NOTES, env: { USER: 'editor' }, route });
  let { page } = app;
  const openSignOff = async () => {
    await app.goto('/artifacts?artifact=notes');
    await button(page, 'Review and sign off').click();
  };
  await button(page, 'Verify all').click();
  await expect(runState(page)).toHaveText('Awaiting sign-off');
  await openSignOff();
  await page.getByRole('button', { name: 'release.md' }).click();
  await expect(page.getByRole('heading', { name: 'Version 2' })).toBeVisible();
  await button(page, 'Run: Count the words').click();
  await expect(page.getByText('12 words')).toBeVisible();
  await screenshots(page, 'artifacts-sign-off');

  await page.getByRole('radio', { name: 'Reject' }).click();
  await button(page, 'Submit rejection').click();
  await expect(page.getByText('This is required.')).toBeVisible();
  await page.getByLabel('What has to change?').fill('Say which baskets.');
  await button(page, 'Add to Pages').click();
  await screenshots(page, 'artifacts-sign-off-form');
  await expectAccessible(page);
  await expect.poll(() => readdirSync(app.home)).toContain('sign-off-drafts');
  await app.goto('/artifacts');
  await expect(node(page, 'notes')).toContainText('Awaiting sign-off');

  page = await app.reopen(route);
  await openSignOff();
  await expect(page.getByLabel('What has to change?')).toHaveValue('Say which baskets.');
  await button(page, 'Submit rejection').click();
  await expect(page.getByText('Rejected by editor')).toBeVisible();
  await expect(page.getByText('What has to change?').first()).toBeVisible();
  const { evals } = JSON.parse((await app.cli('status', '--json')).stdout);
  const answered = JSON.parse((await app.cli('request', 'show', evals[0].last.requestId, '--json')).stdout);
  expect(answered.result).toEqual({ verdict: 'RED', reason: 'Say which baskets.', form: 2 });

  app.write({ 'notes/release.md': '# Version 2\n\n- Every basket is kept for a week.\n' });
  await button(page, 'Verify all').click();
  await expect(page.getByRole('group', { name: 'What you are signing off' })).toContainText(/release.md\s*changed/);
  await expect(page.getByText('editor rejected an earlier version')).toBeVisible();
  await page.getByRole('radio', { name: 'Approve' }).click();
  rmSync(join(app.root, 'notes/upgrade.md'));
  await expect(button(page, 'Submit approval')).toBeDisabled();
  await screenshots(page, 'artifacts-sign-off-outdated');
  await button(page, 'Verify notes again').click();
  await expect(page.getByRole('listbox', { name: 'Runs' }).getByRole('option')).toHaveCount(3);
  await expect(page.getByRole('group', { name: 'What you are signing off' })).toContainText(/upgrade.md\s*removed/);
  await button(page, 'Submit approval').click();
  await expect(runState(page)).toHaveText('Passed');
});

test('a first Artifact is declared from the empty view, then edited with diagnostics', async ({ launch }) => {
  const app = await launch({ files: { 'lib/check.js': '' }, route });
  const { page } = app;
  await expect(button(page, 'Declare the first Artifact')).toBeVisible();
  await screenshots(page, 'artifacts-empty');
  await button(page, 'Declare the first Artifact').click();
  await page.getByRole('combobox', { name: 'Folder' }).fill('lbi');
  await page.getByRole('textbox', { name: 'Command' }).fill(`"${NODE_COMMAND}" check.js`);
  await button(page, 'Create').click();
  await expect(page.getByRole('alert')).toContainText('There is no folder "lbi"');
  await page.getByRole('combobox', { name: 'Folder' }).fill('lib/');
  await screenshots(page, 'artifacts-new');
  await expectAccessible(page);
  await button(page, 'Create').click();
  await button(page, 'Verify').click();
  await expect(runState(page)).toHaveText('Passed');

  await button(page, 'Edit the declaration').click();
  await button(page, 'Add an eval').click();
  await page.getByRole('radio', { name: 'Sign-off' }).click();
  await page.getByLabel('What should the person check?').fill('Is {lbi} tidy?');
  await button(page, 'Add').click();
  await expect(page.getByRole('region', { name: 'Problems' })).toContainText(
    '{lbi} names no Artifact. Did you mean "lib"?',
  );
  await expect(page.locator('.squiggly-error').first()).toBeVisible();
  await screenshots(page, 'artifacts-editor');
  await button(page, 'Save').click();

  await page.getByRole('tab', { name: 'Graph' }).click();
  await expect(page.getByText('The declarations have problems.')).toBeVisible();
  await screenshots(page, 'artifacts-broken');
  await page.getByRole('button', { name: /names no Artifact/ }).click();
  await expect(page.getByRole('textbox', { name: 'lib/index.artf' })).toBeFocused();
  await page.keyboard.press('Home');
  await page.keyboard.press('Shift+End');
  await page.keyboard.insertText('payload.instruction = "Is it tidy?"');
  await expect(page.getByText('No problems')).toBeVisible();
  await page.keyboard.press('ControlOrMeta+s');
  await expect.poll(() => app.read('lib/index.artf')).toContain('"Is it tidy?"');
  await page.getByRole('tab', { name: 'Graph' }).click();
  await expect(node(page, 'lib')).toContainText('1/2');
});

test('an untrusted folder can be browsed, and runs nothing until it is trusted', async ({ launch }) => {
  const app = await launch({ route });
  const script = { command: NODE_COMMAND, args: ['-p', 'require("fs").writeFileSync("../ran", ""), "v1"'] };
  app.write({ '../other/lib/index.artf': artf('lib', { unit: runtime() }, { fingerprint: { script } }) });
  await app.openFolder(join(app.root, '../other'));
  const { page } = app;
  await button(page, 'Browse only').click();
  await app.goto('/artifacts?artifact=lib');
  await expect(page.getByRole('region', { name: 'About lib' })).toContainText('Trust the folder');
  await screenshots(page, 'artifacts-untrusted');
  await button(page, 'Verify all').click();
  await expect(button(page, 'Trust folder')).toBeVisible();
  expect(readdirSync(join(app.root, '../other'))).not.toContain('ran');
  await button(page, 'Trust folder').click();
  await expect(page.getByText('This folder is not trusted.')).toBeHidden();
  await button(page, 'Verify all').click();
  await expect(runState(page)).toHaveText('Passed');
});
