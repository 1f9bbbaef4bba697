import { setTimeout as sleep } from 'node:timers/promises';
import { journalOf } from '#core/adapters/journal/open.ts';
import type { Blobs, EventOf, PromptRecord, Purpose } from '#core/domain/session/events.ts';
import type { AssistantMessage, Model, ModelReply, ModelRequest, ReplyOptions } from '#core/domain/session/model.ts';
import { nextReply, type Recording } from '#core/domain/session/recording.ts';
import type { State } from '#core/domain/workflow/spec.ts';
import { awakeTimeout } from '#core/platform/awake.ts';
import { service } from '#core/platform/scope.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { environmentOf } from '#core/workspace/config/environment.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import { suspension } from '../session/parking.ts';
import { recordingOf } from '../session/recordings.ts';
import type { Runner } from '../session/runner.ts';
import { checkSpendingCap } from './budget.ts';

export interface ReplyRequest {
  purpose: Purpose;
  /** The step that this call is, so that a person's reply to it can be found again. */
  key: string;
  /** The id that the workflow names, if any. */
  model?: string;
  request: ModelRequest;
  /** Ends the call early, as a time budget does. */
  signal?: AbortSignal;
}

/** Aborts when the state's `budget.timeoutMs` has passed. */
export function deadlineOf({ budget: { timeoutMs } }: State): AbortSignal | undefined {
  return timeoutMs === undefined ? undefined : awakeTimeout(timeoutMs);
}

const modelsOf = service((_runner: Runner) => new Map<string | undefined, Model>());

export async function providerModel(runner: Runner, named?: string, purpose?: Purpose): Promise<Model> {
  const { replies } = runner.root.session;
  const forSummaries = purpose === 'summary' && environmentOf(runner.workspace).SIGNALBOX_SUMMARY_MODEL?.trim();
  const id = forSummaries || (replies.kind === 'provider' && replies.model) || named;
  const models = modelsOf(runner);
  const model = models.get(id) ?? (await import('#core/adapters/models/resolve.ts')).resolveModel(runner.workspace, id);
  models.set(id, model);
  return model;
}

/** Gets a reply from the session's source: a provider, a recording or a person. The caller commits the event. */
export async function ask(runner: Runner, question: ReplyRequest): Promise<EventOf<'model.replied'>> {
  const { workspace, session } = runner;
  const { purpose } = question;
  const { events } = workspace.core;
  const about = { workspace: workspace.id, session: session.id };
  let masks: Record<string, (piece: string) => string> = {};
  const options: ReplyOptions = {
    signal: question.signal ? AbortSignal.any([runner.signal, question.signal]) : runner.signal,
    readImage: (hash) => journalOf(workspace).blob(hash),
    onRetry: ({ message, waitMs, isReminder }) => {
      // What they hold back belongs to the failed attempt.
      masks = {};
      events.emit({ type: 'retry', ...about, message, waitMs, isReminder });
    },
  };
  if (purpose === 'agent' || purpose === 'parked') {
    options.onDelta = (channel, piece) => {
      const text = (masks[channel] ??= secretsOf(workspace).masks.inPieces())(piece);
      if (text) events.emit({ type: 'delta', ...about, channel, text });
    };
  }
  const startedAt = performance.now();
  const reply = await replyTo(runner, question, options);
  return { type: 'model.replied', purpose, ...reply, durationMs: Math.round(performance.now() - startedAt) };
}

async function replyTo(runner: Runner, question: ReplyRequest, options: ReplyOptions): Promise<ModelReply> {
  const recording = recordingOf(runner);
  if (recording) return replay(runner, recording, question, options);
  if (runner.root.session.replies.kind === 'person') {
    const { key } = question;
    const message = runner.session.steps.get(key)?.answers?.person?.reply;
    if (!message) throw suspension(runner, { kind: 'person', key });
    return { message, model: 'person', usage: {} };
  }
  await checkSpendingCap(runner);
  const model = await providerModel(runner, question.model, question.purpose);
  return { ...(await model.reply(question.request, options)), vendor: model.vendor };
}

async function replay(
  runner: Runner,
  recording: Recording,
  { purpose }: ReplyRequest,
  options: ReplyOptions,
): Promise<ModelReply> {
  const { session } = runner;
  const { text, calls } = nextReply(recording, session, purpose);
  const toolCalls = calls.map(({ tool, args }, index) => ({
    id: `call_${session.seq + 1}_${index}`,
    name: tool,
    args,
  }));
  const message: AssistantMessage = { role: 'assistant', text, ...(calls.length > 0 && { toolCalls }) };
  const { replies } = runner.root.session;
  options.onDelta?.('text', text);
  if (replies.kind === 'recording' && replies.paceMs)
    await sleep(replies.paceMs, undefined, { signal: options.signal });
  return { message, model: 'recording', usage: {} };
}

/** The parts that were last sent in each state, by any session. */
const partsIn = new WeakMap<State, Map<keyof PromptRecord, { source: unknown; content: Buffer; hash: string }>>();

/** A request's prompt by hash, with its parts, for the event that records it. A part that has not changed is not hashed again. */
export function recordPrompt(
  runner: Runner,
  { system, volatile, tools, promptCache }: Omit<ModelRequest, 'messages'>,
): { prompt: PromptRecord; blobs: Blobs } {
  const hashes = partsIn.get(runner.state) ?? new Map();
  partsIn.set(runner.state, hashes);
  const blobs = new Map<string, Buffer>();
  const hashOf = (part: keyof PromptRecord, source: unknown): string => {
    let known = hashes.get(part);
    if (!known || known.source !== source) {
      const content = Buffer.from(typeof source === 'string' ? source : JSON.stringify(source));
      hashes.set(part, (known = { source, content, hash: sha256(content) }));
    }
    blobs.set(known.hash, known.content);
    return known.hash;
  };
  const prompt = {
    system: hashOf('system', system),
    volatile: volatile === undefined ? undefined : hashOf('volatile', volatile),
    tools: hashOf('tools', tools),
    promptCache,
  };
  return { prompt, blobs };
}

/**
 * One call of a side conversation (rubric, grader, summary), which the journal answers if it has been made before.
 * `follows` is an earlier call whose messages begin this one's, and so are not stored again.
 */
export async function askAside(
  runner: Runner,
  question: ReplyRequest,
  follows?: { key: string; messages: number },
): Promise<ModelReply> {
  const { key, purpose, request } = question;
  const step = runner.session.steps.get(key);
  if (step?.reply) return step.reply;
  if (!step?.answers) {
    const messages = request.messages.slice(follows?.messages);
    await runner.commit([
      { type: 'model.asked', key, purpose, ...recordPrompt(runner, request), follows: follows?.key, messages },
    ]);
  }
  const reply = { ...(await ask(runner, question)), key };
  await runner.commit([reply]);
  return runner.session.steps.get(key)?.reply ?? reply;
}
