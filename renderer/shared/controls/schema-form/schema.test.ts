import { expect, it } from 'vitest';
import { initialValue, schemaIssues } from './schema.ts';

const issueOf = (property, a) => schemaIssues({ type: 'object', properties: { a: property } }, { a }).a;

it.each([
  [{ type: 'integer' }, 4, 1.5, 'Enter an integer.'],
  [{ type: 'number', exclusiveMinimum: 0 }, 0.1, 0, 'Enter more than 0.'],
  [{ type: 'number', multipleOf: 0.1 }, 0.3, 0.35, 'Enter a multiple of 0.1.'],
  [{ type: 'string', maxLength: 1 }, '😀', 'ab', 'Enter at most 1 character.'],
  [{ type: 'string', format: 'date' }, '2028-02-29', '2026-02-30', 'Enter a date (YYYY-MM-DD).'],
  [{ type: 'string', format: 'date', formatMinimum: 'today' }, '2999-01-01', '2000-01-01', 'Choose today or later.'],
  [{ type: 'string', format: 'file', 'x-accept': ['.csv'] }, 'a/B.CSV', 'a/b.txt', 'Choose a .csv file.'],
  [{ type: 'object' }, {}, '{ broken', 'Enter an object as JSON.'],
  [{ type: 'array', minItems: 1 }, [1], [], 'Give at least 1 item.'],
])('%o takes %o and refuses %o', (property, good, bad, message) => {
  expect([issueOf(property, good), issueOf(property, bad)]).toEqual([undefined, message]);
});

it('fills in constants, and places an issue inside a repeating group', () => {
  const finding = { type: 'object', required: ['line'], properties: { line: { type: 'integer' } } };
  const schema = {
    required: ['findings'],
    properties: { kind: { const: 'review' }, findings: { type: 'array', items: finding } },
  };
  expect(initialValue(schema)).toEqual({ kind: 'review', findings: [] });
  expect(schemaIssues(schema, { findings: [{ line: 0 }, {}] })).toEqual({ 'findings.1.line': 'This is required.' });
});
