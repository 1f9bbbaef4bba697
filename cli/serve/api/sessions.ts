import type { Context } from 'hono';
import { streamSSE } from 'hono/streaming';
import * as z from 'zod';
import { EVENT_ID, followEvents } from '#core/api/following.ts';
import { jsonObject } from '#core/api/requests/session-inputs.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Outcome } from '#core/domain/session/outcome.ts';
import { STATUSES } from '#core/domain/session/session.ts';
import { type Asked, operation, type Operation } from './operation.ts';
import { paging, SHAPES, waiting } from './shapes.ts';

/** Proxies close a connection that stays silent. */
const HEARTBEAT_MS = 15_000;

const input = z.strictObject({
  message: z.string().optional().describe('What the agent is asked.'),
  variables: jsonObject.optional(),
  files: z.record(z.string(), SHAPES.Attachment).optional().describe('By variable, which gets the path of the copy.'),
  callback: z.string().optional().describe('Where to post the outcome when the turn ends.'),
});
const start = input.extend({
  session: z.string().optional().describe('Continue this session, or start it under this id.'),
});
const trigger = z.string().default('manual');

const GIVES_OUTCOME = { method: 'post', query: waiting, answer: SHAPES.Outcome, mayBeRunning: true } as const;
const TAKES_INPUT = {
  ...GIVES_OUTCOME,
  headers: { 'Idempotency-Key': 'A request that is sent again under the same key is taken once.' },
};

function termsOf({ c, query }: Pick<Asked<'', { wait: number }, unknown>, 'c' | 'query'>): {
  key?: string;
  waitMs: number;
} {
  return { key: c.req.header('idempotency-key'), waitMs: query.wait * 1000 };
}

function outcomeOrRunning(
  c: Context,
  { sessionId, duplicate, outcome }: { sessionId: string; duplicate?: boolean; outcome?: Outcome },
): Outcome | Response {
  const location = `/api/v1/sessions/${encodeURIComponent(sessionId)}/outcome`;
  return outcome ?? c.json({ sessionId, status: 'running', duplicate }, 202, { location });
}

async function outcomeOf({
  c,
  call,
  params,
  query,
}: Asked<'{session}', { wait: number }, unknown>): Promise<Outcome | Response> {
  const outcome = await call('programs.outcome', { ...params, waitMs: query.wait * 1000 });
  return outcomeOrRunning(c, { sessionId: params.session, outcome });
}

/** `openapi.json` lists it once for each trigger, with that trigger's types. */
export const startTrigger: Operation = operation({
  ...TAKES_INPUT,
  id: 'startTrigger',
  path: '/workflows/{workflow}/triggers/{trigger}',
  summary: 'Start a session with one trigger',
  body: start,
  handle: async (asked) =>
    outcomeOrRunning(asked.c, await asked.call('programs.send', { ...asked.body, ...asked.params, ...termsOf(asked) })),
});

