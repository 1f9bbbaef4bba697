import * as z from 'zod';

/** What `status` and `verify` both take through the API. */
export const planInput = z.object({
  selection: z
    .discriminatedUnion('kind', [
      z.object({ kind: z.literal('all') }),
      z.object({ kind: z.literal('artifact'), artifactId: z.string() }),
      z.object({ kind: z.literal('eval'), evalId: z.string() }),
      z.object({ kind: z.literal('artifacts'), artifactIds: z.array(z.string()).min(1).max(100_000) }),
      z.object({ kind: z.literal('evals'), evalIds: z.array(z.string()).min(1).max(100_000) }),
    ])
    .default({ kind: 'all' }),
  recursive: z.boolean().optional(),
  force: z.boolean().optional(),
  profile: z.string().optional(),
  fingerprintJobs: z.int().min(1).optional(),
});
