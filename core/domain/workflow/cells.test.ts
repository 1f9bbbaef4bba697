import { expect, it } from 'vitest';
import { nameFromHeading, valueFromCell } from './cells.ts';

it('names a variable after a heading', () => {
  const headings = ['Order ID', 'orderId', ' Prénom ', 'Total (€)', '2026', '名前'];
  expect(headings.map(nameFromHeading)).toEqual(['order_id', 'order_id', 'prenom', 'total', 'column_2026', '']);
});

it.each([
  ['number', '1,234.50', 1234.5],
  ['number', '1.234,50', 1234.5],
  ['number', '1\u202F234,5', 1234.5],
  ['number', '−0,125', -0.125],
  ['number', '1.234', 1.234],
  ['number', '.5', 0.5],
  ['number', '15%', '15%'],
  ['integer', '007', 7],
  ['integer', '9007199254740993', 9007199254740993n],
  ['string', '007', '007'],
  ['boolean', 'Yes', true],
  ['boolean', 'FALSE', false],
  ['date', '1.3.2026', '2026-03-01'],
  ['date', '03/04/2026', '03/04/2026'],
])('reads the %s %s', (type, cell, value) => expect(valueFromCell(type, cell)).toBe(value));

it('refuses a number that may mean two things', () => {
  expect(() => valueFromCell('number', '1,234')).toThrow('may mean 1234 or 1.234');
  expect(() => valueFromCell('number', '1.234', true)).toThrow('may mean 1.234 or 1234');
});
