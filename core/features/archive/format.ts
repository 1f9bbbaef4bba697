import * as z from 'zod';
import { decisionTable } from '#core/domain/access/decision-rule.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { isObject, jsonOrNothing } from '#core/domain/basics/json.ts';
import { normalisePath, pathFormIssue } from '#core/domain/resources/paths.ts';
import type { Entry, SessionEvent } from '#core/domain/session/events.ts';
import { MAX_SESSION_FILE_BYTES } from '#core/domain/session/limits.ts';

export const FORMAT = 'signalbox-session';
export const VERSION = 1;
const MAX_DEPTH = 200;
/** Each takes far more room in memory than in the file. */
const MAX_CONTAINERS = 2_000_000;
const MAX_VALUES = 4_000_000;

/** A session and its sub-workflows' sessions, root first, with all the content that they name by hash. */
export interface SessionFile {
  format: typeof FORMAT;
  version: typeof VERSION;
  sessions: { id: string; entries: Entry[] }[];
  contents: Record<string, { text: string } | { base64: string }>;
}

/** As `z.array`, but it stops at the first fault. A report of each could take a hundred times the file's size. */
function list(item: z.ZodType, least = 0): z.ZodType {
  return z
    .custom<unknown[]>((value) => Array.isArray(value) && value.length >= least, 'must be a list')
    .superRefine((items, context) => void items.some((value, index) => reportFault(item, value, index, context)));
}

function record(key: z.ZodType, item: z.ZodType): z.ZodType {
  return z.custom<Record<string, unknown>>(isObject, 'must be an object').superRefine((items, context) => {
    Object.keys(items).some(
      (name) => reportFault(key, name, name, context) || reportFault(item, items[name], name, context),
    );
  });
}

function reportFault(schema: z.ZodType, value: unknown, at: string | number, context: z.RefinementCtx): boolean {
  const issue = schema.safeParse(value).error?.issues[0];
  if (issue) context.addIssue({ code: 'custom', message: issue.message, path: [at, ...issue.path] });
  return issue !== undefined;
}

const text = z.string();
const count = z.number().nonnegative();
const object = z.record(text, z.unknown());
const hash = text.regex(/^[0-9a-f]{64}$/);
const flag = z.boolean().optional();
const texts = list(text);
const instant = z.iso.datetime({ offset: true });
const workflow = text.regex(/^(?!\.\.?$)[^/\\\0]+$/, 'must be the name of a folder');
const path = text.refine(
  (written) => written !== '' && normalisePath(written) === written && !pathFormIssue(written),
  'must be a path inside the session',
);

const replies = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('provider'), model: text.optional() }),
  z.object({
    kind: z.literal('recording'),
    name: text,
    hash,
    scripted: z.boolean(),
    paceMs: count.max(5000).optional(),
  }),
  z.object({ kind: z.literal('person') }),
]);
const usage = z
  .object({
    inputTokens: count,
    outputTokens: count,
    cacheReadTokens: count,
    cacheCreationTokens: count,
    costUsd: count,
  })
  .partial();
const usageTotal = usage.extend({ calls: count, uncounted: count, unpriced: count });
const reply = z.looseObject({
  role: z.literal('assistant'),
  text,
  toolCalls: list(z.looseObject({ id: text, name: text, args: object })).optional(),
  reasoning: list(z.looseObject({ text })).optional(),
});
const message = z.discriminatedUnion('role', [
  reply,
  z.object({ role: z.literal('user'), text }),
  z.looseObject({ role: z.literal('tool'), callId: text, name: text, text }),
]);
const prompt = z.looseObject({ system: hash, volatile: hash.optional(), tools: hash });
const purpose = z.enum(['agent', 'parked', 'rubric', 'grader', 'summary']);
const evidence = list(z.object({ path: text, hash: hash.optional(), bytes: count.optional() }));
const signed = { by: text, signedInBy: text, at: instant };
const version = z.object({ hash: hash.optional(), bytes: count.optional() });
const progress = z
  .object({
    approvals: list(
      z.looseObject({ ...signed, choice: count, comment: text.optional(), evidence: evidence.optional() }),
    ),
    corrections: list(
      z.union([
        z.looseObject({ ...signed, file: text, before: version.optional(), after: version }),
        z.looseObject({ ...signed, variable: text, file: z.never().optional() }),
      ]),
    ),
    handedOver: z.object({ ...signed, to: text }),
  })
  .partial();
