import { service } from '#core/platform/scope.ts';
import type { Workspace } from '../core.ts';
import { log } from './log.ts';

type Labels = Record<string, string>;

/** What this process counts, each under a metric of its own. */
export type Counted = 'firings' | 'outcomes';

/** By the labels' JSON. */
export const countersOf = service((_workspace: Workspace): Record<Counted, Map<string, number>> => ({
  firings: new Map(),
  outcomes: new Map(),
}));

/** Counts something under `labels`, of which there are few, and logs it with its particulars. `error` makes it an error. */
export function record(
  workspace: Workspace,
  counted: Counted,
  labels: Labels,
  { message, ...particulars }: { message: string; session: string; error?: string } & Record<string, unknown>,
): void {
  const { core, root, closing } = workspace;
  // A command says all this itself.
  if (core.host.kind === 'cli' || closing.aborted) return;
  const counts = countersOf(workspace)[counted];
  const key = JSON.stringify(labels);
  counts.set(key, (counts.get(key) ?? 0) + 1);
  log(core, particulars.error === undefined ? 'info' : 'error', message, {
    workspace: root,
    ...labels,
    ...particulars,
  });
}
