import { startProvider } from '../cli/serve/testing/provider.ts';
import { ask, expenses, history, partsOf } from './inbox/inbox.ts';
import { expect, test } from './support/app.ts';
import { desktopUnderTest } from './support/hosts.ts';
import { expectAccessible, screenshots } from './support/looks.ts';

test.skip(!!desktopUnderTest(), 'These need `serve --listen`.');

const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };
const DOCS = { 'note.md': '# Taxi\n\nFrom the airport, at night.', 'lines.csv': 'Item,Amount\nTaxi,48.50\n' };

/** Another person's browser, with all that the core has refused it. */
async function visitor(browser, options) {
  const page = await (await browser.newContext(options)).newPage();
  const refusals = [];
  page.on('pageerror', (error) => refusals.push(error.message));
  page.on('websocket', (socket) =>
    socket.on('framereceived', ({ payload }) => payload.includes('"code":"forbidden"') && refusals.push(payload)),
  );
  return { ...partsOf(page), refusals };
}

const invitationOf = async (app, name, ...more) => (await app.cli('people', 'add', name, more)).stdout;

test('an approver goes from an invitation to a passkey, and from a link to a decision, on a phone', async ({
  launch,
  browser,
}) => {
  const app = await launch({
    files: expenses(DOCS, { approvers: ['finance'] }),
    route: '/settings/people',
    team: true,
  });
  const owner = partsOf(app.page);
  await owner.button('Add a person').click();
  await app.page.getByLabel('Name').fill('Ada Müller');
  await app.page.getByLabel('Email address').fill('ada@example.com');
  await app.page.getByLabel('Groups').fill('finance, ');
  await screenshots(app.page, 'team-add');
  await owner.button('Add').click();
  const invitation = await app.page.getByLabel('Invitation').inputValue();
  await owner.button('Done').click();
  await app.cli('tokens', 'add', 'ci', '--role', 'operator');
  await expect(owner.button('Revoke ci')).toBeVisible();
  await screenshots(app.page, 'team-settings');
  await expectAccessible(app.page);

  const { page, button, rows, file, refusals } = await visitor(browser, PHONE);
  const devTools = await page.context().newCDPSession(page);
  await devTools.send('WebAuthn.enable');
  await devTools.send('WebAuthn.addVirtualAuthenticator', {
    options: {
      protocol: 'ctap2',
      transport: 'internal',
      hasResidentKey: true,
      hasUserVerification: true,
      isUserVerified: true,
    },
  });
  await page.goto(invitation);
  await button('Sign in as Ada Müller').waitFor();
  await screenshots(page, 'team-invitation');
  await button('Sign in as Ada Müller').tap();
  await button('Add a passkey').tap();
  await expect(page.getByText('Nothing is waiting.')).toBeVisible();
  await button('Signed in as Ada Müller').tap();
  await screenshots(page, 'team-account');
  await page.getByRole('menuitem', { name: 'Sign out' }).tap();
  await button('Sign in with a passkey').waitFor();

  const { origin } = new URL(invitation);
  const provider = await startProvider(origin);
  await app.cli('people', 'oidc', provider.issuer, '--client-id', provider.clientId, '--secret-stdin', {
    input: provider.secret,
  });
  for (const title of ['Taxi from the airport', 'Hotel']) await ask(app, title);
  const [taxi] = JSON.parse((await app.cli('inbox', '--json')).stdout);
  const link = `${origin}/#/inbox/${taxi.id}?workspace=${taxi.workspace}`;
  await page.goto('about:blank');
  await page.goto(link);
  await button('Sign in with your company account').waitFor();
  await screenshots(page, 'team-sign-in');
  await expectAccessible(page);
  await button('Sign in with a passkey').tap();
  await expect(file('lines.csv')).toContainText('48.50');
  await screenshots(page, 'team-item');
  await button('Pay it').tap();
  await expect.poll(() => history(app)).toMatchObject([{ by: 'Ada Müller' }]);
  await expect(rows).toHaveCount(1);
  await screenshots(page, 'team-list');
  await page.getByRole('radio', { name: 'History' }).tap();
  await rows.first().tap();
  await expect(file('lines.csv')).toContainText('48.50');
  await screenshots(page, 'team-record');

  // A browser with nothing in its cache, by the company's sign-in.
  const fresh = await visitor(browser, PHONE);
  await fresh.page.goto(`${origin}/#/inbox`);
  await fresh.button('Sign in with your company account').tap();
  await expect(fresh.rows).toHaveCount(1);
  provider.close();
  const cold = await visitor(browser, { ...PHONE, storageState: await fresh.page.context().storageState() });
  await ask(app, 'Train');
  const [hotel] = JSON.parse((await app.cli('inbox', '--json')).stdout);
  await cold.page.goto(`${origin}/#/inbox/${hotel.id}?workspace=${hotel.workspace}`);
  await expect(cold.file('lines.csv')).toContainText('48.50');
  await cold.page.waitForLoadState('networkidle');
  const loaded = await cold.page.evaluate(() =>
    performance.getEntriesByType('resource').map(({ name, encodedBodySize }) => [name, encodedBodySize]),
  );
  expect(loaded.join()).not.toMatch(/monaco|graph/);
  expect(loaded.reduce((sum, [, bytes]) => sum + bytes, 0)).toBeLessThan(300_000);

  await app.cli('people', 'remove', 'Ada Müller');
  await button('Sign in with a passkey').tap();
  await expect(page.getByRole('alert')).toContainText('not known here');
  expect([...refusals, ...cold.refusals]).toEqual([]);
});

test('each role gets a window that asks for nothing that it may not have', async ({ launch, browser }) => {
  const app = await launch({ sample: true, files: expenses(DOCS), team: true });
  for (const [role, views] of Object.entries({ operator: ['General'], author: ['General', 'Tools', 'Automation'] })) {
    const { page, button, refusals } = await visitor(browser, { viewport: { width: 1280, height: 800 } });
    await page.goto(await invitationOf(app, role, '--role', role));
    await button(`Sign in as ${role}`).click();
    await button('Not now').click();
    const go = async (name, within = 'Main') => {
      await page.getByRole('navigation', { name: within }).getByRole('link', { name }).click();
      await expect(page.getByText('Loading…')).toHaveCount(0);
    };
    await go('Workflows');
    await screenshots(page, `team-${role}`);
    if (role === 'operator') {
      await button('Run expenses').click();
      await button('Start').click();
      await button('Pay it').waitFor();
      await expect(button('Add to the dataset')).toHaveCount(0);
      await page.getByRole('listbox', { name: 'Timeline' }).getByRole('option').last().click();
      await expect(page.getByText('When', { exact: true })).toBeVisible();
      await expect(button('Fork…')).toHaveCount(0);
      await screenshots(page, 'team-operator-session');
    }
    for (const view of ['Inbox', 'Artifacts', 'Settings']) await go(view);
    await expect(page.getByRole('navigation', { name: 'Settings' }).getByRole('link')).toContainText(views);
    for (const section of views) await go(section, 'Settings');
    expect(refusals).toEqual([]);
  }
});
