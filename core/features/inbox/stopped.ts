import { journalOf } from '#core/adapters/journal/open.ts';
import { findSummary } from '#core/adapters/journal/read.ts';
import type { Stop } from '#core/domain/session/stop.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { Workspace } from '#core/workspace/core.ts';

/** Sessions that one cause has stopped. */
export interface StoppedGroup extends Stop {
  id: string;
  sessions: string[];
  workflows: string[];
}

interface Stopped extends Stop {
  sessionId: string;
  workflow: string;
}

/** Leaves out what differs between failures with one cause: where it struck, amounts, and the ids of requests. */
function causeOf({ reason, retryAt }: Stopped): string {
  if (retryAt !== undefined) return 'outage';
  return reason.replaceAll(/In sub-workflow '.*?': |(?<!HTTP )\b[\w.-]*\d[\w.-]*/g, '');
}

/** What an error stopped while nobody watched, less what is being resumed. */
export async function stoppedGroups(workspace: Workspace): Promise<StoppedGroup[]> {
  const [{ healerOf }, { sessionsOf }] = await Promise.all([
    import('#core/engine/inputs/healing.ts'),
    import('#core/engine/inputs/sessions.ts'),
  ]);
  const all = new Map<string, Stopped>();
  for (const { sessionId, workflow, stop } of await journalOf(workspace).stopped()) {
    if (stop) all.set(sessionId, { sessionId, workflow, ...stop });
  }
  for (const [sessionId, reason] of sessionsOf(workspace).faults) {
    const summary = await findSummary(workspace, sessionId);
    if (summary?.status === 'running' || summary?.stop)
      all.set(sessionId, { sessionId, workflow: summary.workflow, since: summary.updatedAt, reason });
  }
  const { underWay } = healerOf(workspace);
  const waiting = all.values().filter(({ sessionId, retryAt }) => retryAt !== undefined || !underWay.has(sessionId));
  return [...Map.groupBy(waiting, causeOf)].map(([cause, members]) => ({
    ...members.map(({ since, retryAt, reason }) => ({ since, retryAt, reason })).reduce(earliest),
    id: `stopped-${sha256(cause).slice(0, 12)}`,
    sessions: members.map(({ sessionId }) => sessionId),
    workflows: [...new Set(members.map(({ workflow }) => workflow))],
  }));
}

function earliest<T extends Stop>(a: T, b: T): T {
  return b.since < a.since ? b : a;
}
