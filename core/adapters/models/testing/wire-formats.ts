// A scripted reply as each API sends it: `whole` is the JSON answer, `events` the streamed one.
import { anthropicPrefix, chatPrefix } from './provider-rules.ts';

function chat({ request, sign, text, reasoning, calls, usage, model, truncated, finish }) {
  const tool_calls = calls.map(({ id, name, input, signature }, index) => ({
    index,
    id,
    type: 'function',
    function: { name, arguments: input },
    ...(signature && { extra_content: { google: { thought_signature: signature } } }),
  }));
  const finish_reason = finish ?? (truncated ? 'length' : calls.length > 0 ? 'tool_calls' : 'stop');
  // Claude's thinking as OpenRouter passes it on.
  const details = () => [{ type: 'reasoning.text', index: 0, text: reasoning, signature: sign(chatPrefix(request)) }];
  const thought =
    reasoning && /claude/.test(model) ? { reasoning, reasoning_details: details() } : { reasoning_content: reasoning };
  const counts = usage && {
    prompt_tokens: usage.inputTokens,
    completion_tokens: usage.outputTokens,
    prompt_tokens_details: { cached_tokens: usage.cacheReadTokens },
    cost: usage.cost,
  };
  const base = { id: 'chatcmpl-1', created: 1, model };
  const chunk = (delta, finish_reason = null) => ({ ...base, choices: [{ index: 0, delta, finish_reason }] });
  const message = { role: 'assistant', content: text || null, ...thought, tool_calls };
  return {
    whole: { ...base, choices: [{ index: 0, message, finish_reason }], usage: counts },
    events: [
      ...(reasoning ? [chunk(thought)] : []),
      ...words(text).map((content) => chunk({ content })),
      ...tool_calls.map((call) => chunk({ tool_calls: [call] })),
      { ...chunk({}, finish_reason), usage: counts },
      '[DONE]',
    ],
  };
}

function responses({ text, reasoning, signature = 'encrypted', calls, usage, model, truncated, finish }) {
  const reason = finish ?? (truncated && 'max_output_tokens');
  const summary = [{ type: 'summary_text', text: reasoning }];
  const content = [{ type: 'output_text', text, annotations: [] }];
  const output = [
    reasoning && { type: 'reasoning', id: 'rs_1', encrypted_content: signature, summary },
    text && { type: 'message', id: 'msg_1', role: 'assistant', content },
    ...calls.map(({ id, name, input }) => ({
      type: 'function_call',
      id: `fc_${id}`,
      call_id: id,
      name,
      arguments: input,
      status: 'completed',
    })),
  ].filter(Boolean);
  const response = {
    id: 'resp_1',
    created_at: 1,
    model,
    output,
    incomplete_details: reason ? { reason } : null,
    usage: usage && {
      input_tokens: usage.inputTokens,
      output_tokens: usage.outputTokens,
      input_tokens_details: { cached_tokens: usage.cacheReadTokens },
    },
  };
  const deltas = {
    reasoning: () => [{ type: 'response.reasoning_summary_text.delta', summary_index: 0, delta: reasoning }],
    message: () => words(text).map((delta) => ({ type: 'response.output_text.delta', delta })),
    function_call: (item) => [{ type: 'response.function_call_arguments.delta', delta: item.arguments }],
  };
  return {
    whole: response,
    events: [
      { type: 'response.created', response },
      ...output.flatMap((item, output_index) => [
        { type: 'response.output_item.added', output_index, item },
        ...deltas[item.type](item).map((event) => ({ ...event, item_id: item.id, output_index })),
        { type: 'response.output_item.done', output_index, item },
      ]),
      { type: reason ? 'response.incomplete' : 'response.completed', response },
    ],
  };
}

function anthropic({ request, sign, text, reasoning, signature, interleaved, calls, usage, model, truncated, finish }) {
  const { inputTokens = 0, outputTokens = 0, cacheReadTokens, cacheCreationTokens } = usage ?? {};
  const counts = {
    input_tokens: inputTokens - (cacheReadTokens ?? 0) - (cacheCreationTokens ?? 0),
    output_tokens: outputTokens,
    cache_read_input_tokens: cacheReadTokens,
    cache_creation_input_tokens: cacheCreationTokens,
  };
  const blocks = [];
  const think = () => {
    const before = blocks.map(({ whole }) => whole);
    const signed = sign(anthropicPrefix(request, before), signature);
    blocks.push({
      whole: { type: 'thinking', thinking: reasoning, signature: signed },
      start: { type: 'thinking', thinking: '' },
      deltas: [
        { type: 'thinking_delta', thinking: reasoning },
        { type: 'signature_delta', signature: signed },
      ],
    });
  };
  if (reasoning) think();
  if (text) {
    const deltas = words(text).map((word) => ({ type: 'text_delta', text: word }));
    blocks.push({ whole: { type: 'text', text }, start: { type: 'text', text: '' }, deltas });
  }
  for (const { id, name, args, input } of calls) {
    if (interleaved) think();
    blocks.push({
      whole: { type: 'tool_use', id, name, input: args },
      start: { type: 'tool_use', id, name, input: {} },
      deltas: [{ type: 'input_json_delta', partial_json: input }],
    });
  }
  const stop_reason = finish ?? (truncated ? 'max_tokens' : calls.length > 0 ? 'tool_use' : 'end_turn');
  const message = { type: 'message', id: 'msg_1', role: 'assistant', model, usage: counts };
  return {
    whole: { ...message, content: blocks.map((block) => block.whole), stop_reason },
    events: [
      { type: 'message_start', message },
      ...blocks.flatMap(({ start, deltas }, index) => [
        { type: 'content_block_start', index, content_block: start },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ]),
      { type: 'message_delta', delta: { stop_reason }, usage: counts },
      { type: 'message_stop' },
    ],
  };
}

function gemini({ text, reasoning, calls, usage, model, truncated, finish }) {
  const parts = [
    reasoning && { text: reasoning, thought: true },
    text && { text },
    ...calls.map(({ name, args, signature }) => ({ functionCall: { name, args }, thoughtSignature: signature })),
  ].filter(Boolean);
  const chunk = (parts, finishReason) => ({
    modelVersion: model,
    candidates: [{ content: { role: 'model', parts }, finishReason }],
  });
  const last = (parts) => ({
    ...chunk(parts, finish ?? (truncated ? 'MAX_TOKENS' : 'STOP')),
    usageMetadata: usage && {
      promptTokenCount: usage.inputTokens,
      candidatesTokenCount: usage.outputTokens,
      cachedContentTokenCount: usage.cacheReadTokens,
    },
  });
  return { whole: last(parts), events: [...parts.map((part) => chunk([part])), last([])] };
}

function words(text) {
  return text.length > 2000 ? [text] : (text.match(/\s*\S+|\s+/g) ?? []);
}

export const WIRE_FORMATS = { chat, responses, anthropic, gemini };

export function apiOf(path) {
  if (path.endsWith('/chat/completions')) return 'chat';
  if (path.endsWith('/responses')) return 'responses';
  if (path.endsWith('/messages')) return 'anthropic';
  return /generateContent$/i.test(path) ? 'gemini' : undefined;
}
