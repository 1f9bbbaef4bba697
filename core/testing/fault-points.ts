import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { onTestFinished } from 'vitest';

/** Holds the work up at the first fault point `name` whose detail `fits`, and does `act`. Never getting there fails the test. */
export function atFaultPoint(name, act, fits = () => true) {
  const stop = () => unsubscribe('signalbox:fault-point', listen);
  function listen(point) {
    if (point.name !== name || !fits(point.detail)) return;
    stop();
    point.pending.push(Promise.try(act));
  }
  subscribe('signalbox:fault-point', listen);
  onTestFinished(() => {
    if (stop()) throw new Error(`The fault point ${name} was never reached.`);
  });
}

/** For `before-commit` and `after-commit`: whether the commit has an event of this type. */
export const holding = (type) => (commits) =>
  commits.some(({ entries }) => entries.some(({ events }) => events.some((event) => event.type === type)));
