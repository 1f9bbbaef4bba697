import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join, sep } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { openFolder, tempFolder } from '#core/testing/folders.ts';
import { protectionOf } from './protection.ts';
import { fileTools } from './testing/file-tools.ts';

/** A workspace `project` with the state directory and another workspace beside it, all under the mount `all`. */
function setUp(files = {}, root = 'project') {
  const parent = tempFolder({
    [`${root}/notes.md`]: 'open',
    [`${root}/.env`]: 'SECRET',
    [`${root}/sub/.ENV.local`]: 'SECRET',
    [`${root}/sessions/other/a.md`]: 'SECRET',
    [`${root}/sessions/own/scratchpad/a.md`]: 'own',
    'state/keys.json': 'SECRET',
    'neighbour/sessions/.journal/journal.db': 'SECRET',
    'neighbour/sessions/one/a.md': 'SECRET',
    ...files,
  });
  const { workspace } = openFolder(join(parent, root), { env: { SIGNALBOX_HOME: join(parent, 'state') } });
  const link = (target, path) => symlinkSync(join(parent, target), join(parent, path));
  return { parent, workspace, link, ...fileTools(workspace, { all: parent, here: '.', direct: 'sessions/other' }) };
}

describe('a mount that takes in secrets', () => {
  it.each([
    'here/.env',
    'here/.Env',
    'here/sub/.ENV.local',
    'here/sessions/other/a.md',
    'here/SESSIONS/other/a.md',
    'direct/a.md',
    'all/project/.env',
    'all/state/keys.json',
    'all/neighbour/sessions/one/a.md',
  ])('refuses every use of %s', async (path) => {
    const { call, files } = setUp();
    const texts = await Promise.all([
      call('read_file', { file_path: path }),
      call('copy_file', { source: path, destination: 'copy' }),
      call('grep', { pattern: 'SECRET', path }),
      call('ls', { path }),
      call('write_file', { file_path: path, content: '' }),
    ]);
    for (const text of texts) expect(text).toContain('is protected');
    expect(files.read(path)).toBeUndefined();
  });

  it('leaves them out of listings and searches', async () => {
    const { call } = setUp();
    expect(await call('grep', { pattern: 'SECRET' })).toContain('No matches');
    expect(await call('glob', { pattern: '**' })).toBe('/scratchpad/a.md\n/all/project/notes.md\n/here/notes.md');
    expect(await call('ls', { path: 'here' })).toBe('/here/notes.md (4 bytes)\n/here/sub (directory)');
    expect(await call('ls', { path: 'all' })).toBe('/all/neighbour (directory)\n/all/project (directory)');
  });

  it('serves a workspace that lies inside the state directory, and nothing else there', async () => {
    const { call } = setUp({}, 'state/sample');
    expect(await call('grep', { pattern: 'open', path: 'here' })).toContain('notes.md');
    expect(await call('read_file', { file_path: 'here/notes.md' })).toContain('open');
    expect(await call('read_file', { file_path: 'all/state/keys.json' })).toContain('is protected');
  });
});

it.each([
  '.mcp.json',
  'Signalbox.TOML',
  'workflows/new/workflow.yaml',
  'ſkills/a/SKILL.md',
  'agents.md',
  '.platform/system/GRAPH_STATE.md',
  '.git/hooks/pre-commit',
  'sub/.git/config',
  'sub/check.artf',
  'sub/.artfignore',
  '.gitignore',
])('lets no mount change %s', async (path) => {
  const { call, files } = setUp({ [`project/${path}`]: 'rule' });
  for (const file_path of [`here/${path}`, `all/project/${path}`]) {
    expect(await call('read_file', { file_path })).toContain('rule');
    expect(await call('write_file', { file_path, content: '' })).toContain('is protected');
    expect(await call('move_file', { source: file_path, destination: 'moved' })).toContain('is protected');
    expect(() => files.apply({ path: file_path, content: null })).toThrow('is protected');
  }
});

it('lets a mount change files that only resemble the rules', async () => {
  const { call } = setUp();
  for (const file_path of [
    'here/docs/workflows/a.md',
    'here/skills.md',
    'here/docs/sessions/a.md',
    'scratchpad/.env',
  ]) {
    expect(await call('write_file', { file_path, content: '' })).toContain('Successfully');
  }
});

it('refuses a folder that holds something protected to a tool that takes it whole', () => {
  const { workspace, parent } = setUp();
  const options = { wholeFolder: true };
  expect(protectionOf(workspace, parent, 'list')).toBeUndefined();
  expect(protectionOf(workspace, workspace.root, 'remove', options)).toBeDefined();
  expect(protectionOf(workspace, join(workspace.root, 'docs'), 'remove', options)).toBeUndefined();
});

describe('links and special files', () => {
  it('follows no link, in a mount or in the session', async () => {
    const { call, link } = setUp({ 'outside/a.md': 'FAR' });
    link('outside', 'project/link');
    link('outside/a.md', 'project/sessions/own/link.md');
    link('outside/new.md', 'project/dangling.md');
    for (const file_path of ['here/link/a.md', 'link.md', 'here/dangling.md']) {
      expect(await call('read_file', { file_path })).toContain('symbolic link');
      expect(await call('write_file', { file_path, content: '' })).toContain('symbolic link');
    }
    expect(await call('grep', { pattern: 'FAR', output_mode: 'files_with_matches' })).toBe('/all/outside/a.md');
    expect(await call('ls', { path: 'here' })).not.toMatch(/link|dangling/);
  });

  it('protects the place that a protected link leads to', async () => {
    const { call, link, workspace } = setUp({
      'vault/dev.txt': 'SECRET',
      'shared/flow/workflow.yaml': '',
      'project/workflows/a/b': '',
    });
    link('vault/dev.txt', 'project/.env.dev');
    link('shared/flow', 'project/workflows/flow');
    link('project/.mcp.json', 'project/innocent');
    expect(await call('grep', { pattern: 'SECRET' })).toContain('No matches');
    expect(await call('read_file', { file_path: 'all/vault/dev.txt' })).toContain('is protected');
    expect(await call('write_file', { file_path: 'all/shared/flow/workflow.yaml', content: '' })).toContain(
      'is protected',
    );
    expect(protectionOf(workspace, join(workspace.root, 'innocent'), 'write')).toBeDefined();
  });

  it('never opens a named pipe', async ({ skip }) => {
    skip(process.platform === 'win32', 'Windows keeps no pipes in folders');
    const { call, parent } = setUp();
    execFileSync('mkfifo', [join(parent, 'pipe')]);
    expect(await call('read_file', { file_path: 'all/pipe' })).toContain('not a regular file');
    expect(await call('grep', { pattern: 'none' })).toContain('No matches');
  });
});

it('resolves no spelling of a path outside its zone, and never shows a real path', async () => {
  const { parent, files, call } = setUp();
  const names = [
    '..',
    '.',
    '',
    'here',
    'HERE',
    'all',
    'sessions',
    'other',
    '.env',
    'a.md',
    '..\\..',
    'a\0',
    'state',
    'keys.json',
  ];
  const paths = fc.array(fc.constantFrom(...names), { maxLength: 5 }).map((parts) => parts.join('/'));
  const property = fc.asyncProperty(paths, async (path) => {
    const text = await call('read_file', { file_path: path });
    expect(text).not.toContain('SECRET');
    expect(text).not.toContain(parent);
    const location = files.find(path);
    if (location)
      expect((location.real + sep).startsWith((location.mount?.source ?? files.sessionFolder) + sep)).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});
