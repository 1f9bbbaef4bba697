import { utils, write } from '@e965/xlsx';
import { expect, it } from 'vitest';
import { tempWorkspace } from '#core/testing/folders.ts';
import { readRows } from './rows.ts';

const read = (name, content, options) =>
  readRows(tempWorkspace({}).workspace.core, { name, content: Buffer.from(content) }, options);
const cellsOf = ({ rows }) => rows.map(({ cells }) => cells);

it('reads CSV as a spreadsheet saves it, and keeps each row’s place', async () => {
  const table = await read('a.CSV', '\uFEFFOrders;;\r\n\r\nId; Note ;\r\n007;"a;\r\nb";\r\n;;\r\nId;Note;\r\n8;;\r\n');
  expect(table).toEqual({
    columns: ['Id', 'Note'],
    rows: [
      { number: 4, cells: { Id: '007', Note: 'a;\nb' } },
      { number: 7, cells: { Id: '8' } },
    ],
    notes: ['Row 3 is the header. What stands above it is left out.'],
    mayGroupByDots: true,
  });
});

it('leaves out a last row of totals, and says so', async () => {
  const table = await read('a.csv', 'customer,amount\nTotal,5\nAcme,7\nTotal,12\n');
  expect([table.rows.length, table.notes]).toEqual([2, ['Row 4 holds totals, and is left out.']]);
});

it('takes the commas in a single column as text', async () => {
  const table = await read('a.csv', 'Message\nHello, you\n"Bye, now"\nOh, well\n', { expected: ['message'] });
  expect(cellsOf(table)).toEqual([{ Message: 'Hello, you' }, { Message: 'Bye, now' }, { Message: 'Oh, well' }]);
});

it('reads the values of a workbook, not their rounded or local forms', async () => {
  const book = utils.book_new(utils.aoa_to_sheet([['About this file']]), 'Cover');
  const row = [
    [1234.567, '#,##0.00'],
    [46082, 'd/m/yy'],
    [501, '00000'],
  ].map(([v, z]) => ({ t: 'n', v, z }));
  utils.book_append_sheet(book, utils.aoa_to_sheet([['amount', 'due', 'zip'], row]), 'Orders');
  const table = await read('a.xlsx', write(book, { type: 'buffer' }), { expected: ['amount'] });
  expect(cellsOf(table)).toEqual([{ amount: '1234.567', due: '2026-03-01', zip: '00501' }]);
  expect(table.notes).toEqual(['Of the sheets "Cover", "Orders", only "Orders" is read.']);
});

it('keeps the types and the digits of JSON Lines', async () => {
  const table = await read('a.jsonl', '{"id":9007199254740993,"x":null}\n\n{"tags":["a"]}\n');
  expect(cellsOf(table)).toEqual([{ id: 9007199254740993n }, { tags: ['a'] }]);
});

it.each([
  ['a.csv', '', 'a.csv has no rows'],
  ['a.csv', 'a,b\n1,2\n1,2,3\n', '"3" in row 3, column 3, which has no heading'],
  ['a.csv', 'a,b\n1,"2\n3,4\n', 'quotation mark in row 2'],
  ['a.csv', 'a,a\n1,2\n', 'two columns named "a"'],
  ['a.csv', [0x61, 0x0a, 0xe9], 'is not UTF-8 text'],
  ['a.jsonl', '{}\n[1]', 'Line 2 is something else'],
  ['a.pdf', 'x', 'is not a .csv'],
])('refuses %s %j', (name, content, message) => expect(read(name, content)).rejects.toThrow(message));
