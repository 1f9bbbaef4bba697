import { randomBytes } from 'node:crypto';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { deflateSync } from 'node:zlib';
import { utils, write } from '@e965/xlsx';
import { createCanvas, loadImage } from '@napi-rs/canvas';
import { describe, expect, it, onTestFinished } from 'vitest';
import { WorkerPool } from '#core/platform/worker-pool.ts';
import { tempWorkspace, writeFiles } from '#core/testing/folders.ts';
import { readWith } from '../../documents/documents.ts';
import { imageOf, officeOf, paragraph, pdfOf, SCAN, textAt, wordOf } from '../../documents/testing/samples.ts';
import { fileTools } from './testing/file-tools.ts';

function setUp(files) {
  const { root, workspace, core } = tempWorkspace();
  writeFiles(join(root, 'data'), files);
  const { plan, call } = fileTools(workspace, { data: 'data' });
  const read = (name, args = {}) => plan('read_file', { file_path: `data/${name}`, ...args });
  const text = (name) => call('read_file', { file_path: `data/${name}` }, { forScript: true });
  return { root, core, plan, call, read, text };
}

async function lookAt({ bytes }) {
  const image = await loadImage(bytes);
  const context = createCanvas(1, 1).getContext('2d');
  context.drawImage(image, -image.width / 2, -image.height / 2);
  const [red, green] = context.getImageData(0, 0, 1, 1).data;
  return [image.width, image.height, red > 200 && green < 50 ? 'red' : 'other'];
}

function workbookOf(bookType) {
  const book = utils.book_new();
  const cells = [
    ['Due', 'Net', 'Rate', 'Account', 'Note'],
    [
      { t: 'n', v: 46112, z: 'm/d/yy' },
      { t: 'n', v: 1234.5, z: '#,##0.00' },
      { t: 'n', v: 0.19, z: '0%' },
      123456789012345,
      'Müller',
    ],
    [{ t: 'n', v: 46112, z: 'd mmm yyyy' }, 0.1 + 0.2, null, { t: 'n', v: 42, z: '00000' }],
  ];
  utils.book_append_sheet(book, utils.aoa_to_sheet(cells), 'Open');
  utils.book_append_sheet(book, utils.aoa_to_sheet([['old']]), 'Paid');
  utils.book_set_sheet_visibility(book, 1, 1);
  return write(book, { type: 'buffer', bookType });
}

describe('a PDF', () => {
  it('is read by page, with the rows of a table together in whatever order it was drawn', async () => {
    const column = (x, ...cells) => cells.map((cell, row) => textAt(x, 700 - 14 * row, cell)).join('');
    const table =
      column(300, 'Total', '12.00', '7.50') + column(200, 'Qty', '', '3') + column(50, 'Item', 'Tape', 'M\xFCsli');
    const stamp = 'BT /F 30 Tf 0.7 0.7 -0.7 0.7 100 690 Tm (COPY) Tj ET';
    const field = '/Annots[<</Subtype/Widget/FT/Tx/T(iban)/V(DE02)/Rect[100 597 200 610]>>]';
    const { text, call, root } = setUp({
      'a.PDF': pdfOf([table + stamp, textAt(50, 700, 'Due in May')]),
      'form.pdf': pdfOf([textAt(50, 600, 'IBAN')], { page: field }),
    });
    expect(await text('a.PDF')).toMatch(
      /^\[Page 1 of 2\]\nItem +Qty +Total\nTape {40,}12\.00\nMüsli +3 +7\.50\n\nCOPY\n\[Page 2 of 2\]\nDue in May\n$/,
    );
    expect(await text('form.pdf')).toMatch(/IBAN +DE02/);
    expect(await call('grep', { pattern: 'May' })).toBe('/data/a.PDF:\n  8: Due in May');
    expect(await call('read_file', { file_path: 'data/a.PDF', offset: 7 })).toMatch(/^ +8\tDue in May\n/);
    writeFiles(root, { 'data/a.PDF': pdfOf([textAt(50, 700, 'Due in June')]) });
    expect(await text('a.PDF')).toContain('June');
  });

  it('gives what can be read of a damaged page, and says so', async () => {
    const { text } = setUp({ 'a.pdf': pdfOf([textAt(50, 700, 'Sound'), `${textAt(50, 700, 'Sum')}/Lost Do`]) });
    expect(await text('a.pdf')).toBe('[Page 1 of 2]\nSound\n[Page 2 of 2, damaged, so text may be missing]\nSum\n');
  });

  it('says that its text may be wrong when a checksum fails, though all of it parses', async () => {
    const sound = deflateSync(textAt(50, 700, 'Sum 15'), { level: 0 });
    const altered = Buffer.from(sound.toString('latin1').replace('Sum 15', 'Sum 95'), 'latin1');
    const { text } = setUp({
      'a.pdf': pdfOf([sound]),
      'b.pdf': pdfOf([altered]),
      'c.pdf': pdfOf([sound.subarray(0, -4)]),
    });
    expect(await text('b.pdf')).toBe('[Page 1 of 1, in a damaged file, so text may be wrong]\nSum 95\n');
    for (const name of ['a.pdf', 'c.pdf']) expect(await text(name)).toBe('[Page 1 of 1]\nSum 15\n');
  });

  it('gives its scanned pages as images, four at a time, and grep says that it cannot search them', async () => {
    const { read, call } = setUp({ 'a.pdf': pdfOf([textAt(50, 700, 'Cover'), ...Array(5).fill(SCAN)]) });
    const first = await read('a.pdf');
    expect(first.text).toMatch(
      /\[Page 2 of 6: a scan or picture\][^]*from offset 6\.\]\n\n\[The images are these pages: 2, 3, 4, 5\.\]$/,
    );
    expect(await lookAt(first.pictures[0])).toEqual([1413, 2000, 'red']);
    expect((await read('a.pdf', { offset: 6 })).pictures).toHaveLength(1);
    expect(await call('grep', { pattern: 'x' })).toContain("'/data/a.pdf' has scanned pages");
  });
});

