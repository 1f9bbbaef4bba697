import { copyFileSync, globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { mockModel } from '#core/adapters/models/testing/clients.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { openFolder, tempFolder } from '#core/testing/folders.ts';
import { automationOf, startAutomation } from '../automation/start.ts';
import { setClock } from '../automation/testing/folder.ts';
import { copySamples } from './samples.ts';

const PDF = 'skills/purchasing/assets/invoices/INV-20417.pdf';
const ATTACHED = 'scratchpad/attachments/Rechnung März.pdf';

const calls = (...list) => ({ calls: list.map(([name, args]) => ({ name, args })) });
const write = (file_path, content) => ['write_file', { file_path, content }];

/** An agent that knows the invoice's number and its lines only from what `read_file` gave it. */
function agent() {
  let lines;
  return [
    calls(['read_file', { file_path: '${{invoice_file}}' }]),
    (request) => {
      const seen = JSON.stringify(request);
      lines = [...seen.matchAll(/\\t([A-Z]+-\w+) {2,}[\w -]+? {2,}(\d+) +([\d.]+) +[\d,.]+/g)].map(
        ([, sku, billed, price]) => {
          const received = sku === 'WRAP-500' ? 48 : Number(billed);
          return [sku, received, price, Math.round(received * price)];
        },
      );
      const invoice = /Invoice number +(INV-\d+)/.exec(seen)[1];
      return calls(['archmax_set_variables', { variables: { title: invoice, invoice } }]);
    },
    calls(['archmax_advance', { to: 'write-review', reason: 'It has an order.' }]),
    () =>
      calls(
        write('scratchpad/review.md', '# Pay what arrived'),
        write('scratchpad/lines.csv', ['sku,received,billed_price,payable', ...lines].join('\n')),
        ['archmax_set_variables', { variables: { payable: lines.reduce((sum, line) => sum + line[3], 0) } }],
      ),
    calls(['archmax_advance', { to: 'approval', reason: 'The review is written.' }]),
    'It is with the approver.',
    calls(write('payments/${{invoice}}.csv', '${{invoice}},${{payable}}')),
    'It is scheduled.',
  ];
}

it.each([
  ['anthropic', 'claude-opus-5'],
  ['openai-responses', 'gpt-5'],
  ['openai-chat', 'gpt-4.1'],
  ['gemini', 'gemini-3-pro-preview'],
  ['compatible', 'mistral-large-latest'],
])('pays a PDF that is dropped into the watched folder once, through %s', async (protocol, model) => {
  const root = tempFolder();
  copySamples(root);
  const mock = await mockModel(agent());
  const { call, workspace } = openFolder(root, { host: { kind: 'serve' } });
  await call('models.save', {
    provider: { name: 'vendor', protocol, baseUrl: mock.url, model },
    apiKey: 'sk-test-0123456789abcdef',
  });
  const drop = () => copyFileSync(join(root, PDF), join(root, 'data/incoming/Rechnung März.pdf'));
  const look = async () => {
    setClock(Date.now() + 3000);
    await automationOf(workspace).tick();
    return (await call('automation.status', {})).bindings.find(({ name }) => name === 'invoices').firings;
  };
  const payments = () => globSync(join(root, 'sessions/*/payments/*')).map((file) => readFileSync(file, 'utf8'));
  startAutomation(workspace);
  await look();

  drop();
  await expect.poll(look).toMatchObject([{ outcome: { status: expect.not.stringContaining('running') } }]);
  expect((await look())[0].outcome).toEqual(expect.objectContaining({ status: 'awaiting_decision' }));
  await expect.poll(() => mock.requests.length).toBe(6);
  const [{ id: request }] = (await call('inbox.list', {})).items;
  const evidence = await call('inbox.evidence', { request });
  expect(evidence.at(-1)).toMatchObject({ path: ATTACHED, hash: sha256(readFileSync(join(root, PDF))) });
  expect(payments()).toEqual([]);

  const approve = () => call('inbox.decide', { request, to: 'schedule-payment', evidence, wait: true });
  expect((await approve()).outcome.status).toBe('completed');
  await expect(approve()).rejects.toThrow();
  drop();
  for (let again = 0; again < 3; again++) expect(await look()).toHaveLength(1);
  expect([payments(), mock.requests.length]).toEqual([['INV-20417,2898'], 8]);
});
