import { join } from 'node:path';
import * as z from 'zod';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { readTextIfPresent } from '#core/platform/storage/files.ts';

const limits = z.strictObject({
  /** How many reviews may use a backend at once, on the whole machine. */
  backends: z.record(z.string(), z.int().min(1).max(100_000)).default({}),
  /** For how many days an ended Run is kept. By default, for ever. */
  runDays: z.number().positive().optional(),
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
