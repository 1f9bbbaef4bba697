import type { CoreEvent, Topic } from '#core/platform/events.ts';

/** The changes that make a query's answer stale. */
export interface Watch {
  topics: readonly Topic[];
  /** Only changes to this session id, Run id, file or folder. A change that names no key always counts. */
  key?: string;
  /** Unset, changes in any workspace count. */
  workspace?: string;
}

export function isStaleAfter(watch: Watch, event: Extract<CoreEvent, { type: 'changed' }>): boolean {
  if (!watch.topics.includes(event.topic)) return false;
  if (watch.workspace && event.workspace && watch.workspace !== event.workspace) return false;
  if (watch.key === undefined || event.key === undefined) return true;
  return `${event.key}/`.startsWith(`${watch.key}/`) || watch.key.startsWith(`${event.key}/`);
}
