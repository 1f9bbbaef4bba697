import * as z from 'zod';
import { journalOf } from '#core/adapters/journal/open.ts';
import { OUTCOMES } from '#core/domain/session/statistics.ts';
import { FIGURES } from '#core/domain/session/tally.ts';
import { method } from '../requests/method.ts';

const period = z.object({
  workflow: z.string(),
  since: z.number().optional(),
  until: z.number().optional(),
  version: z.string().optional(),
});

export const methods = {
  get: method('read', period, (input, { workspace }) => journalOf(workspace).statistics(input)),

  /** The sessions behind a figure: how many, and the first `limit` with their shares of it. */
  sessions: method(
    'read',
    period.extend({
      state: z.string().optional(),
      figure: z.enum(FIGURES).optional(),
      to: z.string().optional(),
      outcome: z.enum(OUTCOMES).optional(),
      limit: z.int().min(1).default(100),
    }),
    ({ limit, ...input }, { workspace }) => journalOf(workspace).sessionsBehind(input, limit),
  ),
};
