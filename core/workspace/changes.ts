import { addAbortListener } from 'node:events';
import type { Topic } from '#core/platform/events.ts';
import type { Workspace } from './core.ts';

/** Nothing need announce what another process does. */
const LOOK_AGAIN_MS = 1000;

/** Yields at once, and then whenever the thing with this key may have changed, until `signal` aborts or the workspace closes. */
export async function* changesTo(
  workspace: Workspace,
  topic: Topic,
  key: string,
  signal?: AbortSignal,
): AsyncGenerator<void> {
  const over = AbortSignal.any([workspace.closing, ...(signal ? [signal] : [])]);
  let next = Promise.withResolvers<void>();
  const wake = (): void => next.resolve();
  using _timer = setInterval(wake, LOOK_AGAIN_MS);
  const unsubscribe = workspace.core.events.subscribe((event) => {
    if (event.type === 'changed' && event.topic === topic && (event.key ?? key) === key) wake();
  });
  using _listening = addAbortListener(over, wake);
  try {
    do {
      next = Promise.withResolvers();
      yield;
      if (!over.aborted) await next.promise;
    } while (!over.aborted);
  } finally {
    unsubscribe();
  }
}

/** Does `work` with a signal that aborts after `ms`. Unlike `AbortSignal.timeout`, it leaves no timer behind. */
export async function withDeadline<T>(ms: number | 'unlimited', work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const late = new AbortController();
  const timer = ms === 'unlimited' ? undefined : setTimeout(() => late.abort(), ms);
  return work(late.signal).finally(() => clearTimeout(timer));
}
