import { readFileSync, truncateSync } from 'node:fs';
import { utils, write } from '@e965/xlsx';
import { paragraph, wordOf } from '#core/adapters/documents/testing/samples.ts';
import { MAX_FILE_BYTES } from '#core/domain/session/limits.ts';
import { expect, test } from '../support/app.ts';
import { REPOSITORY } from '../support/hosts.ts';
import { expectAccessible, screenshots } from '../support/looks.ts';
import { ask, expenses, history, partsOf, pdfOf } from './inbox.ts';

const route = '/inbox';

test('evidence shows in place by its kind, nothing in it runs, and what is missing is said to be', async ({
  launch,
}) => {
  const files = expenses({
    'note.md': '# Taxi\n\n<b onclick="x()">bold</b> ![logo](/logo.png) [go](javascript:alert(1))',
    'lines.csv':
      '\uFEFFTravel, March;;\r\n\r\nItem;Amount;Note\r\n"Taxi; airport";48,50;=1+1\r\nCafé;4,20;<i>two</i>\r\n',
    'receipt.pdf': pdfOf(['Receipt 1', 'Receipt 2', 'Receipt 3', 'Total 52.70']),
    'card.json': '{"account":12345678901234567890,"total":52.70}',
    'photo.png': readFileSync(`${REPOSITORY}renderer/public/icon.png`),
    'gone.txt': null,
    'stamp.svg': '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"><script>alert(1)</script></svg>',
    'rule.py': 'if total > 50:\n    ask()\n',
    'broken.pdf': 'Not a PDF',
    'sheet.xlsx': Buffer.from('PK\u0003\u0004\0\0'),
  });
  const app = await launch({ files, route });
  const { page, file, button } = partsOf(app.page);
  page.on('dialog', (dialog) => app.faults.push(`A script ran: ${dialog.message()}`));
  await ask(app, 'Taxi');

  await expect(file('note.md').getByRole('heading', { name: 'Taxi' })).toBeVisible();
  await expect(file('note.md')).toContainText('<b onclick="x()">bold</b>');
  await expect(file('note.md').locator('img, a')).toHaveCount(0);
  await expect(file('lines.csv').getByRole('columnheader')).toHaveText(['Item', 'Amount', 'Note']);
  await expect(file('lines.csv').getByRole('cell')).toHaveText([
    'Taxi; airport',
    '48,50',
    '=1+1',
    'Café',
    '4,20',
    '<i>two</i>',
  ]);
  await expect(file('card.json')).toContainText(/"account": 12345678901234567890,\s+"total": 52.70/);
  await expect(file('photo.png').getByRole('img', { name: 'photo.png' })).toHaveJSProperty('complete', true);
  await expect(file('gone.txt')).toContainText('There is no file at docs/gone.txt.Missing');

  await expect(file('receipt.pdf')).toContainText(/Receipt 1.*Receipt 3.*The first 3 of 4 pages/);
  const scanned = (canvas) =>
    canvas
      .getContext('2d')
      .getImageData(canvas.width * 0.875, canvas.height / 2, 1, 1)
      .data.join();
  await expect.poll(() => file('receipt.pdf').locator('canvas').first().evaluate(scanned)).toBe('0,0,0,255');
  await screenshots(page, 'inbox-evidence');
  await button('Show more pages').click();
  await expect(file('receipt.pdf')).toContainText('Total 52.70');

  for (const name of ['stamp.svg', 'rule.py', 'broken.pdf', 'sheet.xlsx'])
    await file(name).getByRole('button', { name }).click();
  await expect(file('stamp.svg').getByRole('img', { name: 'stamp.svg' })).toHaveJSProperty('naturalWidth', 40);
  await expect(file('rule.py')).toContainText('if total > 50:');
  await expect(file('broken.pdf')).toContainText('This PDF cannot be shown.');
  await expect(file('sheet.xlsx')).toContainText('This file is damaged');
  await screenshots(page, 'inbox-evidence-more');
  await expectAccessible(page);
  await button('Show the source', file('lines.csv')).click();
  await expect(file('lines.csv')).toContainText('"Taxi; airport";48,50');
});