it('reads Word, PowerPoint, Excel and email as people see them', async () => {
  const item = (text, depth) => paragraph(text, `<w:numPr><w:ilvl w:val="${depth}"/><w:numId w:val="1"/></w:numPr>`);
  const level = (format, label) => `<w:lvl><w:numFmt w:val="${format}"/><w:lvlText w:val="${label}"/></w:lvl>`;
  const cell = (text) => `<w:tc>${paragraph(text)}</w:tc>`;
  const changed =
    '<w:p><w:del><w:r><w:delText>90</w:delText></w:r></w:del><w:ins><w:r><w:t>30</w:t><w:tab/><w:t>days &amp; more</w:t></w:r></w:ins></w:p>';
  const word = wordOf(
    `${paragraph('Terms', '<w:pStyle w:val="Titel1"/>')}${item('Pay', 0)}${item('soon', 1)}${item('fully', 1)}${item('Ship', 0)}${changed}<w:tbl><w:tr>${cell('a')}${cell('')}${cell('c')}</w:tr></w:tbl>`,
    {
      footer: paragraph('IBAN DE02'),
      styles: '<w:style w:styleId="Titel1"><w:name w:val="heading 1"/></w:style>',
      numbering: `<w:abstractNum w:abstractNumId="7">${level('decimal', '%1.')}${level('lowerRoman', '%1(%2)')}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="7"/></w:num>`,
    },
  );
  const slide = (text) => `<p:sld><p:sp><p:ph type="body"/><a:p><a:r><a:t>${text}</a:t></a:r></a:p></p:sp></p:sld>`;
  const slides = officeOf(
    {
      'ppt/presentation.xml':
        '<p:presentation><p:sldIdLst><p:sldId r:id="b"/><p:sldId r:id="a"/></p:sldIdLst></p:presentation>',
      'ppt/slides/1.xml': slide('Last'),
      'ppt/slides/2.xml': slide('First'),
      'ppt/notes.xml': slide('Smile'),
    },
    {
      'ppt/presentation.xml': [
        ['a', 'slide', 'slides/1.xml'],
        ['b', 'slide', '/ppt/slides/2.xml'],
      ],
      'ppt/slides/2.xml': [['n', 'notesSlide', '../notes.xml']],
    },
  );
  const email = [
    'From: =?iso-8859-1?Q?M=FCller?= <m@example.com>\r\nSubject: Bill\r\nContent-Type: multipart/mixed; boundary=b\r\n',
    'Content-Type: text/html; charset=windows-1252\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n<table><tr><td>Sum</td><td>9 =80</td></tr></table>',
    `Content-Type: application/pdf; name=bill.pdf\r\nContent-Transfer-Encoding: base64\r\n\r\n${pdfOf([textAt(9, 9, 'Nine')]).toString('base64')}`,
  ].join('\r\n--b\r\n');
  const { text, call, core } = setUp({
    'a.docx': word,
    'a.pptx': slides,
    'a.xlsx': workbookOf('xlsx'),
    'a.xls': workbookOf('biff8'),
    'web.xls': '<table><tr><td>007</td><td>1.10</td></tr></table>',
    'a.eml': `${email}\r\n--b--\r\n`,
  });
  expect(await text('a.docx')).toBe(
    '# Terms\n1. Pay\n1(i) soon\n1(ii) fully\n2. Ship\n30\tdays & more\n| a |  | c |\n[Footer]\nIBAN DE02\n',
  );
  expect(await text('a.pptx')).toBe('[Slide 1 of 2]\nFirst\nNotes: Smile\n[Slide 2 of 2]\nLast\n');
  for (const name of ['a.xlsx', 'a.xls']) {
    expect(await text(name)).toBe(
      '[Sheet "Open"]\nDue,Net,Rate,Account,Note\n2026-03-31,"1,234.50",19%,123456789012345,Müller\n31 Mar 2026,0.3,,00042,\n[Sheet "Paid", hidden]\nold\n',
    );
  }
  expect(await text('web.xls')).toContain('\n007,1.10\n');
  expect((await readWith(core, 'sheets', { format: 'xlsx', bytes: workbookOf('xlsx') }))[0].rows[2]).toEqual([
    '31 Mar 2026',
    '0.3',
    '',
    '00042',
  ]);
  expect(await text('a.eml')).toMatch(
    /^From: Müller <m@example.com>\nSubject: Bill\n\nSum +9 €\n\[Attachment "bill.pdf", Page 1 of 1\]\nNine\n$/,
  );
  expect(await call('grep', { pattern: 'Müller', output_mode: 'files_with_matches' })).toBe(
    '/data/a.eml\n/data/a.xls\n/data/a.xlsx',
  );
});

