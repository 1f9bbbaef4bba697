import { toErrorData } from '#core/domain/basics/errors.ts';
import type { AssistantMessage, Message, ToolDefinition } from '#core/domain/session/model.ts';
import type { Core } from '#core/workspace/core.ts';
import type { Endpoint } from '#core/workspace/settings/endpoint.ts';
import { ModelClient } from './client.ts';
import { DEFAULT_TUNING } from './tuning.ts';

/** Long enough for a local server to load the model. */
const TIMEOUT_MS = 180_000;

const SET_SIGNAL: ToolDefinition = {
  name: 'set_signal',
  description: 'Sets the colour of a railway signal.',
  inputSchema: { type: 'object', properties: { colour: { type: 'string' } }, required: ['colour'] },
};

export type TrialResult = { ok: true; message: string } | { ok: false; code: string; message: string };

/** Tries all that a workflow needs of a model: that it calls a tool, and then accepts the result. */
export async function tryModel(core: Core, endpoint: Endpoint, id: string, streaming = true): Promise<TrialResult> {
  const started = performance.now();
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const signal = AbortSignal.any([timeout, core.closing]);
  try {
    const model = new ModelClient(core, endpoint, id, { ...DEFAULT_TUNING, streaming, retries: 0 });
    const ask = async (...messages: Message[]): Promise<AssistantMessage> =>
      (await model.reply({ system: 'You operate a signal box.', messages, tools: [SET_SIGNAL] }, { signal })).message;

    const question: Message = { role: 'user', text: 'Call set_signal with the colour green, then say "done".' };
    const answer = await ask(question);
    const problem = problemWith(answer);
    if (problem) return { ok: false, code: 'no-tool-call', message: `${id} ${problem}` };

    await ask(
      question,
      answer,
      ...answer.toolCalls!.map(({ id, name }): Message => ({ role: 'tool', callId: id, name, text: 'Set.' })),
    );
    const seconds = ((performance.now() - started) / 1000).toFixed(1);
    return { ok: true, message: `${id} called a tool and accepted its result, in ${seconds} s.` };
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
