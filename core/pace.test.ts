import { expect, it, onTestFinished, vi } from 'vitest';
import { pace } from './pace.ts';

it('lets nobody overtake work that is waiting for its turn', async () => {
  let now = 1e9;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  const order = [];
  const first = pace().then(async () => {
    order.push('first');
    await pace();
    order.push('first again');
  });
  now += 1;
  await Promise.all([first, pace().then(() => order.push('second'))]);
  expect(order).toEqual(['first', 'second', 'first again']);
});
