import { storeOf } from '#core/adapters/automation/store.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { firingId, isLate } from './firings.ts';

/** A session that waits `until` some time. */
export interface Timer {
  /** Of the firing that ends this one wait. */
  id: string;
  session: string;
  workflow: string;
  title?: string;
  reason?: string;
  dueAt: number;
}

export function timerOf({
  sessionId,
  workflow,
  title,
  waitReason,
  resumeAt,
  updatedAt,
  origin,
}: Summary): Timer | undefined {
  // An imported session is a record of what happened elsewhere.
  if (!resumeAt || origin === 'import') return undefined;
  // A wait until a time that has passed is due when it begins.
  const dueAt = Math.max(Date.parse(resumeAt), updatedAt);
  return {
    id: firingId('timer', sessionId, resumeAt, updatedAt),
    session: sessionId,
    workflow,
    title,
    reason: waitReason,
    dueAt,
  };
}

/** Soonest first. The journal is where their due times are stored. */
export async function pendingTimers(workspace: Workspace, dueBy?: number): Promise<Timer[]> {
  return (await journalOf(workspace).timed(dueBy))
    .flatMap((summary) => timerOf(summary) ?? [])
    .sort((a, b) => a.dueAt - b.dueAt);
}

/** Stores a firing for each of these that has none yet. */
export async function fireDueTimers(
  workspace: Workspace,
  due: Timer[],
  now: number,
  runningSince: number,
): Promise<void> {
  if (due.length === 0) return;
  await storeOf(workspace).addFirings(
    due.map(({ id, session, dueAt }) => ({
      id,
      kind: 'timer',
      name: session,
      session,
      dueAt,
      late: isLate(dueAt, now, runningSince),
    })),
  );
}
