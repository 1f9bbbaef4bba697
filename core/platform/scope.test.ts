import { expect, it } from 'vitest';
import { Scope, service } from './scope.ts';

it('closes its services last first, opens no more meanwhile, and has none afterwards', async () => {
  const scope = new Scope();
  const seen = [];
  const unopened = service(() => ({}));
  const first = service(() => ({ [Symbol.dispose]: () => seen.push('first') }));
  const second = service(() => ({
    [Symbol.dispose]() {
      seen.push(first(scope) && 'second');
      expect(() => unopened(scope)).toThrow(expect.objectContaining({ code: 'closed' }));
    },
  }));
  for (const open of [first, second]) open(scope);
  await scope.close();
  expect(seen).toEqual(['second', 'first']);
  expect(() => first(scope)).toThrow(expect.objectContaining({ code: 'closed' }));
});

it('ends what waited for work that outlasts it, however that work ends', async () => {
  const scope = new Scope();
  expect(await scope.whileOpen(Promise.resolve(1))).toBe(1);
  const closed = scope.close();
  for (const work of [closed, closed.then(() => Promise.reject(new Error('gone')))])
    await expect(scope.whileOpen(work)).rejects.toMatchObject({ code: 'closed' });
});
