import { readFileSync } from 'node:fs';
import { mailServer } from '#core/adapters/notify/testing/mail-server.ts';
import { expect, test } from '../support/app.ts';
import { desktopUnderTest } from '../support/hosts.ts';
import { expectAccessible, screenshots } from '../support/looks.ts';
import { expenses, history, partsOf, pdfOf } from './inbox.ts';

const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };
const DOCS = {
  'lines.csv':
    'Item,Supplier,Cost centre,Booked on,Amount\nTaxi,Lyon Airport Cabs,Trade fairs and events,2026-03-14,7200\n',
  'receipt.pdf': pdfOf(['Receipt 7000']),
  'order.json': JSON.stringify({ supplier: 'Lyon Airport Cabs', reference: 'x'.repeat(90) }),
  'scan.png': readFileSync(new URL('../../docs/images/builder.png', import.meta.url)),
};
const REPLY = 'scratchpad/attachments/reply.md';

test('two people correct and approve on their phones, from a link in their mail', async ({ launch, browser }) => {
  test.skip(!!desktopUnderTest(), 'This needs `serve --listen`.');
  test.slow();
  await using mail = await mailServer();
  const files = expenses(DOCS, { approvers: ['finance'], instructions: 'Pay **${{amount}}** to the supplier?' });
  files['reply.md'] = 'Dear supplier,\r\n\r\nWe will pay **7200** on Friday.\r\n';
  files['signalbox.toml'] += `[notify.mail]\nsmtp = "${mail.url}"\nfrom = "box@example.com"
[decisions."expenses.review"]\napprovals = 2\neditable = ["amount", "${REPLY}"]\nexpire = { after = "7d", to = "refused" }\n`;
  const app = await launch({ files, team: true });
  async function phoneOf(name) {
    const { stdout } = await app.cli(
      'people',
      'add',
      name,
      '--role',
      'approver',
      '--group',
      'finance',
      '--email',
      `${name}@example.com`,
    );
    const phone = partsOf(await (await browser.newContext(PHONE)).newPage());
    phone.page.on('pageerror', (error) => app.faults.push(error.message));
    await phone.page.goto(stdout);
    await phone.button(`Sign in as ${name}`).tap();
    await phone.button('Add a passkey').waitFor();
    return phone;
  }
  const [ana, ben] = await Promise.all(['Ana', 'Ben'].map(phoneOf));
  await app.cli(
    'run',
    'expenses',
    'Look.',
    '--variables',
    '{"title":"Taxi in Lyon","amount":7200}',
    '--file',
    'reply=reply.md',
  );
  await expect.poll(() => mail.mails).toHaveLength(2);
  const [link] = /http\S+/.exec(mail.mails[0].text);
  for (const { page } of [ana, ben]) await page.goto('about:blank').then(() => page.goto(link));

  await expect(ana.request).toContainText('0 of 2 approvals');
  await expect(ana.file('lines.csv')).toContainText('7200');
  await screenshots(ana.page, 'rules-item');
  await ana.file('lines.csv').evaluate((element) => element.scrollIntoView());
  await screenshots(ana.page, 'rules-evidence');
  expect(await ana.request.evaluate(({ scrollWidth }) => scrollWidth)).toBe(390);
  await ana.button('Pay it').tap();
  await expect(ana.page.getByText('You have approved this')).toBeVisible();

  await ben.page.getByLabel('amount', { exact: true }).fill('7,000');
  await ben.button('Pay it').tap();
  await expect(ben.page.getByText('"amount" must be a number')).toBeVisible();
  await ben.page.getByLabel('amount', { exact: true }).fill('7000');
  await ben.button('Edit reply.md').tap();
  await ben.page.getByRole('textbox', { name: 'reply.md' }).fill('Dear supplier,\n\nWe will pay **7000** on Friday.\n');
  await ben.page.reload();
  await ben.page.getByRole('textbox', { name: 'reply.md' }).scrollIntoViewIfNeeded();
  await screenshots(ben.page, 'rules-editing');
  await expectAccessible(ben.page);
  await ben.button('Pay it').tap();
  await expect(ben.page.getByText('You have approved this')).toBeVisible();
  await ben.button('Hand over').tap();
  await ben.page.getByRole('menuitem', { name: 'Ana' }).tap();
  await ben.button('All that waits').tap();
  await expect(ben.rows).toContainText('You approved · With Ana');

  await expect(ana.page.getByText('Ben has just corrected this.')).toBeVisible();
  await expect(ana.button('Pay it')).toBeDisabled();
  await ana.request.evaluate((element) => element.scrollTo(0, 0));
  await screenshots(ana.page, 'rules-corrected');
  await ana.button('I have seen it').tap();
  await ana.button('Pay it').tap();
  await expect(ana.page.getByText('Nothing is waiting.')).toBeVisible();
  const [{ session, ...record }] = await history(app);
  expect(record).toMatchObject({ by: 'Ana', corrections: [{ before: 7200, after: 7000 }, { file: REPLY }] });
  expect(app.read(`sessions/${session}/${REPLY}`)).toBe(files['reply.md'].replace('7200', '7000'));

  await ana.page.getByRole('radio', { name: 'History' }).tap();
  await expect(ana.rows).toContainText('Ben, Ana');
  await ana.rows.tap();
  await expect(ana.request).toContainText('amount: 7200 → 7000');
  await screenshots(ana.page, 'rules-record');
});

test('a state’s rules are edited in its inspector, and follow its new id', async ({ launch }) => {
  const app = await launch({ files: expenses(), route: '/workflows/expenses' });
  const { page, button } = partsOf(app.page);
  const enter = (label, text) =>
    page
      .getByLabel(label, { exact: true })
      .fill(text)
      .then(() => page.keyboard.press('Enter'));
  await page.locator('.react-flow__node[data-id="review"]').click();
  await button('Decision rules').click();
  await enter('People who must approve', '2');
  await enter('Remind them every', 'soon');
  await expect(page.getByText('Not saved. Give a length of time')).toBeVisible();
  await enter('Escalate to', 'leads, Ada Müller');
  await page.getByLabel('With no decision').selectOption('refused');
  await page.getByLabel('Expire after').scrollIntoViewIfNeeded();
  await screenshots(page, 'rules-inspector');
  await page.getByRole('button', { name: /^Id and caption/ }).click();
  await enter('Id', 'check');
  await page.locator('.react-flow__node[data-id="check"]').waitFor();
  await page.keyboard.press('ControlOrMeta+s');
  await expect
    .poll(() => app.read('signalbox.toml'))
    .toContain(
      '[decisions."expenses.check"]\napprovals = 2\nescalate = { after = "3d", to = ["leads", "Ada Müller"] }\nexpire = { after = "7d", to = "refused" }\n',
    );
});
