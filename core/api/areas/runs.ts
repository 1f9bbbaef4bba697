import * as z from 'zod/mini';
import { may } from '#core/domain/access/principal.ts';
import { detachRun, startDetachableRun } from '#core/verify/run/detachable.ts';
import { startRun } from '#core/verify/run/drive.ts';
import { count, planInput, positive } from '#core/verify/run/inputs.ts';
import { cancelRun, listRuns, runOverview, showRequest, showRun, waitForRun } from '#core/verify/run/views.ts';
import { method } from '../requests/method.ts';

const byId = z.object({ id: z.string() });
const runInput = z.extend(planInput, {
  jobs: z.optional(positive),
  maxExecutions: z.optional(count),
  reuseOnly: z.optional(z.array(z.enum(['runtime', 'agent', 'human']))),
  speculate: z.optional(z.boolean()),
  deferHuman: z.optional(z.boolean()),
  unattended: z.optional(z.boolean()),
  requestKey: z.optional(z.string()),
});

export const methods = {
  /** Accepts a Run, which goes on in this process. */
  start: method('operate', runInput, (options, { workspace }) => startRun(workspace, options)),

  /** For the command line: accepts a Run that can outlive this process. Call `detach` before leaving. */
  startDetachable: method('operate', runInput, (options, { workspace }) => startDetachableRun(workspace, options)),

  detach: method('operate', byId, ({ id }, { workspace }) => detachRun(workspace, id)),

  /** Newest first, each with its totals. `all` adds other projects' Runs, for an administrator. */
  list: method(
    'read',
    z.object({ all: z.optional(z.boolean()), limit: z.optional(positive), offset: z.optional(count) }),
    (page, { workspace, principal }) => listRuns(workspace, { ...page, all: page.all && may(principal, 'administer') }),
  ),

  /** A Run and its requests, light enough to fetch on every change. */
  overview: method('read', byId, ({ id }, { workspace }) => runOverview(workspace, id)),

  /** A Run with every result, and the definitions that it was accepted with. */
  show: method('read', byId, ({ id }, { workspace }) => showRun(workspace, id)),

  /** One request with its result. */
  request: method('read', byId, ({ id }, { workspace }) => showRequest(workspace, id)),

  /** The Run once it has ended, or still RUNNING after `timeoutMs`. */
  wait: method(
    'read',
    z.extend(byId, { timeoutMs: z._default(count.check(z.lte(2_147_483_647)), 600_000) }),
    ({ id, timeoutMs }, { workspace }) => waitForRun(workspace, id, AbortSignal.timeout(timeoutMs)),
  ),

  cancel: method('operate', byId, ({ id }, { workspace }) => cancelRun(workspace, id)),

  /** A request's log from `offset`, or its end. Output raises no event: while `live`, ask again from `nextOffset`. */
  logs: method(
    'read',
    z.extend(byId, {
      stream: z.enum(['stdout', 'stderr']),
      offset: z.optional(count),
      length: z._default(positive.check(z.lte(1024 * 1024)), 64 * 1024),
    }),
    async ({ id, ...range }, { workspace }) => (await import('#core/verify/run/logs.ts')).readLog(workspace, id, range),
  ),

  /** Why a request is RED or ERROR, in a few lines. */
  whyFailed: method('read', byId, async ({ id }, { workspace }) =>
    (await import('#core/verify/run/logs.ts')).whyItFailed(workspace, id),
  ),
};
