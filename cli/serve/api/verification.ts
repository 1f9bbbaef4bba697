import * as z from 'zod';
import type { InputOf } from '#core/api/contract.ts';
import { operation, type Operation } from './operation.ts';
import { paging, SHAPES, waiting } from './shapes.ts';

const artifact = z.string().optional().describe('This Artifact and all that it needs. Default: all.');

function planFor(artifactId?: string): Pick<InputOf<'runs.start'>, 'selection' | 'recursive'> {
  return artifactId === undefined ? {} : { selection: { kind: 'artifact', artifactId }, recursive: true };
}

export const VERIFICATION_OPERATIONS: Operation[] = [
  operation({
    id: 'getVerificationStatus',
    method: 'get',
    path: '/artifacts',
    summary: 'Say whether the Artifacts are satisfied, and run no check',
    query: z.object({ artifact }),
    answer: z.object({
      satisfied: z.boolean(),
      artifacts: z.array(z.object({ id: z.string(), state: z.string(), satisfied: z.boolean() })),
    }),
    handle: ({ call, query }) => call('artifacts.status', planFor(query.artifact)),
  }),
  operation({
    id: 'startRun',
    method: 'post',
    path: '/runs',
    summary: 'Verify. The Run ends once only sign-offs remain',
    query: waiting,
    headers: { 'Idempotency-Key': 'A request that is sent again under the same key gives the same Run.' },
    body: z.strictObject({ artifact, force: z.boolean().optional(), profile: z.string().optional() }),
    answer: SHAPES.Run,
    async handle({ c, call, query, body: { artifact, ...options } }) {
      const requestKey = c.req.header('idempotency-key');
      const { id } = await call('runs.start', { ...planFor(artifact), ...options, requestKey, unattended: true });
      await call('runs.wait', { id, timeoutMs: Math.round(query.wait * 1000) });
      return call('runs.overview', { id });
    },
  }),
  operation({
    id: 'listRuns',
    method: 'get',
    path: '/runs',
    summary: 'List Runs, newest first',
    query: paging,
    answer: z.object({ runs: z.array(SHAPES.Run) }),
    handle: async ({ call, query }) => ({ runs: await call('runs.list', query) }),
  }),
  operation({
    id: 'getRun',
    method: 'get',
    path: '/runs/{id}',
    summary: 'Read a Run, with every result',
    query: waiting,
    answer: SHAPES.Run,
    async handle({ call, params, query }) {
      await call('runs.wait', { ...params, timeoutMs: Math.round(query.wait * 1000) });
      return call('runs.show', params);
    },
  }),
  operation({
    id: 'cancelRun',
    method: 'post',
    path: '/runs/{id}/cancel',
    summary: 'Cancel a Run',
    answer: SHAPES.Run,
    handle: ({ call, params }) => call('runs.cancel', params).then(() => call('runs.overview', params)),
  }),
];
