import { describe, expect, it } from 'vitest';
import { PROTOCOLS } from '#core/workspace/settings/endpoint.ts';
import { publishedFacts } from './catalogue.ts';
import { clientOf, resultsFor, user } from './testing/clients.ts';

describe('the catalogue', () => {
  it('prices a call and knows the window with nothing typed, also under a dated id', async () => {
    const usage = { inputTokens: 100_000, outputTokens: 10_000 };
    const { ask, model } = await clientOf([{ text: 'Hi', usage }], { id: 'claude-haiku-4-5-20990101' });
    expect((await ask()).usage.costUsd).toBeCloseTo(0.15);
    expect(await model.limits()).toEqual({ contextTokens: 200_000, maxImages: 100 });
  });

  it('charges a long prompt at the higher rate', async () => {
    const replies = [100_000, 300_000].map((inputTokens) => ({ text: 'Hi', usage: { inputTokens, outputTokens: 0 } }));
    const { ask } = await clientOf(replies, { id: 'gemini-3.1-pro-preview' });
    expect([(await ask()).usage.costUsd, (await ask()).usage.costUsd]).toEqual([0.2, 1.2]);
  });

  it('gives no price where the vendor has published none', async () => {
    expect(await publishedFacts('http://localhost:11434/v1', 'gpt-oss:20b')).toBeUndefined();
    expect((await publishedFacts('https://openrouter.ai/api/v1', 'openrouter/auto')).priceTiers).toEqual([]);
  });
});

describe('images', () => {
  const stored = { mediaType: 'image/png', hash: 'abc' };
  const readImage = (hash) => Buffer.from(`bytes of ${hash}`);
  const sent = (request) => JSON.stringify(request).split(readImage('abc').toString('base64')).length - 1;

  it.each(PROTOCOLS)('reach %s in a message and in a result', async (protocol) => {
    const { ask, mock } = await clientOf([{ calls: [{ name: 'look' }] }, 'Seen.'], { protocol });
    const messages = [{ ...user('What is this?'), images: [stored] }];
    const { message } = await ask({ messages }, { readImage });
    await ask({ messages: [...messages, message, { ...resultsFor(message)[0], images: [stored] }] }, { readImage });
    expect(mock.requests.map(sent)).toEqual([1, 2]);
  });

  it('are replaced by a notice once a server refuses them', async () => {
    const refusal = { status: 500, message: 'image input is not supported - hint: you may need to provide the mmproj' };
    const { ask, mock, model } = await clientOf([refusal, 'I cannot see it.']);
    await ask({ messages: [{ ...user('What is this?'), images: [stored] }] }, { readImage });
    expect(mock.requests[1].messages.at(-1).content).toContain('this model does not take images');
    expect((await model.limits()).maxImages).toBeUndefined();
  });

  it('give way to newer ones past the number that a request may hold', async () => {
    const { ask, mock } = await clientOf(['Seen.']);
    const images = Array.from({ length: 100 }, () => stored);
    await ask(
      {
        messages: [
          { ...user('Old'), images: [stored] },
          { ...user('New'), images },
        ],
      },
      { readImage },
    );
    expect(sent(mock.requests[0])).toBe(100);
    expect(JSON.stringify(mock.requests[0])).toContain('Old\\n[An image is not shown');
  });
});
