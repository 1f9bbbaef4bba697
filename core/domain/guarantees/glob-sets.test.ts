import fc from 'fast-check';
import { expect, it } from 'vitest';
import { denialMatches, grantMatches } from '../kernel/guards.ts';
import { normalisePath } from '../resources/paths.ts';
import { areApart, isInside } from './glob-sets.ts';

const PIECES = [
  'a',
  'b',
  'A',
  'é',
  '/',
  '/',
  '.',
  '*',
  '**',
  '/**',
  '?',
  '{a,b}',
  '[ab]',
  '[^a]',
  '${{v}}',
  '!',
  '(a|b)',
  '+',
  ':',
  '\\*',
  '@',
];
const LETTERS = ['a', 'b', 'A', 'e\u0301', '/', '.', ':'];
const longer = (texts) => texts.flatMap((text) => LETTERS.map((letter) => text + letter));
const TEXTS = [LETTERS, longer(LETTERS), longer(longer(LETTERS)), ['a/b/a', 'a/a/b', 'b/a.b', 'a/b/']].flat();

it.each(['path', 'text'])('says nothing of two %s globs that the kernel contradicts', (kind) => {
  const glob = fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 3 }).map((pieces) => pieces.join(''));
  const catalog = { toolPaths: kind === 'path' ? { t: { x: 'read' } } : {} };
  const entry = (pattern) => ({ tool: 't', args: [{ name: 'x', globs: [pattern] }] });
  const texts = kind === 'path' ? [...new Set(TEXTS.map(normalisePath))].filter((path) => path !== undefined) : TEXTS;
  const calls = texts.map((x) => ({ tool: 't', args: { x }, uses: [{ argument: 'x', path: x }] }));
  const granted = (pattern, call) => ['a', 'b/a'].some((v) => grantMatches(catalog, entry(pattern), call, { v }).value);
  const denied = (pattern, call) => denialMatches(catalog, entry(pattern), call, { v: 'b/a' });
  let claims = 0;
  for (const [one, other] of fc.sample(fc.tuple(glob, glob), { seed: 21, numRuns: Number(process.env.RUNS ?? 700) })) {
    const [apart, inside] = [areApart(one, other, kind), isInside(one, other, kind)];
    if (!apart && !inside) continue;
    claims++;
    const wrong = calls.find((call) =>
      denied(other, call) ? apart && granted(one, call) : inside && (granted(one, call) || denied(one, call)),
    );
    expect(wrong?.args.x, JSON.stringify({ one, other, apart, inside })).toBeUndefined();
  }
  expect(claims).toBeGreaterThan(100);
});
