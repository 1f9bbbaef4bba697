import { Cron } from 'croner';
import { type NewFiring, type StoredSchedule, storeOf } from '#core/adapters/automation/store.ts';
import { messageOf } from '#core/domain/basics/errors.ts';
import type { Config } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { firingId, isLate, sealedFiring } from './firings.ts';
import { addressed } from './requests.ts';

type Schedule = Config['schedules'][string];
type Timing = Pick<Schedule, 'cron' | 'timezone'>;

/** A schedule in words with its next times, or why it has none. */
export function readTiming(
  { cron, timezone }: Timing,
  now: number,
  count = 1,
): { next: number[]; words?: string; problem?: string } {
  try {
    new Intl.DateTimeFormat('en', { timeZone: timezone }).format(now);
  } catch {
    return { next: [], problem: `"${timezone}" is not a time zone. Use a name such as Europe/Paris or UTC.` };
  }
  try {
    const pattern = new Cron(cron.trim(), { timezone });
    const next = pattern.nextRuns(count, new Date(now)).map(Number);
    return next.length > 0
      ? { next, words: pattern.describe()?.replace(/\.$/, '') }
      : { next, problem: `"${cron}" never comes due.` };
  } catch (error) {
    const cause = messageOf(error)
      .replace(/^Cron\w+: /, '')
      .replace(/\.$/, '');
    return {
      next: [],
      problem: `"${cron}" is not a cron expression: ${cause}. For 09:00 on weekdays, write "0 9 * * 1-5".`,
    };
  }
}

function ruleOf({ cron, timezone = new Intl.DateTimeFormat().resolvedOptions().timeZone }: Timing): string {
  return `${cron} ${timezone}`;
}

/**
 * Stores a firing for each schedule that is due, in the transaction that moves its due time on. However many times
 * were missed, it fires once. Gives whether anything changed.
 */
export async function fireDueSchedules(
  workspace: Workspace,
  schedules: Config['schedules'],
  now: number,
  runningSince: number,
): Promise<boolean> {
  const store = storeOf(workspace);

  const isSettled = ({ name, rule, setAt, dueAt }: StoredSchedule): boolean =>
    Object.hasOwn(schedules, name) && rule === ruleOf(schedules[name]!) && setAt <= now && now < (dueAt ?? Infinity);
  const seen = await store.schedules();
  if (seen.length === Object.keys(schedules).length && seen.every(isSettled)) return false;

  const stored = new Map(seen.map((row) => [row.name, row]));
  const moves = Object.entries(schedules).map(async ([name, schedule]) => {
    const rule = ruleOf(schedule);
    const row = stored.get(name);
    if (row && isSettled(row)) return;
    // After the clock is set back, a time that has fired comes due again. Its id keeps it from firing twice.
    const [next] = readTiming(schedule, now).next;
    const dueAt = row?.rule === rule ? row.dueAt : null;
    const due =
      dueAt !== null && dueAt <= now
        ? firingOfSchedule(workspace, name, schedule, { dueAt, late: isLate(dueAt, now, runningSince) })
        : undefined;
    await store.moveSchedule(row, { name, rule, setAt: now, dueAt: next ?? null }, due);
  });
  await Promise.all([...moves, store.keepOnly('schedules', Object.keys(schedules))]);
  return true;
}

/** `key` tells it from the schedule's other firings. */
export function firingOfSchedule(
  workspace: Workspace,
  name: string,
  schedule: Schedule,
  { dueAt, late, key = dueAt }: { dueAt: number; late: boolean; key?: string | number },
): NewFiring {
  const { workflow, trigger, variables = {} } = schedule;
  const message =
    schedule.message ??
    `The schedule "${name}" came due at ${new Date(dueAt).toISOString()}${late ? ', and is running late' : ''}.`;
  const id = firingId('schedule', name, key);
  const request = addressed(workspace, id, { workflow, trigger, message, variables });
  return sealedFiring(workspace, { id, kind: 'schedule', name, dueAt, late, ...request });
}
