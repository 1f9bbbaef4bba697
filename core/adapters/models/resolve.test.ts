import { describe, expect, it } from 'vitest';
import { tempWorkspace } from '#core/testing/folders.ts';
import { hasModel, resolveBackend, resolveModel } from './resolve.ts';
import { ask, KEY, mockModel } from './testing/clients.ts';

const talkative = () => mockModel(() => 'Hi');
const seenBy = ({ requests }) => requests.map(({ model, headers }) => [model, headers.authorization]);
const save = (call, name, mock, more = {}) =>
  call('models.save', {
    provider: { name, protocol: 'compatible', baseUrl: mock.url, model: `${name}-usual`, ...more },
    apiKey: `${KEY}-${name}`,
  });

describe('the model of a session', () => {
  it('is missing at first, and the error says how to set one', () => {
    const { workspace } = tempWorkspace();
    expect(hasModel(workspace)).toBe(false);
    expect(() => resolveModel(workspace)).toThrow(/Settings.*ARCHMAX_API_BASE_URL/);
  });

  it('is at the default provider, the one that lists it, or the one that its id names', async () => {
    const [first, second] = [await talkative(), await talkative()];
    const { workspace, call } = tempWorkspace();
    await save(call, 'one', first);
    await save(call, 'two', second, { models: [{ id: 'llama3:8b', contextTokens: 8192 }] });
    for (const id of [undefined, 'unheard-of', 'llama3:8b', 'two:other']) await ask(resolveModel(workspace, id));

    expect(seenBy(first)).toEqual([
      ['one-usual', `Bearer ${KEY}-one`],
      ['unheard-of', `Bearer ${KEY}-one`],
    ]);
    expect(seenBy(second)).toEqual([
      ['llama3:8b', `Bearer ${KEY}-two`],
      ['other', `Bearer ${KEY}-two`],
    ]);
    expect((await resolveModel(workspace, 'llama3:8b').limits()).contextTokens).toBe(8192);
    expect((await call('models.status', {})).known).toEqual(['one-usual', 'two:two-usual', 'two:llama3:8b']);
  });

  it("is at a folder's own endpoint only once it is trusted, and never with a saved key", async () => {
    const [saved, named] = [await talkative(), await talkative()];
    let trusted = false;
    const files = { '.env': `ARCHMAX_API_BASE_URL=${named.url}/chat/completions\nARCHMAX_MODEL=mine-usual` };
    const { workspace, call } = tempWorkspace(files, { host: { trusts: () => trusted } });
    await save(call, 'mine', saved);
    await ask(resolveModel(workspace));
    trusted = true;
    await ask(resolveModel(workspace));

    expect(seenBy(saved)).toEqual([['mine-usual', `Bearer ${KEY}-mine`]]);
    expect(seenBy(named)).toEqual([['mine-usual', undefined]]);
  });

  it.each([
    [{ ARCHMAX_MODEL: '' }, 'Set ARCHMAX_MODEL'],
    [{ ARCHMAX_API_BASE_URL: 'localhost/v1' }, 'ARCHMAX_API_BASE_URL must be an address'],
    [{ ARCHMAX_API_KEY: 'sk-one\nsk-two' }, 'Check ARCHMAX_API_KEY'],
    [{ ARCHMAX_PRICE_INPUT: '0,5' }, 'ARCHMAX_PRICE_INPUT is "0,5"'],
    [{ ARCHMAX_MAX_TOKENS: '4k' }, 'ARCHMAX_MAX_TOKENS is "4k"'],
    [{ ARCHMAX_PROMPT_CACHE_TTL: '1d' }, '5m or 1h'],
  ])('is refused by name with %o', async (env, message) => {
    const { workspace } = tempWorkspace({}, { env: { ...(await talkative()).env, ...env } });
    expect(() => resolveModel(workspace)).toThrow(message);
  });
});

describe('the model of an Agent eval', () => {
  it.each([
    ['openai', '/v1', '/v1/responses'],
    ['anthropic', '', '/v1/messages'],
  ])('for %s takes its key and test address from the environment', async (backend, suffix, path) => {
    const mock = await talkative();
    const name = backend.toUpperCase();
    const env = { [`${name}_API_KEY`]: KEY, [`ARTIFACTIZE_${name}_BASE_URL`]: mock.url.replace('/v1', suffix) };
    await ask(resolveBackend(tempWorkspace({}, { env }).workspace, backend, 'judge'));
    expect(mock.requests).toMatchObject([{ path, model: 'judge', stream: true }]);
  });

  it('is otherwise at the provider of that name, and is not asked again once it has begun to answer', async () => {
    const mock = await mockModel([{ text: 'I was about to say', endEarly: true }, 'Hi']);
    const { workspace, call } = tempWorkspace();
    expect(() => resolveBackend(workspace, 'codex', 'judge')).toThrow('add a provider named "codex" in Settings');
    await save(call, 'codex', mock);
    await expect(ask(resolveBackend(workspace, 'codex', 'judge'))).rejects.toMatchObject({ code: 'transient' });
    expect(seenBy(mock)).toEqual([['judge', `Bearer ${KEY}-codex`]]);
  });

  it('takes no saved key to a test address, and no test address off this machine', async () => {
    const mock = await talkative();
    const env = { ARTIFACTIZE_OPENAI_BASE_URL: mock.url, ARTIFACTIZE_CODEX_BASE_URL: 'http://127.0.0.1.invalid' };
    const { workspace, call } = tempWorkspace({}, { env });
    await save(call, 'openai', await talkative());
    expect(() => resolveBackend(workspace, 'openai', 'judge')).toThrow('set OPENAI_API_KEY');
    expect(() => resolveBackend(workspace, 'codex', 'judge')).toThrow('must be a loopback address');
  });
});