const park = z.looseObject({
  kind: z.enum([
    'decision',
    'input',
    'unknown-outcome',
    'repeat-effect',
    'reapproval',
    'sign-in',
    'server-question',
    'sign-off',
    'breakpoint',
    'person',
  ]),
  id: text,
  session: text,
  workflow,
  state: text,
  createdAt: instant,
  ...z.object({ title: text, reason: text, instructions: text, evidence }).partial().shape,
  starters: texts.optional(),
  approvers: texts.optional(),
  rule: decisionTable.optional(),
  progress: progress.optional(),
  replaced: object.optional(),
  template: z.object({ text, values: record(text, text) }).optional(),
  transitions: list(z.looseObject({ to: text, description: text })).optional(),
});
const answer = z.looseObject({
  to: text,
  ...progress.shape,
  choice: count.optional(),
  by: text.optional(),
  comment: text.optional(),
  evidence: evidence.optional(),
});
const ran = { console: texts.optional(), durationMs: count };

/** What the fold and the views rely on in each event. Other fields pass as they are. */
const EVENTS: Record<SessionEvent['type'], z.ZodRawShape> = {
  'session.created': { workflow, replies },
  'session.forked': { from: text, seq: count, replies },
  'session.resumed': { model: text.optional() },
  'state.retried': {},
  'approval.lapsed': { request: text, paths: texts },
  'script.drew': { key: text, seed: list(z.int()), clock: list(z.tuple([z.number(), count])) },
  'session.restored': {},
  'sources.pinned': { sources: hash, specHash: text, contract: count },
  'turn.opened': { trigger: text, state: text },
  'turn.ended': {
    status: z.enum(['completed', 'rejected', 'failed']),
    reason: text.optional(),
    code: text.optional(),
    raised: flag,
  },
  'event.delivered': { trigger: text },
  'firing.received': { firing: text },
  'state.entered': {
    state: text,
    via: z.enum(['agent', 'human', 'reset', 'on_error', 'code', 'grader']),
    reason: text.optional(),
    evidence: texts.optional(),
  },
  'gate.passed': {},
  'variables.set': { values: object, locked: texts },
  'locks.released': { names: texts },
  'file.changed': { path, content: z.object({ hash, bytes: count }).optional() },
  'message.added': { role: z.enum(['user', 'assistant']), text, by: text.optional() },
  'text.spoken': { text },
  'note.added': { kind: text, text },
  'prompt.changed': { prompt },
  'situation.told': { situation: record(text, text), note: text.optional() },
  'model.asked': { key: text, purpose, prompt, follows: text.optional(), messages: list(message) },
  'model.replied': { purpose, key: text.optional(), message: reply, model: text, usage, durationMs: count },
  'review.charged': { model: text, usage },
  'results.cleared': { results: list(z.object({ callId: text, text })) },
  'history.summarised': { upTo: count, text },
  'call.started': { key: text, tool: text, args: object, changes: list(z.looseObject({ path: text })).optional() },
  'call.finished': {
    saved: list(z.looseObject({ path, hash: hash.optional() })).optional(),
    key: text,
    caller: text,
    tool: text,
    args: object.optional(),
    status: z.enum(['ok', 'error', 'refused']),
    images: list(z.object({ mediaType: z.enum(['image/png', 'image/jpeg']), hash, bytes: count })).optional(),
    text,
    durationMs: count,
    refusal: z
      .looseObject({ rule: text, reason: text, workflow: workflow.optional(), field: text.optional() })
      .optional(),
  },
  'hook.finished': {
    key: text,
    state: text,
    phase: text,
    label: text,
    verdict: z.enum(['ok', 'correct', 'veto', 'error']),
    reason: text,
    ...ran,
  },
  'automated.finished': { kind: z.enum(['code', 'grader']), script: text.optional(), error: text.optional(), ...ran },
  'artifact.verified': { artifact: text, runId: text, outcome: z.enum(['satisfied', 'failed', 'error', 'sign-off']) },
  'milestones.noted': { milestones: z.array(z.looseObject({ kind: z.enum(['read', 'call']) })) },
  'failure.noted': { reason: text },
  'child.recovered': { workflow, args: object },
  'wait.requested': { reason: text },
  'park.opened': { park, others: list(park).optional() },
  'park.updated': { park },
  'park.answered': { request: text, answer },
  'park.withdrawn': {},
  'child.started': { key: text, child: text, workflow, args: object },
  'child.parked': { child: text, usage: usageTotal },
  'child.counted': { child: text, usage: usageTotal },
  'child.finished': {
    child: text,
    status: z.enum(['ok', 'error']),
    reason: text.optional(),
    usage: usageTotal,
    unknown: list(z.object({ tool: text, args: object })).optional(),
  },
};

