import { randomUUID } from 'node:crypto';
import { addAbortListener } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type CallToolResult,
  type Client,
  type ElicitResult,
  isInputRequiredResult,
  type Tool,
  UrlElicitationRequiredError,
} from '@modelcontextprotocol/client';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { canonicalJson, isObject, type JsonObject } from '#core/domain/basics/json.ts';
import type { Answer, ServerAsk } from '#core/domain/session/parks.ts';
import { type OutsideToolContext, ServerQuestion, toolFailure, type ToolResult } from '../tool.ts';
import { isRepeatable } from './messages.ts';

/** The time limit is kept here, since the SDK's would run on while a person thinks. */
const NO_LIMIT_MS = 2 ** 31 - 1;
const MAX_ROUNDS = 40;
const ROUND_PAUSE_MS = 250;

type Asked = { message: string; requestedSchema?: JsonObject; url?: string };
type Answered = NonNullable<OutsideToolContext['answered']>;

/** From revision 2026-07-28 a server ends the call with its questions, and gets it again with the answers. */
type Round = {
  requestState?: string;
  open: Record<string, { params?: Asked }>;
  inputResponses: Record<string, ElicitResult>;
};

/** Before that revision a server asks in the middle of a call, which stays open until it is answered. */
interface OpenCall {
  id: string;
  result: Promise<CallToolResult>;
  controller: AbortController;
  /** Present while the call is awaited. */
  waiter?: { timer: NodeJS.Timeout; reject(error: Error): void };
  question?: { reply(result: ElicitResult): void; withdrawn: AbortSignal };
  /** What a person said to an earlier attempt, and need not say again. */
  answered?: Answered;
}

/** The calls of one client, and the questions that its server asks about them. */
export class ToolCalls {
  readonly #client: Client;
  readonly #server: string;
  readonly #timeoutMs: number;
  readonly #open = new Map<string, OpenCall>();

  constructor(client: Client, server: string, timeoutMs: number) {
    this.#client = client;
    this.#server = server;
    this.#timeoutMs = timeoutMs;
    client.setRequestHandler('elicitation/create', ({ params }, { mcpReq }) =>
      this.#onQuestion(params as Asked, mcpReq.signal),
    );
  }

