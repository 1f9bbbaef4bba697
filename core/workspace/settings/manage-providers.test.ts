import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { KEY, mockModel } from '#core/adapters/models/testing/clients.ts';
import { tempWorkspace, writeFiles } from '#core/testing/folders.ts';

const providerAt = ({ url }, more = {}) => ({
  name: 'mine',
  protocol: 'compatible',
  baseUrl: url,
  model: 'mock',
  ...more,
});

describe('a saved key', () => {
  it('is in a file for its owner only, is never returned, and saving it contacts nothing', async () => {
    const mock = await mockModel();
    const { call, core } = tempWorkspace();
    await call('models.save', { provider: providerAt(mock), apiKey: ` ${KEY}\n` });
    const shown = [await call('models.providers', {}), await call('models.status', {})];

    expect(shown).toMatchObject([
      { providers: [{ hasKey: true, isDefault: true }] },
      { ready: true, provider: 'mine' },
    ]);
    expect(JSON.stringify(shown) + readFileSync(join(core.home, 'settings.json'), 'utf8')).not.toContain(KEY);
    if (process.platform !== 'win32') expect(statSync(join(core.home, 'keys.json')).mode & 0o777).toBe(0o600);
    expect(mock.requests).toEqual([]);
  });

  it('survives an edit, but goes to no other address and is deleted with a move', async () => {
    const [home, elsewhere] = [await mockModel(), await mockModel()];
    const { call, core } = tempWorkspace();
    await call('models.save', { provider: providerAt(home), apiKey: KEY });
    await call('models.save', { provider: providerAt(home, { model: 'other' }), replace: true });
    await call('models.list', { provider: providerAt(home) });
    await call('models.list', { provider: providerAt(elsewhere) });
    await call('models.save', { provider: providerAt(elsewhere), replace: true });
    await call('models.list', { provider: 'mine' });

    expect(home.requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
    expect(elsewhere.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
    expect(readFileSync(join(core.home, 'keys.json'), 'utf8')).not.toContain(KEY);
  });
});

it('keeps providers apart by name, with one as the default', async () => {
  const mock = await mockModel();
  const { call } = tempWorkspace();
  await Promise.all(['a', 'b'].map((name) => call('models.save', { provider: providerAt(mock, { name }) })));
  await expect(call('models.save', { provider: providerAt(mock, { name: 'a' }) })).rejects.toThrow(
    'already a provider',
  );
  await call('models.setDefault', { name: 'b' });
  expect((await call('models.status', {})).provider).toBe('b');
  await call('models.remove', { name: 'b' });
  expect((await call('models.status', {})).provider).toBe('a');
});

it.each([
  ['{"version": 2}', 'newer Signalbox'],
  ['{"version": 1, "providers": [', 'not valid JSON'],
  ['{"version": 1, "providers": [{}]}', 'providers[0].name'],
])('leaves the settings %s untouched', async (text, message) => {
  const { call, core } = tempWorkspace();
  writeFiles(core.home, { 'settings.json': text });
  await expect(call('models.save', { provider: providerAt(await mockModel()) })).rejects.toThrow(message);
  expect(readFileSync(join(core.home, 'settings.json'), 'utf8')).toBe(text);
});

it.each([
  [
    'compatible',
    [
      { id: 'b', max_model_len: 8192 },
      { id: 'a', context_length: 200_000, pricing: { prompt: '0.000003', completion: '0.000015' } },
      { id: 'auto', pricing: { prompt: '-1', completion: '-1' } },
    ],
    [
      { id: 'a', contextTokens: 200_000, prices: { input: 3, output: 15 } },
      { id: 'auto' },
      { id: 'b', contextTokens: 8192 },
    ],
  ],
  ['compatible', { data: null }, []],
  [
    'gemini',
    {
      models: [
        { name: 'models/g', inputTokenLimit: 1000 },
        { name: 'models/e', supportedGenerationMethods: ['embedContent'] },
      ],
    },
    [{ id: 'g', contextTokens: 1000 }],
  ],
])('lists the models of a %s server with their windows and prices', async (protocol, models, expected) => {
  const provider = providerAt(await mockModel([], { models }), { protocol });
  expect(await tempWorkspace().call('models.list', { provider })).toEqual(expected);
});

it.each([
  [[{ calls: [{ name: 'set_signal', args: { colour: 'green' } }] }, 'Done.'], true, 'went on in another state'],
  [
    [{ calls: [{ name: 'set_signal', args: { colour: 'green' } }] }, { status: 400, message: 'Bad role' }],
    false,
    'Bad role',
  ],
  [['{"name": "set_signal"}'], false, 'wrote the tool call as text'],
  [['Green it is.'], false, 'without calling the tool'],
  [[{ calls: [{ name: 'set_signal', args: '{colour' }] }], false, 'wrong name or arguments'],
  [[{ status: 401 }], false, 'needs a key'],
])('tests a model that answers %j', async (script, ok, message) => {
  const provider = providerAt(await mockModel(script));
  expect(await tempWorkspace().call('models.test', { provider, model: 'mock' })).toMatchObject({
    ok,
    message: expect.stringContaining(message),
  });
});
