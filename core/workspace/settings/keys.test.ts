import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { KEY, mockModel } from '#core/adapters/models/testing/clients.ts';
import { tempFolder, tempWorkspace, writeFiles } from '#core/testing/folders.ts';
import { signalbox } from '../../../cli/testing/signalbox.ts';
import { keysOf } from './keys.ts';
import { hasSecretService, systemKeychain } from './testing/secret-service.ts';

const URL = 'https://models.example/v1';
const fileOf = ({ home }) => readFileSync(join(home, 'keys.json'), 'utf8');

// On macOS it would be the developer's own keychain.
describe.runIf(hasSecretService || process.platform === 'win32')("with the system's keychain", () => {
  const keychain = systemKeychain();
  const start = (home = tempFolder(), env = keychain) => tempWorkspace({}, { env: { ...env, SIGNALBOX_HOME: home } });

  it('a key that the app saves is in no file, and the command line uses it', async () => {
    const mock = await mockModel();
    const { call, core, root } = start();
    const provider = { name: 'mine', protocol: 'compatible', baseUrl: mock.url, model: 'mock' };
    await call('models.save', { provider, apiKey: KEY });
    expect(fileOf(core)).not.toContain(KEY);

    const test = (env) => signalbox(['models', 'test'], { root, home: core.home, env });
    expect(await test({}).then(({ stdout, stderr }) => stdout + stderr)).toContain('in the system keychain');
    expect(mock.requests).toEqual([]);
    await test(keychain);
    expect(mock.requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
  });

  it('the keys of 0.1.0, in clear or sealed by Electron, move under it', async () => {
    const keys = [
      { name: 'typed', endpoint: URL, secret: 'typed-in-a-terminal', sealed: false },
      { name: 'app', endpoint: URL, secret: Buffer.from('ppa-eht-ni-devas').toString('base64'), sealed: true },
    ];
    const home = tempFolder({ 'keys.json': JSON.stringify({ version: 1, keys }) });
    const terminal = keysOf(start(home).core);
    await terminal.migrate();
    expect(fileOf({ home })).not.toContain('typed-in-a-terminal');
    expect(() => terminal.get('app', URL)).toThrow('Start the desktop app once');

    await keysOf(start(home).core).migrate(async (sealed) => sealed.reverse().toString());
    expect(terminal.all()).toEqual([
      { name: 'typed', value: 'typed-in-a-terminal' },
      { name: 'app', value: 'saved-in-the-app' },
    ]);
  });

  it('a token may be long, and is not opened for an address that was changed in the file', async () => {
    const { core } = start();
    const token = 'ж'.repeat(8000);
    await keysOf(core).set('erp', URL, token);
    expect(keysOf(start(core.home).core).get('erp', URL)).toBe(token);
    writeFiles(core.home, { 'keys.json': fileOf(core).replace('models.example', 'other.example') });
    expect(keysOf(start(core.home).core).readable('erp', 'https://other.example/v1')).toBeUndefined();
  });
});

it.runIf(process.platform === 'linux')('keeps a key in the file where no Secret Service answers', async () => {
  const env = { DBUS_SESSION_BUS_ADDRESS: `unix:path=${join(tempFolder(), 'none')}`, SIGNALBOX_KEYCHAIN: '' };
  const { root, core } = tempWorkspace();
  const input = KEY;
  const args = ['models', 'add', 'custom', '--name', 'mine', '--url', URL, '--model', 'm', '--key-stdin'];
  expect(await signalbox(args, { root, home: core.home, env, input })).toMatchObject({ exitCode: 0 });
  expect(keysOf(core).get('mine', URL)).toBe(KEY);
});
