import { join } from 'node:path';
import * as z from 'zod';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { readTextIfPresent } from '#core/platform/storage/files.ts';
import { savePrivately } from '#core/platform/storage/private-file.ts';

const limits = z.strictObject({
  /** How many reviews may use a backend at once, on the whole machine. */
  backends: z.record(z.string(), z.int().min(1).max(100_000)).default({}),
  /** For how many days finished sessions and ended Runs are kept. By default, for ever. */
  keepDays: z.number().positive().optional(),
  /** The bytes of Agent conversations that `prune` keeps. */
  agentSessions: z
    .int()
    .min(0)
    .default(1024 ** 3),
});

export function readLimits(home: string): z.output<typeof limits> {
  const path = join(home, 'limits.json');
  try {
    return limits.parse(JSON.parse(readTextIfPresent(path) ?? '{}'));
  } catch (error) {
    throw new SignalboxError(
      'bad-limits',
      `${path}: ${error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)}`,
    );
  }
}

/** Leaves the file's other keys as they are. */
export function setKeepDays(home: string, keepDays: number | undefined): void {
  readLimits(home);
  const path = join(home, 'limits.json');
  const written: object = JSON.parse(readTextIfPresent(path) ?? '{}');
  savePrivately(path, `${JSON.stringify({ ...written, keepDays }, null, 2)}\n`);
}
