import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { tempWorkspace } from '#core/testing/folders.ts';
import { ModelFailure } from './failures.ts';
import { limiterOf } from './limiter.ts';

const BUSY = new ModelFailure('rate-limit', 'Too many.', { busy: true });
const DOWN = new ModelFailure('transient', 'Down.', {});

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Starts calls at once, lets an hour pass, and tells what came of each. `refuse` answers for the provider. */
async function callsTo(refuse, count, { billed = false, patienceMs = 120_000 } = {}) {
  const limiter = limiterOf(tempWorkspace().core, 'provider');
  const start = Date.now();
  const attempts = [];
  const attempt = async () => {
    const failure = refuse(attempts[attempts.push(Date.now() - start) - 1]);
    await new Promise((resolve) => setTimeout(resolve, failure ? 50 : 1000));
    return failure ? { failure, billed } : { value: 'Hi' };
  };
  const calls = Array.from({ length: count }, async () => {
    const toldAt = [];
    const onRetry = () => toldAt.push(Date.now() - start);
    const persistence = { signal: new AbortController().signal, retries: 3, patienceMs, onRetry };
    const outcome = await limiter.run(attempt, persistence).catch((error) => error.code);
    return { outcome, toldAt, endedAt: Date.now() - start };
  });
  await vi.advanceTimersByTimeAsync(3_600_000);
  return { calls: await Promise.all(calls), attempts };
}

it('brings 50 calls through two minutes of refusals, asking once for all of them meanwhile', async () => {
  const { calls, attempts } = await callsTo((at) => at < 119_000 && BUSY, 50);
  expect(calls.filter(({ outcome }) => outcome !== 'Hi')).toEqual([]);
  expect(attempts.length).toBeLessThan(120);
  // Each says that it is waiting, every few seconds.
  for (const { toldAt } of calls) expect(toldAt.length).toBeGreaterThan(40);
});

it('lets calls queue for longer than that while others get through', async () => {
  let nextAt = 0;
  const { calls } = await callsTo((at) => (at < nextAt ? BUSY : void (nextAt = at + 10_000)), 50);
  expect(calls.filter(({ outcome }) => outcome !== 'Hi')).toEqual([]);
});

it.each([BUSY, DOWN])('gives all calls up soon after two minutes of $code', async (failure) => {
  for (const { outcome, endedAt } of (await callsTo(() => failure, 50)).calls) {
    expect(outcome).toBe(failure.code);
    expect(endedAt).toBeGreaterThan(120_000);
    expect(endedAt).toBeLessThan(160_000);
  }
});

it('pays for a reply that breaks off only four times', async () => {
  expect((await callsTo(() => DOWN, 1, { billed: true })).attempts).toHaveLength(4);
});

it('gives a whole queue up within seconds when told to wait nothing out, and not for one refusal', async () => {
  const { calls } = await callsTo(() => BUSY, 200, { patienceMs: 0 });
  expect(Math.max(...calls.map(({ endedAt }) => endedAt))).toBeLessThan(15_000);
  const brief = await callsTo((at) => at < 1000 && BUSY, 200, { patienceMs: 0 });
  expect(brief.calls.filter(({ outcome }) => outcome !== 'Hi')).toEqual([]);
});
