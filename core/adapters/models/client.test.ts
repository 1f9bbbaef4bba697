import { describe, expect, it } from 'vitest';
import { PROTOCOLS } from '#core/workspace/settings/endpoint.ts';
import { clientOf, KEY, resultsFor, user } from './testing/clients.ts';

const MODEL_IDS = {
  compatible: 'mock',
  'openai-responses': 'gpt-5',
  'openai-chat': 'gpt-5',
  anthropic: 'claude-sonnet-4-5',
  gemini: 'gemini-3-pro-preview',
};
const look = (args = {}, more = {}) => ({ name: 'look', args, ...more });
const note = [
  { role: 'assistant', text: '', toolCalls: [{ id: 'note_1', name: 'archmax_note', args: {} }] },
  { role: 'tool', callId: 'note_1', name: 'archmax_note', text: '[decision] Approved.' },
];
const sent = (mock) => JSON.stringify(mock.requests.at(-1));

describe.each(PROTOCOLS)('over %s', (protocol) => {
  const connect = (script, options) => clientOf(script, { protocol, id: MODEL_IDS[protocol], ...options });

  it.each([
    ['streamed', {}, undefined],
    ['with streaming off', { ARCHMAX_STREAMING: '0' }, undefined],
    ['from a server that ignores the request to stream', {}, false],
  ])('reads text, parallel calls and usage %s', async (_, env, stream) => {
    const usage = { inputTokens: 100, outputTokens: 7, cacheReadTokens: 60 };
    const calls = [look({ at: 'небо' }), look({ at: 'sea 9007199254740993', id: 9_007_199_254_740_993n })];
    const { mock, ask } = await connect([{ text: 'Two things.', calls, usage, stream }], { env });
    const deltas = [];
    const reply = await ask({}, { onDelta: (_, text) => deltas.push(text) });

    expect(reply).toMatchObject({ message: { text: 'Two things.', toolCalls: calls }, model: MODEL_IDS[protocol] });
    expect(reply.usage).toEqual(usage);
    expect(deltas.join('')).toBe('Two things.');
    expect(mock.requests).toHaveLength(1);
    expect(JSON.stringify(mock.requests[0].headers)).toContain(KEY);
  });

  it('leaves counts and cost unknown when the server reports none', async () => {
    const env = { ARCHMAX_PRICE_INPUT: '1', ARCHMAX_PRICE_OUTPUT: '2' };
    const { ask } = await connect([{ text: 'Hi', usage: null }], { env });
    expect((await ask()).usage).toEqual({});
  });

  it.each([
    ['drops the connection', { cut: true }],
    ['ends the stream early', { endEarly: true }],
  ])('uses nothing of a reply when the server %s, and asks again', async (_, fault) => {
    const { ask } = await connect([{ text: 'Half a', calls: [look(), look()], ...fault }, 'Whole.']);
    const { message } = await ask();
    expect(message.text).toBe('Whole.');
    expect(message.toolCalls).toBeUndefined();
  });

  it('says when the reply stopped at the output limit', async () => {
    const { ask } = await connect([{ text: 'Once upon', truncated: true }]);
    expect((await ask()).truncated).toBe(true);
  });

  it.each([
    ['before the answer', { hang: true }],
    ['in the middle of it', { text: 'One two three four', hang: true }],
  ])('closes the connection on an abort %s', async (_, reply) => {
    const { mock, ask } = await connect([reply]);
    const stop = new AbortController();
    let heard = !reply.text;
    const asked = ask({}, { signal: stop.signal, onDelta: () => (heard = true) });
    await expect.poll(() => heard && mock.requests.length, { interval: 5 }).toBe(1);
    stop.abort(new Error('Out of time'));

    await expect(asked).rejects.toThrow('Out of time');
    await expect.poll(() => mock.requests[0].aborted, { interval: 5 }).toBe(true);
  });

  it('shows the model the images in a tool result', async () => {
    const { mock, ask } = await connect([{ calls: [look(), look()] }, 'Seen.']);
    const { message } = await ask();
    const [first, second] = resultsFor(message);
    const images = [{ mediaType: 'image/png', base64: 'iVBORw0KGgo=' }];
    await ask({ messages: [user('Hello'), message, { ...first, images }, second] });

    expect(sent(mock)).toMatch(/(base64,|"data":")iVBORw0KGgo=/);
    if (mock.requests[1].messages && protocol !== 'anthropic') {
      expect(mock.requests[1].messages.slice(2).map(({ role }) => role)).toEqual(['assistant', 'tool', 'tool', 'user']);
    }
  });

  if (protocol === 'openai-chat') return;

  it('sends reasoning and signatures back after the journal, but to no other provider', async () => {
    const signed = { reasoning: 'A private thought', signature: 'SIGNED', calls: [look({}, { signature: 'SIGNED' })] };
    const author = await connect([signed, 'Done.']);
    const message = JSON.parse(JSON.stringify((await author.ask()).message));
    const messages = [user('Hello'), message, ...resultsFor(message)];

    await author.ask({ messages });
    expect(sent(author.mock)).toContain('A private thought');
    expect(sent(author.mock)).toContain('SIGNED');

    const other = await connect(['Done.']);
    await other.ask({ messages });
    expect(sent(other.mock)).toContain('result of look');
    expect(sent(other.mock)).not.toMatch(/private thought|SIGNED/);
  });
});

describe('a runtime note', () => {
  const afterText = [user('Hello'), { role: 'assistant', text: 'Sent for approval.' }, ...note];

  it('joins the text before it, under one system message', async () => {
    const { mock, ask } = await clientOf(['Good.']);
    await ask({ volatile: 'State: draft.', messages: afterText });
    expect(mock.requests[0].messages).toMatchObject([
      { role: 'system', content: 'Be brief.\n\nState: draft.' },
      { role: 'user' },
      { role: 'assistant', content: 'Sent for approval.', tool_calls: [{ function: { name: 'archmax_note' } }] },
      { role: 'tool', tool_call_id: 'note_1' },
    ]);
  });

  it.each(['gemini', 'compatible'])('carries the stand-in signature to Gemini over %s', async (protocol) => {
    const { mock, ask } = await clientOf(['Good.'], { protocol, id: MODEL_IDS.gemini });
    await ask({ messages: afterText });
    expect(sent(mock)).toContain('skip_thought_signature_validator');
  });

  it('turns thinking off for an Anthropic turn that it opens', async () => {
    const { mock, ask } = await clientOf(['One.', 'Two.'], { protocol: 'anthropic', id: MODEL_IDS.anthropic });
    await ask({ reasoning: 'high' });
    await ask({ reasoning: 'high', messages: [user('Hello'), ...note] });
    expect(mock.requests.map(({ thinking }) => thinking?.type)).toEqual(['enabled', undefined]);
  });

  it('never opens the conversation, and blank messages are not sent', async () => {
    const { mock, ask } = await clientOf(['Good.'], { protocol: 'anthropic' });
    await ask({ messages: [...note, { role: 'assistant', text: '' }, user(' ')] });
    expect(mock.requests[0].messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'user']);
    expect(sent(mock)).not.toMatch(/"text":" ?"/);
  });
});

describe('prompt caching', () => {
  const markers = (mock) => sent(mock).match(/"cache_control":\{.*?\}/g) ?? [];

  it('marks the shared prompt and the end of the history for Anthropic', async () => {
    const { mock, ask } = await clientOf(['Hi'], { protocol: 'anthropic', env: { ARCHMAX_PROMPT_CACHE_TTL: '1h' } });
    await ask({ volatile: 'State: draft.' });
    const cache_control = { type: 'ephemeral', ttl: '1h' };
    expect(mock.requests[0].system).toEqual([
      { type: 'text', text: 'Be brief.', cache_control },
      { type: 'text', text: 'State: draft.' },
    ]);
    expect(mock.requests[0].messages[0].content[0].cache_control).toEqual(cache_control);
  });

  it.each([
    ['anthropic/claude-sonnet-4.5', {}, undefined, 2],
    ['anthropic/claude-sonnet-4.5', { ARCHMAX_PROMPT_CACHE: '0' }, undefined, 0],
    ['anthropic/claude-sonnet-4.5', { ARCHMAX_PROMPT_CACHE: '0' }, { enabled: true }, 2],
    ['anthropic/claude-sonnet-4.5', {}, { enabled: false }, 0],
    ['llama3', {}, undefined, 0],
  ])('for %s with %o and the setting %o sends %i markers', async (id, env, promptCache, count) => {
    const { mock, ask } = await clientOf(['Hi'], { id, env });
    await ask({ promptCache });
    expect(markers(mock)).toHaveLength(count);
  });
});

describe('cost', () => {
  const usage = { inputTokens: 1000, outputTokens: 100, cacheReadTokens: 600, cacheCreationTokens: 300 };
  const costWith = async (options) =>
    (await (await clientOf([{ text: 'Hi', usage }], { protocol: 'anthropic', ...options })).ask()).usage.costUsd;
  const models = [{ id: 'mock', prices: { input: 10, output: 50, cacheRead: 1, cacheWrite: 20 } }];

  it('prices each kind of token at the saved rate', async () => {
    expect(await costWith({ models })).toBeCloseTo((100 * 10 + 600 * 1 + 300 * 20 + 100 * 50) / 1e6, 10);
  });

  it('prefers the variables, and prices cached tokens as input unless they say otherwise', async () => {
    const env = { ARCHMAX_PRICE_INPUT: '2', ARCHMAX_PRICE_OUTPUT: '8' };
    expect(await costWith({ models, env })).toBeCloseTo((1000 * 2 + 100 * 8) / 1e6, 10);
  });

  it("is unknown without both rates, and never taken from another model's", async () => {
    expect(await costWith({ models, id: 'mock-mini', env: { ARCHMAX_PRICE_INPUT: '2' } })).toBeUndefined();
  });
});

it('sends the temperature and output limit of the environment, unless the request has its own', async () => {
  const { mock, ask } = await clientOf(['Hi'], { env: { ARCHMAX_TEMPERATURE: '0', ARCHMAX_MAX_TOKENS: '500' } });
  await ask({ maxTokens: 20 });
  expect(mock.requests[0]).toMatchObject({ temperature: 0, max_tokens: 20, stream_options: { include_usage: true } });
});

it('asks OpenAI to keep nothing, and passes the effort for a model that is new to the SDK', async () => {
  const { mock, ask } = await clientOf(['Hi'], { protocol: 'openai-responses', id: 'next-model' });
  await ask({ reasoning: 'high' });
  expect(mock.requests[0]).toMatchObject({ store: false, reasoning: { effort: 'high' }, tools: [{ strict: false }] });
});

it('waits for a slow reply on a connection whose server allows it little idle time', async () => {
  const slow = () => new Promise((resolve) => setTimeout(resolve, 1300, 'Two'));
  const { ask, mock } = await clientOf(['One', slow]);
  mock.server.keepAliveTimeout = 2000;
  await ask();
  await new Promise((resolve) => setTimeout(resolve, 20));
  expect((await ask()).message.text).toBe('Two');
});
