import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { countedCalls, countingServer } from '#core/adapters/tools/testing/counting.ts';
import { artf, human } from '#core/verify/testing/declare.ts';
import { expect } from '../support/app.ts';
import { calls, test } from '../support/debugging.ts';
import { expectAccessible, screenshots } from '../support/looks.ts';
import { ask, expenses, history, partsOf } from './inbox.ts';

const route = '/inbox';
const draftsOf = ({ home }) =>
  globSync('comments/*/*.txt', { cwd: home }).map((path) => readFileSync(join(home, path), 'utf8'));

test('a draft outlives a crash, sending back shows what changed, and the history keeps each round', async ({
  launch,
}) => {
  const app = await launch({ sample: true, route, env: { USER: 'controller' } });
  await expect(app.page.getByText('You are all caught up')).toBeVisible();
  await expectAccessible(app.page);
  await app.cli('run', 'approve-invoice', 'Please check INV-20417.', '--replay', 'demo');
  const before = partsOf(app.page);
  await expect(before.request).toContainText(/Check that the recommended amount.*I recommend paying €2,898.00/);
  await before.page.getByRole('button', { name: /earlier messages/ }).click();
  await expect(before.request).toContainText('Please check INV-20417.');
  await before.page.keyboard.press('c');
  await before.page.keyboard.type('=We never agreed to €8.20.');
  await expect.poll(() => draftsOf(app)).toEqual(['=We never agreed to €8.20.']);
  await app.kill();

  const { page, rows, request, comment, button, file } = partsOf(await app.reopen(route));
  await expect(comment).toHaveValue('=We never agreed to €8.20.');
  await button('Send back for changes').click();
  await expect(page.getByText('Round 2')).toBeVisible();
  await expect(comment).toHaveValue('');
  await expect(request.getByRole('group', { name: 'The last round' })).toContainText(/controller.*We never agreed/);
  const marked = (name) => page.evaluate((name) => [...(CSS.highlights.get(name) ?? [])].map(String), name);
  await expect.poll(() => marked('removed')).toContain('€2,898.00');
  expect(await marked('added')).toEqual(expect.arrayContaining(['€2,892.00', '€180.00']));
  expect((await marked('added')).join()).not.toContain('Pallet');
  await expect(file('lines.csv').getByRole('insertion')).toHaveText(['240.00', 'Paid at the order price']);
  await screenshots(page, 'inbox-second-round');
  await expectAccessible(page);
  await button('Go to lines.csv').click();
  await screenshots(page, 'inbox-second-round-table');
  await button('Approve the payment').click();

  await button('See what was decided').click();
  await expect(rows).toHaveText([/controller · Approve the payment/, /controller · Send back for changes/]);
  await page.keyboard.press('j');
  await expect(file('review.md')).toContainText('Pay €2,898.00');
  await screenshots(page, 'inbox-history');
  await expectAccessible(page);

  const exported = async (format) => {
    await button('Export').click();
    const [saved] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('menuitem', { name: format }).click(),
    ]);
    return readFileSync(await saved.path(), 'utf8');
  };
  expect(await exported('CSV')).toContain(`"'=We never agreed to €8.20."`);
  await page.getByRole('searchbox').fill('never agreed changes');
  await expect(rows).toHaveCount(1);
  expect(JSON.parse(await exported('JSON'))).toMatchObject([{ by: 'controller', choice: { to: 'write-review' } }]);
});

test('a double click decides one item once, and whoever comes second sees who won', async ({ launch }) => {
  const app = await launch({ files: expenses({}, { approvers: ['Finance lead'] }), route, env: { USER: 'clerk' } });
  const { page, rows, request, comment, button, selected } = partsOf(app.page);
  for (const title of ['Taxi', 'Hotel']) await ask(app, title);
  await expect(rows).toHaveText([/Taxi/, /Hotel/]);

  await expect(page.getByRole('group', { name: 'Answer' })).toContainText('Owner’s override');
  await button('Pay it').hover();
  await page.mouse.down();
  await page.mouse.up();
  await expect(selected).toContainText('Hotel');
  await expect(button('Pay it')).toBeEnabled();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });

  await button('Deciding as clerk').click();
  await page.getByLabel('Your name').fill('finance lead');
  await screenshots(page, 'inbox-decider');
  await page.keyboard.press('Enter');
  await expect(button('Deciding as finance lead')).toBeVisible();
  await comment.fill('Too dear.');
  await app.cli('decide', 'Hotel', '--to', 'review', '--by', 'Auditor');
  await expect(request.getByRole('status', { name: 'The decision' })).toContainText(/Auditor.*Ask me again.*override/);
  await expect(request).toContainText('What you wrote was not sent: Too dear.');
  await expect(button('Pay it')).toBeHidden();
  await screenshots(page, 'inbox-lost');

  await button('Open it').click();
  await button('Refuse it').click();
  await expect(rows).toHaveCount(0);
  expect((await history(app)).map(({ subject, by, choice, unlisted }) => [subject, by, choice.to, unlisted])).toEqual([
    ['Hotel', 'finance lead', 'refused', false],
    ['Hotel', 'Auditor', 'review', true],
    ['Taxi', 'clerk', 'paid', true],
  ]);
});