it('scales an image to what models take, upright, and leaves a small one as it is', async () => {
  const small = imageOf(30, 20, 'png');
  const jpeg = imageOf(30, 20, 'jpeg');
  const turn = Buffer.from('ffe100224578696600004d4d002a00000008000101120003000000010006000000000000', 'hex');
  const { read, text } = setUp({
    'small.jpg': small,
    'large.webp': imageOf(4000, 1000, 'webp'),
    'turned.jpg': Buffer.concat([jpeg.subarray(0, 20), turn, jpeg.subarray(20)]),
  });
  expect((await read('small.jpg')).pictures).toEqual([{ mediaType: 'image/png', bytes: new Uint8Array(small) }]);
  expect(await lookAt((await read('large.webp')).pictures[0])).toEqual([2000, 500, 'red']);
  expect(await lookAt((await read('turned.jpg')).pictures[0])).toEqual([20, 30, 'red']);
  expect(await text('small.jpg')).toContain('is a binary file (image/jpeg');
});

it('names the cause when a file is encrypted, damaged or too large, to the agent, a script and grep', async () => {
  const key = `<${'ab'.repeat(32)}>`;
  const huge = imageOf(1, 1, 'png');
  for (const at of [16, 20]) huge.writeUInt32BE(30_000, at);
  const bomb = officeOf({ 'a.xml': randomBytes(400_000).toString('hex') });
  bomb.writeUInt32LE(2 ** 28, bomb.lastIndexOf('PK\x01\x02') + 24);
  const altered = wordOf('');
  altered[altered.indexOf('PK\x01\x02') + 16] ^= 1;
  const causes = {
    'altered.docx': [altered, 'fails its checksum'],
    'locked.pdf': [
      pdfOf([''], { trailer: `/Encrypt<</Filter/Standard/V 1/R 2/P -4/O${key}/U${key}>>/ID[<01><01>]` }),
      'is encrypted',
    ],
    'locked.docx': [
      Buffer.concat([Buffer.from('d0cf11e0', 'hex'), Buffer.from('EncryptedPackage', 'utf16le')]),
      'is encrypted',
    ],
    'cut.pdf': [pdfOf(['']).subarray(0, 90), 'is damaged'],
    'cut.docx': [wordOf('').subarray(0, 90), 'is damaged'],
    'text.xlsx': ['a,b', 'is damaged'],
    'word.pptx': [wordOf(''), 'is not what its name says (it holds no presentation)'],
    'prose.eml': ['Hello', 'has no sender'],
    'empty.pdf': ['', 'is empty'],
    'text.png': ['text', 'is damaged'],
    'huge.png': [huge, 'over 120 million pixels'],
    'bomb.docx': [bomb, 'unpacks to over 200 MB'],
    'bomb.xlsx': [bomb, 'unpacks to over 200 MB'],
    'long.pdf': ['', 'over 100 MB'],
  };
  const { root, read, plan, call } = setUp(
    Object.fromEntries(Object.entries(causes).map(([name, [bytes]]) => [name, bytes])),
  );
  truncateSync(join(root, 'data/long.pdf'), 101 * 2 ** 20);
  for (const [name, [, cause]] of Object.entries(causes)) {
    const { text, isError } = await read(name);
    expect([isError, text.startsWith(`Error: 'data/${name}' `), text]).toEqual([
      true,
      true,
      expect.stringContaining(cause),
    ]);
  }
  expect(await plan('read_file', { file_path: 'data/locked.pdf' }, { forScript: true })).toMatchObject({
    isError: true,
  });
  expect(await call('grep', { pattern: 'a', glob: 'locked.pdf' })).toContain(
    "[Not searched in full: '/data/locked.pdf' is encrypted.",
  );
});

it('ends a reader that takes too much memory, and goes on with another', async () => {
  const pool = new WorkerPool('adapters/documents/documents', { maxMemoryMb: 40 });
  onTestFinished(() => pool[Symbol.asyncDispose]());
  const read = (body) => pool.run({ name: 'sections', input: { format: 'docx', bytes: wordOf(body) } });
  await expect(read('<w:p/>'.repeat(2e6))).rejects.toMatchObject({ code: 'too-large' });
  expect(await read(paragraph('a'))).toMatchObject([{ text: 'a' }]);
});
