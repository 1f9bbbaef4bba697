import fc from 'fast-check';
import { expect, it } from 'vitest';
import { NO_DAMAGE, crashScenario } from '../testing/crash-scenario.ts';

it(
  'repeats no effect and loses no step when a real process is killed at each kind of commit',
  { timeout: 1_200_000 },
  async () => {
    const whole = await crashScenario();
    await whole.finish();
    expect(whole.damage()).toEqual(NO_DAMAGE);

    // Every point around an outside effect, and a seeded pick among the points of each other name.
    const byName = Map.groupBy(new Set(whole.points()), (point) => point.split('#')[0]);
    const points = [...byName].flatMap(([name, same]) =>
      /^before .*call\.finished.*mail__/.test(name)
        ? same
        : fc.sample(fc.constantFrom(...same), { seed: 7, numRuns: 1 }),
    );
    expect(points.length).toBeGreaterThan(30);

    const lane = async () => {
      for (let killAt; (killAt = points.shift());) {
        const run = await crashScenario();
        expect({ killAt, deaths: await run.finish({ killAt }), ...run.damage() }).toEqual({
          killAt,
          deaths: 1,
          ...NO_DAMAGE,
        });
      }
    };
    await Promise.all([lane(), lane()]);
  },
);
