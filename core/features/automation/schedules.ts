import { Cron } from 'croner';
import { messageOf } from '#core/domain/basics/errors.ts';
import type { Config } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { addFiring, countWaiting, firingId, isLate } from './firings.ts';
import { addressed } from './requests.ts';
import { storeOf } from './store.ts';

type Schedule = Config['schedules'][string];
type Timing = Pick<Schedule, 'cron' | 'timezone'>;

interface StoredSchedule {
  name: string;
  rule: string;
  set_at: number;
  due_at: number | null;
}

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
export function fireDueSchedules(
  workspace: Workspace,
  schedules: Config['schedules'],
  now: number,
  runningSince: number,
): boolean {
  const store = storeOf(workspace);
  const all = 'SELECT * FROM schedules';
  const isSettled = ({ name, rule, set_at, due_at }: StoredSchedule): boolean =>
    Object.hasOwn(schedules, name) && rule === ruleOf(schedules[name]!) && set_at <= now && now < (due_at ?? Infinity);
  const seen = store.read((db) => db.sql<StoredSchedule>(all).all());
  if (seen.length === Object.keys(schedules).length && seen.every(isSettled)) return false;

  store.write((db) => {
    const stored = new Map(
      db
        .sql<StoredSchedule>(all)
        .all()
        .map((row) => [row.name, row]),
    );
    db.sql('DELETE FROM schedules WHERE name NOT IN (SELECT key FROM json_each(?))').run(JSON.stringify(schedules));
    for (const [name, schedule] of Object.entries(schedules)) {
      const rule = ruleOf(schedule);
      const row = stored.get(name);
      if (row && isSettled(row)) continue;
      // After the clock is set back, a time that has fired comes due again. Its id keeps it from firing twice.
      const [next] = readTiming(schedule, now).next;
      db.sql('REPLACE INTO schedules VALUES (?, ?, ?, ?)').run(name, rule, now, next);

      const dueAt = row?.rule === rule ? row.due_at : null;
      // While one firing still waits its turn, more would only pile up behind it.
      if (dueAt === null || dueAt > now || countWaiting(db, 'schedule', name) > 0) continue;
      const late = isLate(dueAt, now, runningSince);
      const { workflow, trigger, variables = {} } = schedule;
      const message =
        schedule.message ??
        `The schedule "${name}" came due at ${new Date(dueAt).toISOString()}${late ? ', and is running late' : ''}.`;
      const id = firingId('schedule', name, dueAt);
      addFiring(workspace, db, {
        id,
        kind: 'schedule',
        name,
        dueAt,
        late,
        ...addressed(workspace, id, { workflow, trigger, message, variables }),
      });
    }
  });
  return true;
}
