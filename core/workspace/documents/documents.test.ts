import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { trustOf } from '#core/features/trust/trust.ts';
import { tempFolder, tempWorkspace } from '#core/testing/folders.ts';

it('gives a file its own bytes back', async () => {
  const bytes = '\uFEFFa: ж\r\nb: 2\nc: 3\r';
  const { call, root } = tempWorkspace({ 'a.yaml': bytes });
  const { text } = await call('documents.read', { path: 'a.yaml' });
  await call('documents.save', { path: 'new/b.yaml', text, replaces: null });
  expect(readFileSync(join(root, 'new/b.yaml'), 'utf8')).toBe(bytes);
});

it('never overwrites a version that was not seen', async () => {
  const { call, root } = tempWorkspace({ 'a.md': 'one' });
  const { version } = await call('documents.read', { path: 'a.md' });
  writeFileSync(join(root, 'a.md'), 'theirs');
  for (const replaces of [version, null]) {
    expect(await call('documents.save', { path: 'a.md', text: 'mine', replaces })).toMatchObject({
      saved: false,
      disk: { text: 'theirs' },
    });
  }
  expect(readFileSync(join(root, 'a.md'), 'utf8')).toBe('theirs');
});

it('takes back the files that it has written when a later one fails', async () => {
  const { call, root } = tempWorkspace({ 'a.md': 'one' });
  const { version } = await call('documents.read', { path: 'a.md' });
  const files = [
    { path: 'a.md', text: 'two', replaces: version },
    { path: 'new/b', text: '', replaces: null },
    { path: 'new/b/under-a-file', text: '', replaces: null },
  ];
  await expect(call('documents.saveTogether', { files })).rejects.toThrow('new/b/under-a-file');
  expect([readdirSync(root), readFileSync(join(root, 'a.md'), 'utf8')]).toEqual([['a.md'], 'one']);
});

it('keeps the mode of a file, and a link to it', async () => {
  const { call, root } = tempWorkspace({ 'real.sh': 'one' });
  chmodSync(join(root, 'real.sh'), 0o775);
  const { mode } = statSync(join(root, 'real.sh'));
  symlinkSync('real.sh', join(root, 'link.sh'));
  const { version } = await call('documents.read', { path: 'link.sh' });
  await call('documents.save', { path: 'link.sh', text: 'two', replaces: version });
  expect(lstatSync(join(root, 'link.sh')).isSymbolicLink()).toBe(true);
  expect(readFileSync(join(root, 'real.sh'), 'utf8')).toBe('two');
  expect(statSync(join(root, 'real.sh')).mode).toBe(mode);
});

async function expectNoDocument({ call }, path) {
  const refusal = { code: 'not-a-document' };
  await expect(call('documents.read', { path })).rejects.toMatchObject(refusal);
  await expect(call('documents.save', { path, text: 'x', replaces: null })).rejects.toMatchObject(refusal);
}

it.each([
  '.env',
  'a/.ENV.local',
  'sessions/x',
  'Sessions./x',
  'a/../sessions/x',
  '.git/config',
  '../x',
  ...(process.platform === 'win32'
    ? ['sessions\\x', '..\\x', '.env::$DATA', '.env ', 'sessions::$INDEX_ALLOCATION/x']
    : []),
])('neither reads nor writes %s', (path) =>
  expectNoDocument(tempWorkspace({ '.env': 'KEY=1', 'sessions/x': '' }), path),
);

it.each(['away/x', 'away/new', 'keys'])('neither reads nor writes %s, by way of a link', async (path) => {
  const opened = tempWorkspace({ '.env': 'KEY=1' });
  symlinkSync(tempFolder({ x: '' }), join(opened.root, 'away'));
  symlinkSync('.env', join(opened.root, 'keys'));
  await expectNoDocument(opened, path);
});

it('lists neither keys, sessions nor dependencies', async () => {
  const { call } = tempWorkspace({ '.env': '', 'sessions/x': '', 'node_modules/x': '', 'a/b.md': '', '.mcp.json': '' });
  expect(await call('documents.list', { folder: '' })).toEqual(['.mcp.json', 'a/b.md']);
});

it.each([Buffer.from('café', 'latin1'), Buffer.from('\uFEFFa: 1', 'utf16le')])(
  'refuses what is not UTF-8',
  async (bytes) => {
    const { call } = tempWorkspace({ 'a.yaml': bytes });
    await expect(call('documents.read', { path: 'a.yaml' })).rejects.toThrow('a.yaml: it is not UTF-8 text');
    await expect(call('documents.save', { path: 'a.yaml', text: 'x', replaces: null })).rejects.toThrow('not UTF-8');
  },
);

it.each([true, false])(
  "leaves a folder's trust as it was when the user saves a new command (trusted: %s)",
  async (trusted) => {
    const { call, workspace } = tempWorkspace({}, { host: { kind: 'desktop' } });
    const trust = trustOf(workspace);
    await (trusted ? trust.grant() : trust.ready);
    await call('documents.save', {
      path: '.mcp.json',
      text: '{ "mcpServers": { "a": { "command": "a" } } }',
      replaces: null,
    });
    expect(trust.holds).toBe(trusted);
  },
);
