import { expect, it, onTestFinished, vi } from 'vitest';
import { Emitter } from '#core/platform/events.ts';
import { yieldingToDrags } from './pacing.ts';

it('holds events during a drag, and delivers them all, in order, within a second or on release', () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const [core, pointer, heard] = [new Emitter(), new EventTarget(), []];
  const move = (buttons) => pointer.dispatchEvent(Object.assign(new Event('pointermove'), { buttons }));
  yieldingToDrags(core, pointer).subscribe((event) => heard.push(event));

  move(0);
  core.emit(1);
  move(1);
  core.emit(2);
  core.emit(3);
  expect(heard).toEqual([1]);
  vi.advanceTimersByTime(1000);
  expect(heard).toEqual([1, 2, 3]);

  move(1);
  core.emit(4);
  pointer.dispatchEvent(new Event('pointerup'));
  expect(heard).toEqual([1, 2, 3, 4]);
});
