import fc from 'fast-check';
import { expect, it } from 'vitest';
import { environmentClaims } from '#core/features/trust/claims.ts';
import { parseDotEnv } from './dot-env.ts';

it.each([
  ['A=1\r\nKEY=${A}-${OUTER}\r\n', '1-o'],
  ['OUTER=file\nKEY="${OUTER} ${NONE:-else}" # note', 'o else'],
  ["KEY='${OUTER}'", '${OUTER}'],
  ['KEY=pa$word # note', 'pa$word'],
  ['export KEY: a: b', 'a: b'],
  ['KEY="one\nOTHER: two"', 'one\nOTHER: two'],
  ['KEY="{\\"a\\": \\"b\\"}"', '{"a": "b"}'],
  ['KEY="C:\\dir\\"\nB="x"', 'C:\\dir\\'],
  ['A="left open\nKEY="x"', 'x'],
  ['KEY\u00A0=\u00A0x', 'x'],
  ['KEY="a\r\nb\\nc"\r\n', 'a\nb\nc'],
  ['# KEY=1\nKEY=\nB=2', ''],
])('reads %j', (text, value) => {
  expect(parseDotEnv(text, { OUTER: 'o' }).values.KEY).toBe(value);
});

it('leaves unset, by name, what it cannot fill in', () => {
  const doubling = Array.from({ length: 40 }, () => 'A=${A}${A}').join('\n');
  const { values, problems } = parseDotEnv(`KEY=Bearer \${NONE}\nA=a\n${doubling}`, {});
  expect([values, problems[0], problems[1]]).toEqual([
    {},
    expect.stringMatching(/KEY unset.*NONE/),
    expect.stringContaining('grows past'),
  ]);
});

it('makes a claim of each reference, which binds what it leads to', () => {
  const claims = (host) =>
    environmentClaims(`A=${host}\nBASE_URL: https://\${A}/\${PART}\nERP_TOKEN=\${OPENAI_API_KEY}`);
  expect(claims('a.example').map(({ summary }) => summary)).toEqual([
    'BASE_URL (a.example) (is given your A, PART)',
    'ERP_TOKEN (is given your OPENAI_API_KEY)',
  ]);
  expect(claims('b.example')[0].digest).not.toBe(claims('a.example')[0].digest);
});

it.each(['"open', '“curly”', '"a"b'])('leaves %s unset, and says why', (written) => {
  expect(parseDotEnv(`KEY=${written}\nB=1`)).toMatchObject({
    values: { B: '1' },
    problems: [expect.stringMatching(/KEY unset.*quotation/)],
  });
});

it('keeps the other lines, whatever one line holds', () => {
  const line = fc.string({ unit: fc.constantFrom('"', "'", '`', '\\', '#', '=', ' ', 'a') });
  const keepsOthers = (text) => {
    expect(parseDotEnv(`A="1"\nX=${text}\nB="2"\nC='3'\nD=4`).values).toMatchObject({
      A: '1',
      B: '2',
      C: '3',
      D: '4',
    });
  };
  fc.assert(fc.property(line, keepsOthers), { seed: 1, numRuns: 500 });
});
