import { isSameModel } from '#core/adapters/models/catalogue.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { clearOlderHalf } from '#core/domain/session/clearing.ts';
import { type Budget, converse } from '#core/domain/session/conversation.ts';
import type { Message, Model, ModelReply, ToolCall, ToolDefinition, Usage } from '#core/domain/session/model.ts';
import type { AgentProfile } from '../declarations/model.ts';
import { addUsage, type TokenUsage } from '../execution/outcome.ts';
import type { Toolbox } from './toolbox.ts';
import { textOf } from './tools/output.ts';

export interface DialogueEntry {
  message: Message;
  usage?: TokenUsage;
  detail?: string;
}

interface DialogueOptions {
  model: Model;
  profile: AgentProfile;
  system: string;
  /** What was said before, when a conversation is taken up again. */
  history?: Message[];
  toolbox: Toolbox;
  signal: AbortSignal;
  redact: (text: string) => string;
  onTurn: (turn: DialogueEntry) => void;
  budget?: Budget;
  onWait?: (reason?: string) => void;
}

/** Talks to a reviewing model within one set of budgets. */
export class Dialogue {
  readonly usage: TokenUsage = {};
  toolCalls = 0;
  readonly #options: DialogueOptions;
  readonly #messages: Message[];

  constructor(options: DialogueOptions) {
    this.#options = options;
    this.#messages = options.history ?? [];
  }

  /** Sends a message, runs the calls that the model makes, and gives the text with which it stops. */
  async ask(text: string, { withTools = true } = {}): Promise<string> {
    const { toolbox, redact } = this.#options;
    this.#add({ message: { role: 'user', text: redact(text) } });
    const reply = await converse({
      repliesLeft: Infinity,
      makeRoom: (wasRefused) => wasRefused && clearOlderHalf(this.#messages),
      ask: () => this.#reply(withTools ? toolbox.definitions : []),
      answer: async (calls) => {
        if (!withTools)
          throw new SignalboxError('invalid-result', 'The model called a tool instead of correcting its answer.');
        for (const call of calls) await this.#run(call);
        return true;
      },
    });
    return reply!.message.text;
  }

  async #reply(tools: readonly ToolDefinition[]): Promise<ModelReply> {
    const { model, profile, system, signal, budget, onWait } = this.#options;
    await budget?.check();
    const request = { system, messages: [...this.#messages], tools, reasoning: profile.reasoning };
    const onRetry = ({ message }: { message: string }): void => onWait?.(`Waiting for the model: ${message}`);
    const reply = await model.reply(request, { signal, onRetry }).finally(() => onWait?.());
    const usage = tokensOf(reply.usage);
    addUsage(this.usage, usage);
    this.#add({ message: reply.message, usage });
    await budget?.charge(reply);
    this.#check(reply);
    return reply;
  }

  #check({ model, truncated, message }: ModelReply): void {
    const { maxTokens = Infinity, model: declared } = this.#options.profile;
    const spent = this.usage.totalTokens ?? 0;
    if (!isSameModel(declared, model)) {
      throw new SignalboxError(
        'provider-error',
        `The provider answered as "${model}", but the eval declares "${declared}". Declare the exact model id.`,
      );
    }
    if (spent > maxTokens) throw overBudget(`The review used ${spent} tokens, but max_tokens is ${maxTokens}.`);
    if (truncated) throw new SignalboxError('provider-error', 'The provider cut the answer off at its output limit.');
    const malformed = message.toolCalls?.find((call) => call.malformedArgs !== undefined);
    if (malformed) {
      throw new SignalboxError('provider-error', `The arguments of a call to ${malformed.name} are not a JSON object.`);
    }
  }

  async #run({ id, name, args }: ToolCall): Promise<void> {
    const { profile, toolbox, redact } = this.#options;
    if (++this.toolCalls > (profile.maxToolCalls ?? Infinity)) {
      throw overBudget(`The model made more tool calls than max_tool_calls, which is ${profile.maxToolCalls}.`);
    }
    const { content, isError, detail } = await toolbox.call(name, args);
    const images = content.flatMap((block) =>
      block.type === 'image' ? { mediaType: block.mimeType, base64: block.data } : [],
    );
    // Hidden files are readable, so a key in one would otherwise go to the provider.
    const text = redact(textOf({ content })) || '(no output)';
    this.#add({
      message: { role: 'tool', callId: id, name, text, isError, ...(images.length > 0 && { images }) },
      detail,
    });
  }

  #add(turn: DialogueEntry): void {
    this.#messages.push(turn.message);
    this.#options.onTurn(turn);
  }
}

function overBudget(message: string): SignalboxError {
  return new SignalboxError('over-budget', message);
}

function tokensOf({ inputTokens, outputTokens, cacheReadTokens }: Usage): TokenUsage {
  const totalTokens =
    (inputTokens ?? outputTokens) === undefined ? undefined : (inputTokens ?? 0) + (outputTokens ?? 0);
  return addUsage({}, { inputTokens, outputTokens, totalTokens, cacheReadTokens });
}