test('a second window that has heard nothing cannot decide the next request of the session', async ({
  launch,
  context,
}) => {
  const app = await launch({ files: expenses(), route, env: { USER: 'clerk' } });
  test.skip(!app.url, 'The desktop app has one window.');
  await ask(app, 'Taxi');
  const stale = partsOf(await context.newPage());
  await stale.page.routeWebSocket(/./, (socket) => {
    socket.connectToServer().onMessage((message) => 'event' in JSON.parse(String(message)) || socket.send(message));
  });
  await stale.page.goto(`${app.url}#${route}`);
  await expect(stale.button('Pay it')).toBeEnabled();

  await partsOf(app.page).button('Ask me again').click();
  await expect(app.page.getByText('Round 2')).toBeVisible();
  await stale.button('Pay it').click();
  await expect(stale.page.getByRole('status', { name: 'The decision' })).toContainText(/clerk.*Ask me again/);
  expect(await history(app)).toHaveLength(1);
});

test('a question decides nothing, and a session that waits or cannot tell what happened is answered', async ({
  debug,
}) => {
  const yaml = `tools: { allow_always: [mail__crash] }\nstates:\n  work: { title: Book the room, triggers: { manual: null } }\n`;
  const replies = [
    calls('archmax_wait', { reason: 'I need the number of guests.' }, { text: 'How many guests are coming?' }),
    calls('mail__crash', { id: 'Room for 12' }),
    'It was for **twelve** guests.',
    'Booked.',
  ];
  const files = { '.mcp.json': JSON.stringify({ mcpServers: { mail: countingServer() } }) };
  const { app, model } = await debug(yaml, replies, { files });
  const { page, request, comment, button, count } = partsOf(app.page);
  await app.goto('/settings');
  await ask(app, 'Offsite', { workflow: 'main' });

  await expect(count).toHaveText('Inbox1');
  await button('Open', page.getByRole('region', { name: 'Notifications' })).click();
  await expect(request).toContainText(/I need the number of guests.*How many guests/);
  await page.getByLabel('Your answer').fill('Twelve.');
  await screenshots(page, 'inbox-input');
  await page.keyboard.press('ControlOrMeta+Enter');

  await expect(request).toContainText(/Did “crash” in mail happen\?.*Room for 12/);
  expect(JSON.stringify(model.requests[1].messages.slice(-3))).toContain('Twelve.');
  await comment.fill('How many was it for?');
  await button('Ask the agent').click();
  await expect(page.getByRole('log')).toContainText(/How many was it for\?.*It was for twelve guests/);
  await expect(comment).toHaveValue('');
  expect(await history(app)).toEqual([]);
  await screenshots(page, 'inbox-unknown-outcome');
  await expectAccessible(page);

  await page.getByRole('button', { name: /^It happened/ }).click();
  await expect.poll(async () => (await app.cli('sessions')).stdout).toContain('completed');
  expect(countedCalls(join(app.root, 'count.log'))).toEqual(['crash Room for 12']);
});

test('a sign-off that another process asks for joins the queue, and then the history', async ({ launch }) => {
  const files = {
    'terms/index.artf': artf('terms', { legal: human({ title: 'Legal agrees' }) }),
    'terms/terms.md': '# Terms',
  };
  const app = await launch({ files, route, env: { USER: 'counsel' } });
  const { page, rows, request, button, count } = partsOf(app.page);
  await expect(page.getByText('You are all caught up')).toBeVisible();
  await app.cli('verify', '--all', '--detach');
  await expect(rows).toHaveText([/terms.*Legal agrees/]);
  await expect(count).toHaveText('Inbox1');
  await page.getByRole('radio', { name: 'Approve' }).click();
  await screenshots(page, 'inbox-sign-off');
  await button('Submit approval').click();
  await button('See what was decided').click();
  await expect(rows).toHaveText([/counsel · Approve/]);
  await expect(request).toContainText('Approved by counsel');
});
