import * as z from 'zod';
import type { JsonObject } from '#core/domain/basics/json.ts';
import type { Outcome } from '#core/domain/session/outcome.ts';
import type { AcceptedInput } from '#core/engine/inputs/sessions.ts';
import { attachment } from './attachments.ts';

/** Requests arrive as JSON, so any object in one is a JSON object. */
export const jsonObject = z.record(z.string(), z.unknown()) as z.ZodType as z.ZodType<JsonObject, JsonObject>;

const MAX_CHARACTERS = 10_000_000;
const TOO_LONG = 'it is over the limit of 10,000,000 characters. Attach a file instead';

export const messageText = z.string().max(MAX_CHARACTERS, TOO_LONG);
const variableValues = jsonObject.refine((values) => JSON.stringify(values).length <= MAX_CHARACTERS, TOO_LONG);

/** What an input to a session may bring. */
export const firingFields = {
  message: messageText.optional(),
  variables: variableValues.optional(),
  files: z.record(z.string(), attachment).optional(),
};

/** What every way to decide takes: the choice, and what the decider saw. */
export const decision = z.object({
  choice: z.union([z.string(), z.int()]).optional(),
  to: z.string().optional(),
  comment: messageText.optional(),
  values: variableValues.optional(),
  evidence: z.array(z.object({ path: z.string(), hash: z.string().optional() })).optional(),
  set: variableValues.optional(),
  corrections: z.int().min(0).optional(),
  messages: z.int().min(0).optional(),
  wait: z.boolean().default(false),
});

export const replyChoice = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('provider'), model: z.string().optional() }),
  z.object({ kind: z.literal('recording'), name: z.string(), paceMs: z.int().min(0).max(5000).optional() }),
  z.object({ kind: z.literal('person') }),
]);

export const breakpoints = z.object({
  states: z.array(z.string()).default([]),
  tools: z.array(z.string()).default([]),
  refusals: z.boolean().default(false),
  stepping: z.boolean().default(false),
});

/** `wait` holds the answer back until the session parks or finishes, and adds the outcome to it. */
export const addressed = z.object({ session: z.string(), wait: z.boolean().default(false) });

export async function receipt(
  accepting: Promise<AcceptedInput>,
  wait: boolean,
): Promise<{ sessionId: string; outcome?: Outcome }> {
  const accepted = await accepting;
  return { sessionId: accepted.sessionId, ...(wait && { outcome: await accepted.outcome }) };
}
