import { toErrorData } from '#core/domain/basics/errors.ts';
import type { AssistantMessage, Message, ToolDefinition } from '#core/domain/session/model.ts';
import { noteMessages, resultOf } from '#core/domain/session/transcript.ts';
import type { Core } from '#core/workspace/core.ts';
import type { Endpoint } from '#core/workspace/settings/endpoint.ts';
import { ModelClient } from './client.ts';
import { DEFAULT_TUNING, type Tuning } from './tuning.ts';

/** Long enough for a local server to load the model. */
const TIMEOUT_MS = 180_000;

const SET_SIGNAL: ToolDefinition = {
  name: 'set_signal',
  description: 'Sets the colour of a railway signal.',
  inputSchema: { type: 'object', properties: { colour: { type: 'string' } }, required: ['colour'] },
};

export type TrialResult = { ok: true; message: string } | { ok: false; code: string; message: string };

const SHOW_SIGNALS: ToolDefinition = {
  name: 'show_signals',
  description: 'Lists the signals.',
  inputSchema: { type: 'object', properties: {} },
};

/**
 * Tries all that a workflow needs of a model: that it calls a tool, and then goes on in another state, where the
 * instructions and tools differ and the result is followed by a note that it did not write itself.
 */
export async function tryModel(
  core: Core,
  endpoint: Endpoint,
  id: string,
  tuning: Tuning = DEFAULT_TUNING,
): Promise<TrialResult> {
  const started = performance.now();
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const signal = AbortSignal.any([timeout, core.closing]);
  try {
    const model = new ModelClient(core, endpoint, id, { ...tuning, retries: 0, patienceMs: 0 });
    const ask = async (state: string, tools: ToolDefinition[], messages: Message[]): Promise<AssistantMessage> => {
      const request = { system: 'You operate a signal box.', volatile: `Current state: ${state}`, tools, messages };
      return (await model.reply(request, { signal })).message;
    };

    const question: Message = { role: 'user', text: 'Call set_signal with the colour green, then say "done".' };
    const answer = await ask('setting', [SET_SIGNAL], [question]);
    const problem = problemWith(answer);
    if (problem) return { ok: false, code: 'no-tool-call', message: `${id} ${problem}` };

    const results = answer.toolCalls!.map((call) => resultOf(call, 'Set.', false));
    const note = noteMessages('note_1_3', '[decision] A person approved it.');
    await ask('reporting', [SHOW_SIGNALS], [question, answer, ...results, ...note]);
    const seconds = ((performance.now() - started) / 1000).toFixed(1);
    return {
      ok: true,
      message: `${id} called a tool, accepted its result and went on in another state, in ${seconds} s.`,
    };
  } catch (error) {
    if (!timeout.aborted) return { ok: false, ...toErrorData(error) };
    return { ok: false, code: 'transient', message: `${id} did not answer within ${TIMEOUT_MS / 60_000} minutes.` };
  }
}

function problemWith({ text, toolCalls }: AssistantMessage): string | undefined {
  const call = toolCalls?.[0];
  if (!call && text.includes(SET_SIGNAL.name)) {
    return 'wrote the tool call as text instead of making it. Turn tool calling on in the server (--jinja for llama.cpp, --enable-auto-tool-choice for vLLM), or choose a model that supports tools.';
  }
  if (!call) return 'answered without calling the tool. Workflows need a model that calls tools; choose another.';
  if (call.name === SET_SIGNAL.name && typeof call.args.colour === 'string') return undefined;
  return 'made a tool call with the wrong name or arguments. Choose a larger model, or one that is trained for tools.';
}
