import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { noteMessages } from '#core/domain/session/transcript.ts';
import { PROTOCOLS } from '#core/workspace/settings/endpoint.ts';
import { isSameModel } from './catalogue.ts';
import { clientOf, resultsFor, TOOLS, user } from './testing/clients.ts';

const look = { name: 'look', args: { at: 'sea' } };
const thoughtsIn = (request) => JSON.stringify(request.messages).split('"signature"').length - 1;
const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });

async function serve(answer) {
  const server = createServer(answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/v1`;
}

describe.each([
  ['anthropic', 'claude-opus-5-5', 3],
  ['compatible', 'anthropic/claude-opus-5.5', 1],
])("Claude's thinking over %s", (protocol, id, thoughtsPerReply) => {
  const thinker = () =>
    clientOf(() => ({ text: 'Looking.', calls: [look, look], interleaved: true }), { protocol, id });

  it('goes back in its place while the request only grows, and is left out once what came before has changed', async () => {
    const { ask, mock } = await thinker();
    const messages = [user('Hello')];
    const other = { volatile: 'State: two', tools: [] };
    for (const head of [{}, {}, {}, other, other, {}]) {
      const message = structuredClone((await ask({ ...head, messages })).message);
      messages.push(message, ...resultsFor(message));
    }
    await ask({ messages: messages.with(2, { ...messages[2], text: 'Cleared.' }) });
    expect(mock.requests.map((request) => thoughtsIn(request) / thoughtsPerReply)).toEqual([0, 1, 2, 0, 1, 3, 1]);
  });

  it('is left out when the provider refuses it all the same', async () => {
    const { ask, mock } = await thinker();
    const { message } = await ask();
    const masked = JSON.parse(JSON.stringify(message).replaceAll('signature-', '[redacted]'));
    await ask({ messages: [user('Hello'), masked, ...resultsFor(masked)] });
    expect(mock.requests.map(thoughtsIn)).toEqual([0, thoughtsPerReply, 0]);
  });
});

describe('a reply that the model did not end itself', () => {
  const ending = (protocol, finish) => clientOf(() => ({ text: 'Paying.', calls: [look], finish }), { protocol });

  it.each([
    ['compatible', 'content_filter'],
    ['openai-chat', 'content_filter'],
    ['openai-responses', 'content_filter'],
    ['anthropic', 'refusal'],
    ['gemini', 'RECITATION'],
  ])('fails at once when %s says %s', async (protocol, finish) => {
    const { ask, mock } = await ending(protocol, finish);
    await expect(ask()).rejects.toThrow(`withheld the reply under its content policy (${finish})`);
    expect(mock.requests).toHaveLength(1);
  });

  it.each([
    ['compatible', 'error'],
    ['compatible', 'abort'],
    ['compatible', 'insufficient_system_resource'],
    ['openai-responses', 'server_error'],
    ['anthropic', 'pause_turn'],
    ['gemini', 'UNEXPECTED_TOOL_CALL'],
  ])('is not used when %s says %s', async (protocol, finish) => {
    const { ask } = await ending(protocol, finish);
    const stop = new AbortController();
    const onRetry = ({ message }) => stop.abort(new Error(message));
    await expect(ask({}, { signal: stop.signal, onRetry })).rejects.toThrow(`failed to finish its reply (${finish})`);
  });

  it("is cut off at Mistral's model_length", async () => {
    expect((await (await ending('compatible', 'model_length')).ask()).truncated).toBe(true);
  });

  it.each([
    ['text', () => chunk({ content: 'and on '.repeat(50) }), '2 million characters'],
    [
      'one call',
      () => chunk({ tool_calls: [{ index: 0, id: 'c', function: { name: 'look', arguments: 'x'.repeat(300) } }] }),
      '2 million',
    ],
    ['calls', (index) => chunk({ tool_calls: [{ index, id: `c${index}`, function: { name: 'look' } }] }), '1000 tool'],
  ])('is stopped when it is endless %s', async (_, piece, limit) => {
    let count = 0;
    const baseUrl = await serve((_request, response) => {
      const flood = () => {
        while (response.write(`data: ${JSON.stringify(piece(count++))}\n\n`));
      };
      response.on('drain', flood);
      flood();
    });
    for (const protocol of ['compatible', 'openai-chat']) {
      count = 0;
      const { ask } = await clientOf([], { baseUrl, protocol });
      await expect(ask()).rejects.toThrow(`did not end, and was stopped at ${limit}`);
    }
  });
});

describe.each(PROTOCOLS)('%s', (protocol) => {
  it('takes any tool that an MCP server may list, and calls it by its real name', async () => {
    const choice = (name) => ({
      properties: { kind: { const: name }, [name]: { type: 'array' } },
      required: ['kind', name],
    });
    const tools = [
      {
        name: '1password__get',
        description: 'Gets.',
        inputSchema: { oneOf: [choice('id'), { $ref: '#/$defs/t' }], $defs: { t: choice('title') } },
      },
      { name: `crm.v2/${'long'.repeat(20)}`, description: 'Lists.', inputSchema: {} },
    ];
    const seen = (request) =>
      [...JSON.stringify(request.tools).matchAll(/"name":"(.*?)"/g)].map(([, name]) => ({ name }));
    const { ask, mock } = await clientOf([(request) => ({ calls: seen(request) }), 'Done.'], { protocol });
    const { message } = await ask({ tools });
    await ask({ tools, messages: [user('Hello'), message, ...resultsFor(message)] });

    expect(message.toolCalls.map(({ name }) => name)).toEqual(tools.map(({ name }) => name));
    expect(JSON.stringify(mock.requests[0].tools)).toContain('Give one of these sets: (kind, id) or (kind, title).');
    expect(JSON.stringify(mock.requests[0].tools)).toContain('"required":["kind"]');
  });

  it('takes an empty error, half a character and a call to a name that no tool could have', async () => {
    const { ask } = await clientOf([{ calls: [look, { name: 'look at the sea' }] }, 'Sorry.'], { protocol });
    const { message } = await ask();
    const [first, second] = resultsFor(message);
    const results = [
      { ...first, text: '', isError: true },
      { ...second, text: '😀'.slice(0, 1) },
    ];
    expect((await ask({ messages: [user('Hello'), message, ...results] })).message.text).toBe('Sorry.');
  });
});

it('gives Mistral ids of nine letters and digits, and no user message straight after a result', async () => {
  const { ask } = await clientOf(['Good.'], { id: 'mistral-large-latest' });
  const messages = [user('Hello'), ...noteMessages('note_8_4', '[decision] Approved.'), user('And?')];
  expect((await ask({ messages })).message.text).toBe('Good.');
});

it("reads llama.cpp's arguments as an object, and its pieces with no function", async () => {
  const call = { index: 0, id: 'a', function: { name: 'look', arguments: look.args } };
  const { ask } = await clientOf([
    { events: [chunk({ tool_calls: [{ index: 0, id: 'a' }] }), chunk({ tool_calls: [call] }, 'tool_calls')] },
    { status: 200, body: { choices: [{ message: { tool_calls: [call, call] }, finish_reason: 'tool_calls' }] } },
  ]);
  expect((await ask()).message.toolCalls).toMatchObject([look]);
  expect((await ask()).message.toolCalls).toMatchObject([look, look]);
});

describe('Ollama', () => {
  /** Counts a token for each word, and drops the oldest messages but the system's until the rest fit. */
  const ollama = (window, signs = true) =>
    serve(async (request, response) => {
      if (request.url === '/api/ps')
        return response.end(JSON.stringify({ models: [{ name: 'mock:latest', context_length: window }] }));
      const sizes = (await json(request)).messages.map(({ content }) => content.split(' ').length + 4);
      const total = () => sizes.reduce((sum, size) => sum + size);
      while (total() > window) sizes.splice(1, 1);
      const choices = [{ message: { content: 'Fine.' }, finish_reason: 'stop' }];
      const usage = { prompt_tokens: total(), completion_tokens: 1 };
      return response.end(JSON.stringify({ choices, usage, system_fingerprint: signs && 'fp_ollama' }));
    });

  it('tells its real window, which outranks a larger one that was typed', async () => {
    const { ask, model } = await clientOf([], {
      baseUrl: await ollama(4096),
      env: { SIGNALBOX_CONTEXT_TOKENS: '32768' },
    });
    await ask();
    expect((await model.limits()).contextTokens).toBe(4096);
  });

  it.each([true, false])(
    'is caught at the first call whose count stops growing (known as Ollama: %s)',
    async (signs) => {
      const { ask } = await clientOf([], { baseUrl: await ollama(4096, signs) });
      const messages = [];
      const turn = async () => {
        messages.push(user('one two '.repeat(250)));
        messages.push((await ask({ messages: [...messages], tools: TOOLS })).message);
      };
      for (let count = 0; count < 8; count++) await turn();
      await expect(turn()).rejects.toMatchObject({ code: 'prompt-cut-short' });
    },
  );
});

describe('OpenRouter', () => {
  it("is quoted with the vendor's own error", async () => {
    const raw = JSON.stringify({ error: { message: 'tools.0: bad schema' } });
    const body = { error: { message: 'Provider returned error', code: 400, metadata: { raw } } };
    await expect((await clientOf([{ status: 400, body }])).ask()).rejects.toThrow('"tools.0: bad schema"');
  });

  it('is asked again after a 402 that names a time', async () => {
    const { ask } = await clientOf([{ status: 402, headers: { 'retry-after': '0' } }, 'Hi']);
    expect((await ask()).message.text).toBe('Hi');
  });

  it('says what a call cost', async () => {
    const { ask } = await clientOf([{ text: 'Hi', usage: { inputTokens: 10, outputTokens: 5, cost: 0.25 } }]);
    expect((await ask()).usage.costUsd).toBe(0.25);
  });
});

it('charges twice the input price for an hour of cache', async () => {
  const reply = { text: 'Hi', usage: { inputTokens: 1e6, outputTokens: 0, cacheCreationTokens: 1e6 } };
  const { ask } = await clientOf(() => reply, { protocol: 'anthropic', id: 'claude-haiku-4-5' });
  const costFor = async (ttl) => (await ask({ promptCache: { ttl } })).usage.costUsd;
  expect([await costFor('5m'), await costFor('1h')]).toEqual([1.25, 2]);
});

it.each([
  ['gpt-5', 'gpt-5-2025-08-07', true],
  ['claude-haiku-4-5', 'claude-haiku-4-5-20251001', true],
  ['mistral-large-latest', 'mistral-large-2411', true],
  ['gpt-5', 'gpt-5-mini-2025-08-07', false],
  ['gpt-4o-2024-08-06', 'gpt-4o-2024-11-20', false],
])('takes %s, answered as %s, for the same model: %s', (asked, answered, same) => {
  expect(isSameModel(asked, answered)).toBe(same);
});