const events = Object.entries(EVENTS).map(([type, shape]) => z.looseObject({ type: z.literal(type), ...shape }));
type EventSchema = (typeof events)[number];
const entry = z.object({
  seq: z.int(),
  at: z.int().min(0).max(8e15),
  events: list(z.discriminatedUnion('type', events as [EventSchema, ...EventSchema[]])),
});
const fileSchema = z.object({
  sessions: list(z.object({ id: text.regex(/^[^~]+(~\d{1,9}){0,8}$/), entries: list(entry, 1) }), 1),
  contents: record(hash, z.union([z.strictObject({ text }), z.strictObject({ base64: text })])),
});

export function unreadable(why: string): SignalboxError {
  return new SignalboxError('invalid-session-file', `This file cannot be imported: ${why}.`);
}

export function parseSessionFile(source: string): SessionFile {
  if (Buffer.byteLength(source) > MAX_SESSION_FILE_BYTES)
    throw unreadable(`it is over the limit of ${MAX_SESSION_FILE_BYTES / 1e6} MB`);
  checkShape(source);
  const data = jsonOrNothing<unknown>(source);
  if (data === undefined) throw unreadable('it is not JSON, or was cut short');
  if (!isObject(data) || data.format !== FORMAT) throw unreadable('it is not a session that Signalbox exported');
  if (data.version !== VERSION) {
    throw unreadable(
      `it is in format ${JSON.stringify(data.version)}, and this Signalbox reads format ${VERSION}. Update Signalbox`,
    );
  }
  const issue = fileSchema.safeParse(data).error?.issues[0];
  if (issue) throw unreadable(`it is damaged at ${issue.path.join('.')} (${issue.message})`);
  return data as unknown as SessionFile;
}

/** Refuses from the text alone what would take too much memory, or stack, to parse. */
function checkShape(source: string): void {
  let [depth, containers, values, isInString] = [0, 0, 0, false];
  for (let index = 0; index < source.length; index++) {
    const char = source[index];
    if (char === '"') isInString = !isInString;
    else if (isInString) index += char === '\\' ? 1 : 0;
    else if (char === ',' && ++values > MAX_VALUES)
      throw unreadable(`it holds more than ${MAX_VALUES.toLocaleString('en')} values`);
    else if (char === '}' || char === ']') depth--;
    else if (char === '{' || char === '[') {
      if (++depth > MAX_DEPTH) throw unreadable(`it nests more than ${MAX_DEPTH} levels deep`);
      if (++containers > MAX_CONTAINERS)
        throw unreadable(`it holds more than ${MAX_CONTAINERS.toLocaleString('en')} objects and lists`);
    }
  }
}

/** Each hash that a text mentions. */
export const HASHES = /\b[0-9a-f]{64}\b/g;
