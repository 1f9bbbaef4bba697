import { expect, it } from 'vitest';
import { KEY, mockModel } from '#core/adapters/models/testing/clients.ts';
import { tempFolder } from '#core/testing/folders.ts';
import { signalbox } from './testing/signalbox.ts';

it('adds a provider with a piped key, and lists, tests and removes it', async () => {
  const mock = await mockModel([
    { calls: [{ name: 'set_signal', args: { colour: 'green' } }] },
    'Done.',
    { status: 401 },
  ]);
  const root = tempFolder();
  const models = (args, options) => signalbox(['models', ...args], { root, ...options });
  const add = ['add', 'openrouter', '--url', mock.url, '--model', 'mock', '--prices', '3,15'];

  expect(await models(add)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('--key-stdin') });
  expect((await models([...add, '--key-stdin'], { input: `${KEY}\n` })).exitCode).toBe(0);
  expect((await models([])).stdout).toContain(`openrouter: mock at ${mock.url} (key saved, default)`);
  expect((await models(['list'])).stdout).toBe('mock');
  expect(await models(['test'])).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('called a tool') });
  expect(await models(['test', 'openrouter'])).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('refused the key'),
  });
  await models(['remove', 'openrouter']);
  expect(JSON.parse((await models(['--json'])).stdout)).toMatchObject({ status: { ready: false }, providers: [] });
});
