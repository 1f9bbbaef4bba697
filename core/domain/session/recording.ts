import * as z from 'zod';
import { SignalboxError } from '../basics/errors.ts';
import { jsonObject } from '../basics/json-shapes.ts';
import { canonicalJson, type JsonObject } from '../basics/json.ts';
import { formatDiagnostic } from '../workflow/diagnostics.ts';
import { checkShape } from '../workflow/shape.ts';
import { readYaml } from '../workflow/yaml.ts';
import type { Purpose } from './events.ts';
import { dispatchIdOf, type Session } from './session.ts';

/** With neither key, an item is the root session's. `child` is one child (`2`, `2~1`); `workflow` is any of its children. */
const owner = { child: z.string().optional(), workflow: z.string().optional() };

/** `refused` (by that rule) and `failed` say what came of the call. A replayed case checks that it still does. */
const call = z.strictObject({
  tool: z.string(),
  args: jsonObject.default({}),
  refused: z.string().min(1).optional(),
  failed: z.literal(true).optional(),
});

/** The files that a call brought, in base64, by path. `null` is one that it removed. */
const files = z.record(z.string(), z.base64().nullable()).optional();

export const recordingSchema = z.strictObject({
  version: z.literal(1),
  /** Written as a script, and not what a model said. */
  scripted: z.boolean().default(false),
  title: z.string().optional(),
  /** The input that the replies answer, which the app offers when it plays the recording. */
  start: z
    .strictObject({ trigger: z.string().optional(), message: z.string().optional(), variables: jsonObject.optional() })
    .optional(),
  replies: z
    .array(
      z.strictObject({
        ...owner,
        state: z.string(),
        as: z.enum(['agent', 'parked', 'rubric', 'grader']).default('agent'),
        text: z.string().default(''),
        calls: z.array(call).default([]),
      }),
    )
    .default([]),
  results: z
    .array(
      z.strictObject({
        ...owner,
        tool: z.string(),
        args: jsonObject,
        text: z.string(),
        error: z.boolean().default(false),
        files,
      }),
    )
    .default([]),
  /** The states that each session went through, in order. */
  paths: z.array(z.strictObject({ ...owner, states: z.array(z.string()) })).default([]),
  /** The judge's answers to a case's `grade` steps, in order. */
  grades: z
    .array(z.strictObject({ criterion: z.string(), score: z.number().min(0).max(1), reason: z.string().default('') }))
    .default([]),
});

/**
 * Saved replies, and the results of tools that reach outside. Replies are queued by state, so a recording follows
 * whichever way a person or a script sends the session.
 */
export type Recording = z.output<typeof recordingSchema>;

export function parseRecording(text: string, file: string): Recording {
  const { value, diagnostics } = checkShape(readYaml(text, file), recordingSchema);
  if (!value) throw new SignalboxError('invalid-recording', diagnostics.map(formatDiagnostic).join('\n'));
  return value;
}

/** A session as a recording knows it. `child` is its dispatch id, which is empty for the root. */
export interface Player {
  child: string;
  workflow: string;
}

export function belongsTo(player: Player, { child, workflow }: Partial<Player>): boolean {
  if (child !== undefined) return child === player.child;
  return workflow === (player.child === '' ? undefined : player.workflow);
}

function isFor({ id, workflow }: Session, item: Partial<Player>): boolean {
  return belongsTo({ child: dispatchIdOf(id), workflow }, item);
}

/** The session's replies of one kind in a state that the recording still holds. */
export function repliesLeft(
  recording: Recording,
  session: Session,
  purpose: Purpose,
  state: string,
): Recording['replies'] {
  return recording.replies
    .filter((reply) => reply.state === state && reply.as === purpose && isFor(session, reply))
    .slice(session.replyCounts.get(`${purpose}:${state}`));
}

/** The reply that is next in the session's state. Throws `replay-diverged` when there is none. */
export function nextReply(recording: Recording, session: Session, purpose: Purpose): Recording['replies'][number] {
  const { state } = session;
  const [reply] = repliesLeft(recording, session, purpose, state);
  if (reply) return reply;
  const used = session.replyCounts.get(`${purpose}:${state}`) ?? 0;
  throw diverged(session, `needs reply ${used + 1} of the ${purpose} there, and the recording has ${used}`);
}

/** The index of the recording's first unused result for this call. Throws `replay-diverged` when there is none. */
export function nextResult(recording: Recording, session: Session, tool: string, args: JsonObject): number {
  const wanted = canonicalJson(args);
  const index = recording.results.findIndex(
    (result, at) =>
      result.tool === tool &&
      !session.recordedResultsUsed.has(at) &&
      isFor(session, result) &&
      canonicalJson(result.args) === wanted,
  );
  if (index >= 0) return index;
  throw diverged(session, `calls '${tool}' with ${wanted.slice(0, 300)}, and the recording has no result for that`);
}

function diverged(session: Session, how: string): SignalboxError {
  return new SignalboxError(
    'replay-diverged',
    `The replay diverged at state '${session.state}': workflow '${session.workflow}' ${how}.`,
  );
}
