import { expect, test } from '../support/app.ts';
import { expectAccessible, screenshots } from '../support/looks.ts';
import { ask, expenses, history, partsOf } from './inbox.ts';

const transitions = [
  { to: 'paid', type: 'approve', description: 'Pay it' },
  { to: 'paid', type: 'reject', description: 'Refuse it' },
];

test('a late message holds the choices until it is read, and the record has the button that was pressed', async ({
  launch,
}) => {
  const app = await launch({ files: expenses({ 'bill.txt': '15' }, { transitions }), route: '/inbox' });
  const { page, button, rows } = partsOf(app.page);
  await ask(app, 'Taxi');
  await expect(button('Refuse it')).toBeEnabled();
  await app.cli('run', 'expenses', 'Cancel that, I was paid in cash.', '--session', 'Taxi');
  await expect(page.getByRole('group', { name: 'Answer' })).toContainText('Cancel that, I was paid in cash.');
  await expect(button('Pay it')).toBeDisabled();
  await page.reload();
  await expect(button('I have read it')).toBeVisible();
  await screenshots(page, 'inbox-late-message');
  await expectAccessible(page);
  await button('I have read it').click();
  await button('Refuse it').click();
  await expect(rows).toHaveCount(0);
  expect(await history(app)).toMatchObject([{ choice: transitions[1] }]);
});

test('a step that failed after approval is retried, and a later turn asks again', async ({ launch }) => {
  const script = `await tools.writeFile({ file_path: 'out/paid.txt', content: String(args.variables.sum) });
    await tools.readFile({ file_path: 'docs/open.txt' }).then((text) => JSON.parse(text));`;
  const files = expenses({ 'bill.txt': '15' }, { instructions: 'Refund ${{sum}}?' });
  const app = await launch({
    files: {
      ...files,
      'signalbox.toml':
        '[mounts.docs]\npath = "docs"\ngoverned = false\n[mounts.out]\npath = "out"\nwritable = true\ngoverned = false\n',
      'out/.keep': '',
      'workflows/expenses/scripts/end.js': script,
    },
    route: '/inbox',
  });
  const { page, button, request, rows } = partsOf(app.page);
  const run = (session, sum) =>
    app.cli('run', 'expenses', 'Pay.', '--session', session, '--variables', JSON.stringify({ sum }));
  for (const session of ['first', 'second']) {
    await run(session, 15);
    expect((await app.cli('decide', session, '--choice', 'approve')).stderr).toContain(`signalbox resume ${session}`);
  }
  expect((await run('second', 8000)).stderr).toMatch(/call: write_file .*8000/);
  await rows.filter({ hasText: 'Decide again' }).click();
  await expect(request).toContainText(/an earlier turn.*Refund 15\?.*Changed since.*8000/s);
  await screenshots(page, 'inbox-later-turn');
  await button('Do not make the call, and tell the agent.').click();

  await expect(page.getByText('You are all caught up')).toBeVisible();
  await page.evaluate(() => (location.hash = '#/sessions/first'));
  await expect(button('Retry the step')).toBeVisible();
  await screenshots(page, 'session-retry');
  app.write({ 'docs/open.txt': 'true' });
  await button('Retry the step').click();
  await expect
    .poll(async () => JSON.parse((await app.cli('sessions', 'first', '--json')).stdout).status)
    .toBe('completed');
  expect(app.read('out/paid.txt')).toBe('15');
});
