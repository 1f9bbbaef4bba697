import { stringify } from 'yaml';
import { expect } from '../support/app.ts';

const CHOICES = [
  { to: 'paid', type: 'approve', description: 'Pay it' },
  { to: 'review', type: 'refine', description: 'Ask me again' },
  { to: 'refused', type: 'reject', description: 'Refuse it' },
];

/** A workspace whose workflow `expenses` starts at a decision, on evidence in the folder `docs`. It needs no model. */
export function expenses(docs = {}, review = {}) {
  const evidence = Object.keys(docs).map((name) => `docs/${name}`);
  const end = { type: 'code', script: 'scripts/end.js' };
  const workflow = {
    runtime: { engine: 'archmax-harness', version: '3' },
    states: {
      review: {
        type: 'human',
        title: 'Approve the expense',
        triggers: { manual: null },
        instructions: 'Check the **receipt**.',
        evidence,
        transitions: CHOICES,
        ...review,
      },
      paid: end,
      refused: end,
    },
  };
  return {
    'signalbox.toml': '[mounts.docs]\npath = "docs"\n',
    'docs/.keep': '',
    'workflows/expenses/workflow.yaml': stringify(workflow, { aliasDuplicateObjects: false }),
    'workflows/expenses/scripts/end.js': 'export default async function () {}\n',
    ...Object.fromEntries(
      Object.entries(docs).flatMap(([name, content]) => (content === null ? [] : [[`docs/${name}`, content]])),
    ),
  };
}

/** Starts a session from the command line, with its title for an id. */
export async function ask(app, title, { workflow = 'expenses', more = [] } = {}) {
  const variables = JSON.stringify({ title });
  const { exitCode, stderr } = await app.cli(
    'run',
    workflow,
    'Please look.',
    '--session',
    title,
    '--variables',
    variables,
    more,
  );
  expect(exitCode, stderr).toBe(0);
}

export async function history(app, ...more) {
  return JSON.parse((await app.cli('inbox', '--history', '--json', more)).stdout);
}

export function partsOf(page) {
  const rows = page.getByRole('listbox', { name: /Waiting|History/ }).getByRole('option');
  return {
    page,
    rows,
    selected: rows.and(page.getByRole('option', { selected: true })),
    request: page.getByRole('region', { name: 'Request' }),
    comment: page.getByRole('textbox', { name: 'Comment', exact: true }),
    count: page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name: 'Inbox' }),
    button: (name, within = page) => within.getByRole('button', { name, exact: true }),
    file: (name) => page.getByRole('region', { name }),
  };
}

/** A PDF with a line of text on each page, a scanned picture (a black square), and a script that would run on opening. */
export function pdfOf(lines) {
  const stream = (keys, data) => `<< ${keys} /Length ${data.length} >>\nstream\n${data}\nendstream`;
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R /OpenAction << /S /JavaScript /JS (app.alert\\(1\\)) >> >>',
    `<< /Type /Pages /Count ${lines.length} /Kids [${lines.map((_, page) => `${5 + 2 * page} 0 R`).join(' ')}] >>`,
    '<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>',
    stream(
      '/Subtype /Image /Width 8 /Height 8 /BitsPerComponent 1 /ColorSpace /DeviceGray ' +
        '/Filter [/ASCIIHexDecode /CCITTFaxDecode] /DecodeParms [null << /K -1 /Columns 8 /Rows 8 >>]',
      '26A2FFFE002002>',
    ),
    ...lines.flatMap((line, page) => [
      `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 400 100] /Contents ${6 + 2 * page} 0 R ` +
        '/Resources << /Font << /F 3 0 R >> /XObject << /Scan 4 0 R >> >> >>',
      stream('', `BT /F 18 Tf 20 45 Td (${line}) Tj ET 60 0 0 60 320 20 cm /Scan Do`),
    ]),
  ];
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join('');
  return `%PDF-1.4\n${body}trailer\n<< /Root 1 0 R >>\n%%EOF\n`;
}
