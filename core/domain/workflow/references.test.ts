import fc from 'fast-check';
import { expect, it } from 'vitest';
import { substituteArguments, substituteText } from './references.ts';
import { titleIssue, variableNameIssue } from './variables.ts';

const variables = {
  id: 'A7',
  n: 0,
  ok: false,
  none: null,
  order: { lines: [{ sku: 'x' }, { sku: 'y' }] },
  trick: '${{id}} $&',
};

it.each([
  ['${{id}}/${{ id }}', 'A7/A7'],
  ['${{n}} ${{ok}}', '0 false'],
  ['${{order.lines.0.sku}}${{order.lines.-1.sku}}', 'xy'],
  ['$${{id}} ${{id}}', '${{id}} A7'],
  ['${{trick}}', '${{id}} $&'],
  ['${id} {{id}} ${{id', '${id} {{id}} ${{id'],
])('substitutes %s', (text, value) => {
  expect(substituteText(text, variables)).toEqual({ ok: true, value });
});

it.each([
  'missing',
  'none',
  'order',
  'order.lines.length',
  'order.lines.2',
  'id.length',
  'constructor',
  'order.__proto__',
  'Id',
  '',
  'n + 1',
])('does not resolve ${{%s}}', (path) => {
  expect(substituteText(`\${{${path}}}`, variables)).toMatchObject({ ok: false, reference: `\${{${path}}}` });
});

it('substitutes at any depth, and keeps types only for a lone reference in the sub-workflow form', () => {
  const args = { a: ['${{n}}', { b: '#${{n}}' }], '${{id}}': 1 };
  expect(substituteArguments(args, variables).value).toEqual({ a: ['0', { b: '#0' }], '${{id}}': 1 });
  expect(substituteArguments({ ...args, c: '${{order}}' }, variables, { keepTypes: true }).value).toMatchObject({
    a: [0, { b: '#0' }],
    c: variables.order,
  });
  expect(substituteArguments({ c: ['${{order}}'] }, variables).ok).toBe(false);
});

it('puts any value in as it is, and leaves any escaped text as it was', () => {
  const text = fc.string({ unit: fc.constantFrom('${{', '}}', '$', '{', '}', 'a', '.', ' ', '$&', '\n') });
  const property = fc.property(text, (a) => {
    expect(substituteText('<${{a}}>', { a }).value).toBe(`<${a}>`);
    expect(substituteText(a.replace(/\$\{\{[^{}]*\}\}/g, '$$$&'), {}).value).toBe(a);
  });
  fc.assert(property, { seed: 3, numRuns: 1000 });
});

it('reaches only what the variables hold, and never throws, whatever a template says', () => {
  const name = fc.constantFrom(
    ...'order lines sku id 0 -1 9 1e0 length constructor name __proto__ toString'.split(' '),
    '',
    ' ',
  );
  const stem = fc.constantFrom('', 'id.', 'order.', 'order.lines.', 'order.lines.0.');
  const path = fc.tuple(stem, fc.array(name, { maxLength: 3 })).map(([start, names]) => start + names.join('.'));
  const noise = fc.string({ unit: fc.constantFrom('${{', '}}', '$', '{', '}', '.', '\n', '${{id}}'), maxLength: 6 });
  const held = (value) => [value, ...(typeof value === 'object' && value ? Object.values(value).flatMap(held) : [])];
  const property = fc.property(path, noise, noise, (written, before, after) => {
    const reference = `\${{${written}}}`;
    const alone = substituteArguments({ a: reference }, variables, { keepTypes: true });
    if (alone.ok) expect(held(variables)).toContain(alone.value.a);
    const text = before + reference + after;
    const inText = substituteText(text, variables);
    expect(substituteArguments({ a: [text] }, variables)).toEqual(
      inText.ok ? { ok: true, value: { a: [inText.value] } } : inText,
    );
  });
  fc.assert(property, { seed: 3, numRuns: 3000 });
});

it('scans megabytes of unfinished references in one pass', () => {
  for (const unit of ['$', '${{', '${{a', '${{a}']) expect(substituteText(unit.repeat(500_000), {}).ok).toBe(true);
});

it('refuses to repeat a long value without end, in one text or over many', () => {
  const long = { a: 'x'.repeat(1e6) };
  const refusal = { ok: false, reason: expect.stringContaining('limit of 50000000 characters') };
  expect(substituteText('${{a}}'.repeat(50), long).ok).toBe(true);
  expect(substituteText('${{a}}'.repeat(20_000), long)).toMatchObject(refusal);
  for (const keepTypes of [false, true])
    expect(substituteArguments({ a: Array(20_000).fill('${{a}}') }, long, { keepTypes })).toMatchObject(refusal);
});

it('holds names and titles to their rules', () => {
  expect(['a_1', 'A', '1a', 'a-b', '__proto__', ''].filter((name) => !variableNameIssue(name))).toEqual(['a_1']);
  expect([' Fine\n', ' ', 'a\nb', 'x'.repeat(201), 3].filter((title) => !titleIssue(title))).toEqual([' Fine\n']);
});