export const SESSION_OPERATIONS: Operation[] = [
  operation({
    id: 'listWorkflows',
    method: 'get',
    path: '/workflows',
    summary: 'List the workflows',
    answer: z.object({ workflows: z.array(SHAPES.Workflow) }),
    handle: async ({ call }) => ({ workflows: await call('workflows.list', {}) }),
  }),
  operation({
    ...TAKES_INPUT,
    id: 'startSession',
    path: '/workflows/{workflow}/sessions',
    summary: 'Start a session',
    body: start.extend({ trigger }),
    handle: async (asked) =>
      outcomeOrRunning(
        asked.c,
        await asked.call('programs.send', { ...asked.body, ...asked.params, ...termsOf(asked) }),
      ),
  }),
  startTrigger,
  operation({
    id: 'listSessions',
    method: 'get',
    path: '/sessions',
    summary: 'List sessions, most recently changed first',
    query: paging.extend({
      workflow: z.string().optional(),
      status: z.enum(STATUSES).optional(),
      search: z.string().optional(),
    }),
    answer: z.object({ sessions: z.array(SHAPES.Summary) }),
    async handle({ call, query: { status, limit, offset, ...filter } }) {
      const found = await call('sessions.list', { ...filter, statuses: status && [status], limit: offset + limit });
      return { sessions: found.slice(offset) };
    },
  }),
  operation({
    id: 'getSession',
    method: 'get',
    path: '/sessions/{session}',
    summary: 'Read a session as it stands',
    answer: SHAPES.Session,
    handle: ({ call, params }) => call('sessions.get', params),
  }),
  operation({
    ...GIVES_OUTCOME,
    id: 'getOutcome',
    method: 'get',
    path: '/sessions/{session}/outcome',
    summary: 'Get the outcome of a session that has parked or finished',
    handle: outcomeOf,
  }),
  operation({
    id: 'streamEvents',
    method: 'get',
    path: '/sessions/{session}/events',
    summary: "Stream a session's events until it finishes",
    query: z.object({
      after: z.string().regex(EVENT_ID).optional().describe('The id of the last event that was read.'),
    }),
    headers: { 'Last-Event-ID': 'As `after`, which it outranks.' },
    answer: 'text/event-stream',
    handle: streamEvents,
  }),
  operation({
    ...TAKES_INPUT,
    id: 'sendMessage',
    path: '/sessions/{session}/messages',
    summary: 'Give a session a new turn, the input that it waits for, or a question about its decision',
    body: input.extend({ trigger }),
    handle: async (asked) =>
      outcomeOrRunning(
        asked.c,
        await asked.call('programs.send', { ...asked.body, ...asked.params, ...termsOf(asked) }),
      ),
  }),
  operation({
    ...TAKES_INPUT,
    id: 'deliver',
    path: '/sessions/{session}/deliveries',
    summary: 'Wake a session that waits for input',
    body: input.extend({ trigger: z.string(), request: z.string().optional().describe('End this wait only.') }),
    handle: async (asked) =>
      outcomeOrRunning(
        asked.c,
        await asked.call('programs.deliver', { ...asked.body, ...asked.params, ...termsOf(asked) }),
      ),
  }),
  operation({
    id: 'cancelSession',
    method: 'post',
    path: '/sessions/{session}/cancel',
    summary: "End a session's open turn",
    answer: SHAPES.Outcome,
    handle: async ({ c, call, params }) =>
      outcomeOrRunning(c, await call('sessions.cancel', { ...params, wait: true })),
  }),
  operation({
    ...GIVES_OUTCOME,
    id: 'resumeSession',
    path: '/sessions/{session}/resume',
    summary: 'Continue a session that was interrupted, or whose turn ended in an error',
    handle: (asked) => asked.call('sessions.resume', asked.params).then(() => outcomeOf(asked)),
  }),
  operation({
    id: 'listFiles',
    method: 'get',
    path: '/sessions/{session}/files',
    summary: "List a session's files",
    answer: z.object({ files: z.array(z.object({ path: z.string(), hash: z.string(), bytes: z.int() })) }),
    handle: async ({ call, params }) => ({ files: await call('programs.files', params) }),
  }),
  operation({
    id: 'getFile',
    method: 'get',
    path: '/sessions/{session}/files/{path}',
    summary: "Fetch one of a session's files",
    answer: 'application/octet-stream',
    handle: async ({ call, params }) => download(Buffer.from((await call('programs.file', params)).base64, 'base64')),
  }),
];

/** A model may have written it, so no browser is to show it as a page of this site. */
export function download(content: Uint8Array): Response {
  return new Response(content as Uint8Array<ArrayBuffer>, {
    headers: {
      'content-type': 'application/octet-stream',
      'content-disposition': 'attachment',
      'x-content-type-options': 'nosniff',
    },
  });
}

async function streamEvents({
  c,
  call,
  workspace,
  params,
  query,
}: Asked<'{session}', { after?: string }, unknown>): Promise<Response> {
  const after = c.req.header('last-event-id') || query.after;
  if (after && !EVENT_ID.test(after))
    throw new SignalboxError('usage', 'Last-Event-ID must be the id of an event, such as 12.0.');
  const left = new AbortController();
  c.env.outgoing.once('close', () => left.abort());
  // Asked before the stream opens, so that a refusal has its status.
  await call('sessions.summary', params);
  const batches = followEvents(call, workspace, params.session, { after, signal: left.signal });
  let next = await batches.next();
  if (after && next.value?.isLast && next.value.events.length === 0) {
    await batches.return(undefined);
    // This tells an EventSource not to connect again.
    return c.body(null, 204);
  }
  return streamSSE(c, async (stream) => {
    try {
      for (let wroteAt = -Infinity; !next.done; next = await batches.next()) {
        const { events } = next.value;
        if (events.length === 0 && performance.now() - wroteAt < HEARTBEAT_MS) continue;
        await stream.write(
          events.map((event) => `id: ${event.id}\ndata: ${JSON.stringify(event)}\n\n`).join('') || ':\n\n',
        );
        wroteAt = performance.now();
      }
    } catch {
      // The session was deleted, or cannot be read. The client's next request is told why.
      c.env.outgoing.destroy();
    }
  });
}
