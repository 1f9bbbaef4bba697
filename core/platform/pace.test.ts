import { expect, it, onTestFinished, vi } from 'vitest';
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

it('lets nobody overtake work that is waiting for its turn', async () => {
  // The clock stops once the present slice is over, so the next one never is.
  const later = performance.now() + 20;
  const clock = vi.spyOn(performance, 'now').mockReturnValue(later);
  onTestFinished(() => clock.mockRestore());
  const order = [];
  const first = pace().then(async () => {
    order.push('first');
    await pace();
    order.push('first again');
  });
  await Promise.all([first, pace().then(() => order.push('second'))]);
  expect(order).toEqual(['first', 'second', 'first again']);
});
