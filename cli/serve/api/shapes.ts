// What programs may rely on in an answer. Answers can hold more, and the compiler checks that they hold this.
import * as z from 'zod';
import { STATUSES } from '#core/domain/session/session.ts';

const text = z.string();
const status = z.enum(STATUSES);
const variables = z.record(text, z.object({ value: z.unknown(), locked: z.boolean() }));
const choice = z.object({ to: text, description: text, type: text.optional() });
const ending = {
  exit: z.object({ success: z.boolean(), code: text.optional(), reason: text.optional() }).optional(),
  rejected: text.optional(),
  stoppedShort: z.boolean().optional().describe('The agent answered in text, in a state that is not an end.'),
  usage: z
    .object({
      calls: z.int(),
      inputTokens: z.int().optional(),
      outputTokens: z.int().optional(),
      costUsd: z.number().optional(),
    })
    .optional(),
};

const pending = z
  .object({
    id: text.describe('The id of the request in the inbox.'),
    kind: text,
    state: text,
    instructions: text.optional(),
    reason: text.optional(),
    transitions: z.array(choice).optional(),
  })
  .describe('What a parked session waits for.');

const Summary = z.object({
  sessionId: text,
  workflow: text,
  title: text.optional(),
  status,
  workflowState: text,
  createdAt: z.int().describe('Epoch milliseconds.'),
  updatedAt: z.int(),
  stop: z
    .object({ retryAt: z.number().optional() })
    .optional()
    .describe('A fault stopped it. With `retryAt`, it goes on by itself.'),
  ...ending,
});

export const SHAPES = {
  Refusal: z.object({ error: text, code: text }),
  Running: z.object({ sessionId: text, status: z.literal('running'), duplicate: z.boolean().optional() }),
  Summary,
  Session: Summary.extend({ variables, pending: pending.optional() }),
  Outcome: z.object({
    sessionId: text,
    kind: z.enum(['completed', 'parked', 'failed', 'rejected']),
    status,
    state: text,
    reply: text,
    pending: pending.optional(),
    variables,
    messages: z.array(z.object({ role: z.enum(['user', 'assistant', 'tool', 'runtime']), text })),
    auditTrail: z.array(z.object({ to: text, kind: text, reason: text.optional(), ts: z.int() })),
    ...ending,
  }),
  Attachment: z.strictObject({ name: text, base64: z.base64() }),
  Workflow: z.object({
    slug: text,
    title: text.optional(),
    disabled: z.boolean(),
    errors: z.int(),
    triggers: z.array(z.object({ id: text, description: text.optional() })),
  }),
  InboxItem: z.object({
    id: text,
    kind: text,
    title: text,
    subject: text.optional(),
    source: text.describe('The workflow that asks, or the eval.'),
    session: text.optional(),
    askedAt: text,
    choices: z.array(choice),
  }),
  Evidence: z.object({ path: text, hash: text.optional(), bytes: z.int().optional() }),
  Run: z.object({
    id: text,
    status: text.describe('RUNNING until it ends. Only GREEN means satisfied.'),
    requests: z.array(z.object({ id: text, evalId: text, status: text })).optional(),
  }),
};

export const waiting = z.object({
  wait: z.coerce.number().min(0).max(600).default(0).describe('How many seconds to wait for the outcome.'),
});

export const paging = z.object({
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  offset: z.coerce.number().int().min(0).default(0),
});
