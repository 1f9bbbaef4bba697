import * as z from 'zod';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** The instant that a wait's `until` names. A time with no offset is UTC, which is the clock that the model sees. */
export function resumeTime(until: string, nowMs: number): string | undefined {
  const [, count, unit = ''] = /^([1-9]\d*)(ms|s|m|h|d)$/.exec(until) ?? [];
  const [, day, time = 'T00:00', offset = 'Z'] =
    /^(.{10})(?:(T\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/.exec(until) ?? [];
  const due = count
    ? new Date(nowMs + Number(count) * (UNIT_MS[unit] ?? 0))
    : new Date(z.iso.date().safeParse(day).success ? `${day}${time}${offset}` : Number.NaN);
  // Later years have a sign in ISO form, and would sort as the past.
  return due.getUTCFullYear() <= 9999 ? due.toISOString() : undefined;
}
