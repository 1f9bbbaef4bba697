import type { Transport } from '#core/api/contract.ts';
import type { CoreEvent } from '#core/platform/events.ts';

const HOLD_MS = 1000;

/**
 * Delivers events once a second while the user drags something. A busy session would otherwise redraw its views ten
 * times a second, and each time cost the drag a frame.
 */
export function yieldingToDrags(transport: Transport, pointer: EventTarget): Transport {
  const listeners = new Set<(event: CoreEvent) => void>();
  const held: CoreEvent[] = [];
  let timer: ReturnType<typeof setTimeout> | undefined;

  function release(): void {
    clearTimeout(timer);
    timer = undefined;
    for (const event of held.splice(0)) for (const listener of listeners) listener(event);
  }

  function holdWhileDragging(event: Event): void {
    if ((event as PointerEvent).buttons !== 0) timer ??= setTimeout(release, HOLD_MS);
  }

  pointer.addEventListener('pointermove', holdWhileDragging, { capture: true });
  pointer.addEventListener('pointerup', release, { capture: true });
  transport.subscribe((event) => {
    held.push(event);
    if (timer === undefined) release();
  });
  return {
    call: (request) => transport.call(request),
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}