test('Word, Excel and email show as the text that the agent reads', async ({ launch }) => {
  const row = (...cells) => `<w:tr>${cells.map((text) => `<w:tc>${paragraph(text)}</w:tc>`).join('')}</w:tr>`;
  const book = utils.book_new(
    utils.aoa_to_sheet([
      ['Item', 'Amount'],
      ['Taxi; airport', { t: 'n', v: 1048.5, z: '#,##0.00' }],
    ]),
    'March',
  );
  const files = expenses({
    'terms.docx': wordOf(
      `${paragraph('7. Pay 2 * 3 * 4 &lt;b&gt;')}<w:tbl>${row('Fee', 'Due')}${row('a|b', 'May')}</w:tbl>`,
      { footer: paragraph('IBAN DE02') },
    ),
    'claims.xlsx': write(book, { type: 'buffer' }),
    'request.eml': 'From: claims@example.com\nSubject: March\n\nPlease pay.',
    'notes.txt': Buffer.from('\uFEFFMüller', 'utf16le'),
  });
  const app = await launch({ files, route });
  const { page, file } = partsOf(app.page);
  await ask(app, 'March');
  await expect(file('terms.docx')).toContainText(/7\. Pay 2 \* 3 \* 4 <b>.*Footer.*IBAN DE02/);
  await expect(file('terms.docx').getByRole('cell')).toHaveText(['a|b', 'May']);
  await expect(file('claims.xlsx').getByRole('cell')).toHaveText(['Taxi; airport', '1,048.50']);
  await expect(file('request.eml')).toContainText('Subject: March');
  await expect(file('notes.txt')).toContainText('Müller');
  await screenshots(page, 'inbox-documents');
  await expectAccessible(page);
});

test('only the start of a 50 MB file is fetched, until more is asked for', async ({ launch }) => {
  const app = await launch({ files: expenses({ 'ledger.csv': `day,amount\n${'monday,10\n'.repeat(5_000_000)}` }) });
  const { page, file, button } = partsOf(app.page);
  await ask(app, 'Ledger');
  let received = 0;
  page.on('websocket', (socket) => socket.on('framereceived', ({ payload }) => (received += payload.length)));
  await page.reload();
  await app.goto(route);

  await expect(file('ledger.csv')).toContainText('Only the first 250 kB of 50 MB');
  await expect(file('ledger.csv').getByRole('row')).toHaveCount(101);
  expect(received).toBeLessThan(1_000_000);
  await button('Load more').click();
  await expect(file('ledger.csv')).toContainText('Only the first 1 MB of 50 MB');
  await button('Pay it').click();
  await expect(page.getByText('You are all caught up')).toBeVisible();
});

test('evidence that changes while it is shown stops the decision until it has been looked at', async ({ launch }) => {
  const app = await launch({ files: expenses({ 'claim.txt': 'Taxi\nTotal: 48\n' }), route });
  const { page, file, button } = partsOf(app.page);
  await ask(app, 'Taxi');
  await expect(file('claim.txt')).toContainText('Total: 48');

  app.write({ 'docs/claim.txt': 'Taxi\nTotal: 4800\n' });
  await expect(page.getByText('The evidence has changed.')).toBeVisible();
  await expect(button('Pay it')).toBeDisabled();
  await expect(file('claim.txt')).not.toContainText('4800');
  await screenshots(page, 'inbox-outdated');
  await button('Show the new version').click();
  await expect(file('claim.txt')).toContainText('Changed since it was asked');
  await expect(file('claim.txt').locator('[data-change=added]')).toContainText('Total: 4800');

  // Too late for the view to notice: the core refuses.
  await page.evaluate(() => Object.defineProperty(document, 'hidden', { value: true }));
  app.write({ 'docs/claim.txt': 'Taxi\nTotal: 9900\n' });
  await button('Pay it').click();
  await button('Show the new version').click();
  expect(await history(app)).toEqual([]);
  await button('Pay it').click();
  await expect(page.getByText('You are all caught up')).toBeVisible();

  app.write({ 'docs/claim.txt': 'Taxi\nTotal: 1\n' });
  await button('See what was decided').click();
  await file('claim.txt').getByRole('radio', { name: 'Whole file' }).click();
  await expect(file('claim.txt')).toContainText('Total: 9900');
  const [copy] = await Promise.all([page.waitForEvent('download'), button('Save a copy').click()]);
  expect(readFileSync(await copy.path(), 'utf8')).toBe('Taxi\nTotal: 9900\n');
});

test('evidence that is too large to keep is said to be, and can still be decided on', async ({ launch }) => {
  const app = await launch({ files: expenses({ 'film.bin': '' }), route });
  const { page, file } = partsOf(app.page);
  truncateSync(`${app.root}/docs/film.bin`, MAX_FILE_BYTES + 1);
  await ask(app, 'Film');
  await expect(file('film.bin')).toContainText('can be neither shown nor kept with the decision.Too large');
  await screenshots(page, 'inbox-too-large');
  await page.getByRole('button', { name: /Pay it/ }).click();
  await expect.poll(() => history(app)).toHaveLength(1);
});