  /** Throws `ServerQuestion`, `timed-out`, `question-lost`, or what the SDK threw. */
  async call(tool: Tool, args: JsonObject, { signal, answered }: OutsideToolContext): Promise<ToolResult> {
    const ticket = answered?.ask.ticket as { call?: string; round?: Round; key?: string } | undefined;
    if (answered?.isNew && ticket?.call) {
      const call = this.#open.get(ticket.call);
      const isLate = call?.question?.withdrawn.aborted ?? true;
      if (call && !(isLate && isRepeatable(tool))) {
        call.question?.reply(replyOf(answered.answer));
        const result = resultOf(await this.#finish(call, signal));
        return isLate
          ? {
              ...result,
              text: `${result.text}\n[The server stopped waiting before a person had answered its question.]`,
            }
          : result;
      }
      if (!isRepeatable(tool))
        throw new SignalboxError('question-lost', 'it was stopped while it waited for the answer');
      this.#open.delete(ticket.call);
    } else if (answered && ticket && !ticket.call && !ticket.round && answered.answer.to !== 'accept') {
      return toolFailure(`The call needs a person to visit a page, and they declined.`);
    }

    let round = ticket?.round;
    if (round && answered && ticket?.key !== undefined) {
      const { [ticket.key]: _answered, ...open } = round.open;
      round = { ...round, open, inputResponses: { ...round.inputResponses, [ticket.key]: replyOf(answered.answer) } };
    }
    for (let rounds = 0; rounds < MAX_ROUNDS; rounds++) {
      const [key, request] = Object.entries(round?.open ?? {})[0] ?? [];
      if (request && typeof request.params?.message !== 'string')
        return toolFailure('The server asks for something other than an answer from a person.');
      if (request) throw this.#question(request.params!, { round, key } as unknown as JsonObject);
      if (rounds > 0) await sleep(ROUND_PAUSE_MS, undefined, { signal });
      const result = await this.#finish(this.#begin(tool, args, round, answered), signal);
      if (!isInputRequiredResult(result)) return resultOf(result);
      round = {
        requestState: result.requestState,
        open: (result.inputRequests ?? {}) as Round['open'],
        inputResponses: {},
      };
    }
    throw new SignalboxError('timed-out', `it had not finished after ${MAX_ROUNDS} rounds`);
  }

  #begin(tool: Tool, args: JsonObject, round: Round | undefined, answered: Answered | undefined): OpenCall {
    const controller = new AbortController();
    const { requestState, inputResponses } = round ?? {};
    const params = { name: tool.name, arguments: args, ...(round && { requestState, inputResponses }) };
    const result = this.#client.callTool(params, {
      signal: controller.signal,
      timeout: NO_LIMIT_MS,
      toolDefinition: tool,
      allowInputRequired: true,
      onprogress: () => void call.waiter?.timer.refresh(),
    });
    const call: OpenCall = { id: randomUUID(), result, controller, answered };
    this.#open.set(call.id, call);
    return call;
  }

  async #finish(call: OpenCall, signal: AbortSignal): Promise<CallToolResult> {
    const { promise, resolve, reject } = Promise.withResolvers<CallToolResult>();
    const stop = (reason: Error): void => (reject(reason), call.controller.abort(reason.message));
    using timer = setTimeout(
      () => stop(new SignalboxError('timed-out', `it gave no answer in ${this.#timeoutMs} ms`)),
      this.#timeoutMs,
    );
    using _listening = addAbortListener(signal, () => stop(new Error('the call was cancelled')));
    Object.assign(call, { waiter: { timer, reject }, question: undefined });
    call.result.then(resolve, reject);
    try {
      return await promise;
    } catch (error) {
      const [visit] = error instanceof UrlElicitationRequiredError ? error.elicitations : [];
      throw visit ? this.#question(visit, {}) : error;
    } finally {
      call.waiter = undefined;
      if (!call.question) this.#open.delete(call.id);
    }
  }

  /** The question does not name its call, so it is taken for the latest one's. Its answer goes to who asked either way. */
  async #onQuestion(asked: Asked, withdrawn: AbortSignal): Promise<ElicitResult> {
    const call = [...this.#open.values()].findLast(({ waiter, question }) => waiter && !question);
    if (!call) return { action: 'cancel' };
    const question = this.#question(asked, { call: call.id });
    const { answered } = call;
    call.answered = undefined;
    if (answered && wordingOf(answered.ask) === wordingOf(question.ask)) return replyOf(answered.answer);
    return new Promise((reply) => {
      call.question = { reply, withdrawn };
      call.waiter?.reject(question);
    });
  }

  #question({ message, requestedSchema: schema, url }: Asked, ticket: JsonObject): ServerQuestion {
    const page = /^https?:\/\//i.test(url ?? '') ? url : undefined;
    return new ServerQuestion({
      server: this.#server,
      message,
      schema: schema && withPlainChoices(schema),
      url: page,
      ticket,
    });
  }
}

/** A choice with titles is spelled as a list of constants. Forms take it as `enum` and `enumNames`. */
function withPlainChoices({ oneOf, anyOf, ...schema }: JsonObject): JsonObject {
  const { properties, items } = schema;
  const choices = (oneOf ?? anyOf) as { const: string; title: string }[] | undefined;
  if (choices)
    Object.assign(schema, {
      type: 'string',
      enum: choices.map((each) => each.const),
      enumNames: choices.map(({ title }) => title),
    });
  if (isObject(items)) schema.items = withPlainChoices(items);
  if (isObject(properties))
    schema.properties = Object.fromEntries(
      Object.entries(properties).map(([name, field]) => [name, withPlainChoices(field as JsonObject)]),
    );
  return schema;
}

function wordingOf({ message, schema, url }: ServerAsk): string {
  return canonicalJson({ message, schema, url });
}

function replyOf({ to, values }: Answer): ElicitResult {
  return to === 'accept' ? { action: 'accept', content: values as ElicitResult['content'] } : { action: 'decline' };
}

function resultOf({ content, isError }: CallToolResult): ToolResult {
  const text = content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
  const pictures = content.flatMap((part) =>
    part.type === 'image' ? { mediaType: part.mimeType, bytes: Buffer.from(part.data, 'base64') } : [],
  );
  return { text, ...(isError && { isError }), ...(pictures.length > 0 && { pictures }) };
}
