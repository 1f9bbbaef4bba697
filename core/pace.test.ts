import { expect, it } from 'vitest';
import { pace } from './pace.ts';

it('lets a timer fire during long work, and lets no piece of work starve another', async () => {
  const order = [];
  const work = async (name) => {
    for (let piece = 0; piece < 2; piece++) {
      await pace();
      order.push(name);
      setTimeout(() => order.push('timer'));
      // Longer than a slice.
      for (const until = performance.now() + 15; performance.now() < until;);
    }
  };
  await Promise.all([work('a'), work('b')]);
  expect(order).toEqual(['a', 'timer', 'b', 'timer', 'a', 'timer', 'b']);
});
