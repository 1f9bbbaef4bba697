import fc from 'fast-check';
import { expect, it } from 'vitest';
import { matchesPattern } from './pattern.ts';
import { renderSignatureEntry, signatureIssues, signatureJsonSchema, valueIssue } from './signature.ts';

const context = { nowMs: Date.parse('2030-06-15T12:00:00Z'), fileSize: (path) => (path.includes('big') ? 2001 : 2000) };

it.each([
  [{}, [null, 1, []], []],
  [{ type: 'string' }, [''], [null, 1]],
  [{ type: 'integer' }, [4, -0], ['4', 4.5, null]],
  [{ type: 'number' }, [4.5], ['4', Infinity]],
  [{ type: 'boolean' }, [false], ['true', 0]],
  [{ type: 'date' }, ['2028-02-29'], ['2026-02-30', '2100-02-29', '2026-2-3', '2026-02-03T00:00:00Z']],
  [
    { type: 'date-time' },
    ['2026-02-03T10:00:00Z', '2026-02-03t10:00:00.5+05:30'],
    ['2026-02-03T10:00:00', '2026-02-30T10:00:00Z', '2026-02-03T24:00:00Z'],
  ],
  [{ type: 'object' }, [{}], [[], null]],
  [{ type: 'array' }, [[]], [{}]],
  [{ type: 'file' }, ['/a/b.pdf', '.a'], ['', '//a', 'a//b', './a', 'a/../b', 'a\\b', 'a/']],
  [{ type: 'string', format: 'email' }, ['a.b+c@x.example'], ['a@host', 'a b@x.example', 'x.example']],
  [
    { type: 'string', format: 'url' },
    ['https://x.example/a@b?c'],
    ['ftp://x.example', 'https://u:p@x.example', 'https://x.example/a b', '/a', 'https://'],
  ],
  [{ type: 'string', format: 'phone' }, ['+4930123456'], ['030123456', '+0123']],
  [{ type: 'string', pattern: '\\d{2}' }, ['a12b'], ['a1b']],
  [{ type: 'string', pattern: '^(a+)+$' }, ['aa'], [`${'a'.repeat(20_000)}!`]],
  [{ type: 'string', enum: ['a'] }, ['a'], ['A']],
  [{ type: 'string', minLength: 2, maxLength: 2 }, ['😀😀'], ['😀', 'abc']],
  [{ type: 'number', minimum: 0, maximum: 1 }, [0, 1], [-0.1, 1.1]],
  [
    { type: 'date', minimum: 'today', maximum: '2030-06-16' },
    ['2030-06-15', '2030-06-16'],
    ['2030-06-14', '2030-06-17'],
  ],
  [{ type: 'date-time', maximum: 'now' }, ['2030-06-15T14:00:00+02:00'], ['2030-06-15T12:00:01Z']],
  [{ type: 'array', minItems: 1, maxItems: 1 }, [[0]], [[], [0, 0]]],
  [{ type: 'file', accept: ['.csv'], maxSize: '2KB' }, ['a.CSV'], ['a.csv.txt', 'csv', 'big.csv']],
])('holds values to %j', async (rules, good, bad) => {
  const issues = (values) => Promise.all(values.map((value) => valueIssue({ name: 'x', ...rules }, value, context)));
  expect(await issues(good)).toEqual(good.map(() => undefined));
  expect(await issues(bad)).toEqual(bad.map(() => expect.stringMatching(/^'x' must /)));
});

it('matches a pattern as JavaScript does', () => {
  const atoms = [
    'a',
    'é',
    '😀',
    '.',
    '\\s',
    '\\S',
    '\\d',
    '\\w',
    '\\W',
    '[^]',
    '[]',
    '[\\s-]',
    '[^\\s]',
    '[^\\S\\n]',
    '[[:a]',
    '[\\b]',
    '\\u00e9',
    '\\u{1F600}',
    '\\ud83d\\ude00',
    '\\p{L}',
    '\\p{Letter}',
    '\\P{Script=Greek}',
    '(?<n$>a|b)',
    '\\/',
    '\\cJ',
    '\\0',
    '\\x61',
    '\\.',
  ];
  const piece = fc
    .tuple(fc.constantFrom(...atoms), fc.constantFrom('', '', '+', '?', '{2}'))
    .map((parts) => parts.join(''));
  const pattern = fc.tuple(
    fc.constantFrom('', '^'),
    fc.uniqueArray(piece, { maxLength: 2, selector: (text) => text[0] }),
    fc.constantFrom('', '$', '\\b'),
  );
  const text = fc.string({
    unit: fc.constantFrom('a', 'é', '😀', 'λ', '1', ' ', '\u00a0', '\n', '\r', '/', ':', '\b', '\0'),
    maxLength: 3,
  });
  const property = fc.property(pattern, fc.array(text, { minLength: 8 }), (parts, values) => {
    const source = parts.flat().join('');
    for (const value of values) expect(matchesPattern(source, value)).toBe(new RegExp(source, 'u').test(value));
  });
  fc.assert(property, { seed: 4, numRuns: 200 });
});

const signature = [
  { name: 'constructor', field: 'f' },
  { name: 'seats', type: 'integer', maximum: 40, description: 'How many\nattend.', field: 'f' },
  { name: 'list', type: 'file', accept: ['.csv', '.tsv'], maxSize: '1MB', field: 'f' },
];

it('lists what is missing apart from what is wrong', async () => {
  expect(await signatureIssues(signature, { seats: 41, list: 'a.csv' }, context)).toEqual({
    missing: ['constructor'],
    invalid: [{ name: 'seats', message: "'seats' must be at most 40" }],
  });
});

it('gives a JSON Schema and prompt lines', () => {
  expect(signatureJsonSchema(signature)).toEqual({
    type: 'object',
    required: ['constructor', 'seats', 'list'],
    properties: {
      constructor: {},
      seats: { type: 'integer', maximum: 40, description: 'How many\nattend.' },
      list: { type: 'string', format: 'file', 'x-accept': ['.csv', '.tsv'], 'x-maxSize': 1_000_000 },
    },
  });
  expect(signature.map(renderSignatureEntry)).toEqual([
    'constructor',
    'seats (integer, maximum 40) — How many attend.',
    'list (file, accept .csv | .tsv, maxSize 1MB)',
  ]);
});
