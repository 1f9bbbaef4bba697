import * as z from 'zod/mini';

export const count = z.int().check(z.gte(0));
export const positive = z.int().check(z.gte(1));
const ids = z.array(z.string()).check(z.minLength(1), z.maxLength(100_000));

/** What `status` and `verify` both take through the API. */
export const planInput = z.object({
  selection: z._default(
    z.discriminatedUnion('kind', [
      z.object({ kind: z.literal('all') }),
      z.object({ kind: z.literal('artifact'), artifactId: z.string() }),
      z.object({ kind: z.literal('eval'), evalId: z.string() }),
      z.object({ kind: z.literal('artifacts'), artifactIds: ids }),
      z.object({ kind: z.literal('evals'), evalIds: ids }),
    ]),
    { kind: 'all' },
  ),
  recursive: z.optional(z.boolean()),
  force: z.optional(z.boolean()),
  profile: z.optional(z.string()),
  fingerprintJobs: z.optional(positive),
});
