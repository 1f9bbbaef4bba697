import { describe, expect, it } from 'vitest';
import { changedRows, sheetOf } from './table.ts';

describe('a sheet', () => {
  it.each([
    ['commas', 'item,price\nTape,"2,40"\nWrap,"14,50"\n'],
    ['semicolons and decimal commas', 'item;price\r\nTape;2,40\r\nWrap;14,50'],
    ['tabs', 'item\tprice\nTape\t2,40\nWrap\t14,50\n'],
    ['a declared separator', 'sep=;\r\nitem;price\r\nTape;2,40\r\nWrap;14,50\r\n'],
    ['empty rows and columns', '\n;;\nitem;price;\n\nTape;2,40;\n;;\nWrap;14,50;\n\n'],
    ['mixed line endings', 'item;price\rTape;2,40\r\nWrap;14,50\n'],
    ['a title', 'Prices, in euros, for March\n\nitem;price\nTape;2,40\nWrap;14,50\n'],
  ])('is the same when saved with %s', (_, text) => {
    expect(sheetOf(text, false)).toMatchObject({
      header: ['item', 'price'],
      rows: [expect.arrayContaining(['Tape', '2,40']), expect.arrayContaining(['Wrap', '14,50'])],
      numeric: [false, true],
      problem: undefined,
    });
  });

  it('takes a header with unnamed columns for the header', () => {
    expect(sheetOf('March,2027,,,\nname,,,,total\nTape,1,2,3,6\n', false)).toMatchObject({
      captions: ['March · 2027'],
      header: ['name', '', '', '', 'total'],
      rows: [['Tape', '1', '2', '3', '6']],
    });
  });

  it('loses no cell of a row that is longer than the header, and warns of it', () => {
    expect(sheetOf('a,b\n1,2\n3,4,5\n', false)).toMatchObject({
      header: ['a', 'b', ''],
      rows: [{}, ['3', '4', '5']],
      problem: expect.stringContaining('more cells'),
    });
  });

  it('leaves out the row that a partial read cut, and names a quotation mark that is never closed', () => {
    expect(sheetOf('a,b\n1,2\n3,"40', true)).toMatchObject({ rows: [['1', '2']], problem: undefined });
    expect(sheetOf('a,b\n1,2\n3,"40', false).problem).toContain('Row 3');
  });
});

it('pairs edited rows, and keeps added and removed ones apart', () => {
  const rows = (text) => text.split(' ').map((row) => row.split(''));
  expect(changedRows(rows('a1 b1 c1 d1 e1'), rows('a2 b1 d1 e1 f1'))).toEqual([
    { before: ['a', '1'], after: ['a', '2'] },
    { before: ['c', '1'] },
    { after: ['f', '1'] },
  ]);
});
