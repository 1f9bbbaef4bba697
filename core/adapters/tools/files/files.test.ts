import { chmodSync, existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { tempWorkspace } from '#core/testing/folders.ts';
import { FILE_TOOLS } from './definitions.ts';
import { fileTools } from './testing/file-tools.ts';

function setUp(files = {}, mounts = { data: 'data' }, defaults = {}) {
  const { root, workspace } = tempWorkspace(files);
  return { root, ...fileTools(workspace, mounts, defaults), onDisk: (path) => readFileSync(join(root, path), 'utf8') };
}

const lines = (count, text = 'line') => Array.from({ length: count }, (_, index) => `${text} ${index + 1}\n`).join('');

it('defines the nine default tools in at most 2,700 bytes', () => {
  const wire = FILE_TOOLS.filter(({ name }) => name !== 'search').map(({ inputSchema, ...rest }) => ({
    type: 'function',
    function: { ...rest, parameters: inputSchema },
  }));
  expect(wire).toHaveLength(9);
  expect(JSON.stringify(wire).length).toBeLessThanOrEqual(2700);
});

it('tells the model which argument is wrong, and takes nulls and quoted numbers', async () => {
  const { plan, call } = setUp({ 'data/a.txt': 'a\nb\n' });
  expect(await plan('write_file', { content: 1 }, { forScript: true })).toEqual({
    isError: true,
    text: expect.stringMatching(
      /^Error: Invalid arguments for write_file: 'file_path' is required; 'content': .*string/,
    ),
  });
  expect(await call('read_file', { path: '/data/./a.txt', offset: '1', limit: null })).toMatch(/^ {5}2\tb\n/);
});

describe('read_file', () => {
  it('numbers lines, whatever the line ending or byte order mark', async () => {
    const { call } = setUp({ 'data/lf': 'a\n\nж\n', 'data/crlf': '\uFEFFa\r\n\r\nж' });
    for (const name of ['lf', 'crlf']) {
      expect(await call('read_file', { file_path: `data/${name}` })).toBe('     1\ta\n     2\t\n     3\tж');
    }
  });

  it('ends a partial read with where to go on', async () => {
    const { call } = setUp({ 'data/a': lines(150) });
    expect(await call('read_file', { file_path: 'data/a' })).toMatch(
      /100\tline 100\n\n\[Read 100 lines \(lines 1-100 of 150 total\)\. 50 lines remaining from offset 100\.\]$/,
    );
    expect(await call('read_file', { file_path: 'data/a', offset: 150 })).toContain('past the end');
  });

  it('continues a long line on further rows, and bounds the result', async () => {
    const { call } = setUp({
      'data/a': 'x'.repeat(10_001),
      'data/b': 'ж'.repeat(3e6),
      'data/c': lines(100, 'y'.repeat(2000)),
    });
    const rows = (await call('read_file', { file_path: 'data/a' })).split('\n');
    expect(rows.map((row) => [row.slice(0, 6), row.length - 7])).toEqual([
      ['     1', 5000],
      ['   1.1', 5000],
      ['   1.2', 1],
    ]);
    const cut = await call('read_file', { file_path: 'data/b' });
    expect([cut.length < 80_000, cut.split('\n').at(-1)]).toEqual([
      true,
      '[Line 1 goes on. Continue with offset 0 and column 150000.]',
    ]);
    expect(await call('read_file', { file_path: 'data/c' })).toMatch(/61 lines remaining from offset 39\.\]$/);
  });

  it('names empty, missing and binary files and folders', async () => {
    const { call } = setUp({ 'data/empty': '', 'data/a.zip': 'PK..', 'data/zero': 'a\0', 'data/a.ts': 'let a' });
    const read = (name) => call('read_file', { file_path: `data/${name}` });
    expect(await read('empty')).toBe('System reminder: File exists but has empty contents');
    expect(await read('none')).toBe("Error: File 'data/none' not found.");
    expect(await read('')).toContain('is a folder');
    expect(await read('a.zip')).toBe("Error: 'data/a.zip' is a binary file (application/zip, 4 B) and was not read.");
    expect(await read('zero')).toContain('binary file (application/octet-stream, 2 B)');
    expect(await read('a.ts')).toBe('     1\tlet a');
  });

  it('gives a script plain text, whole unless it sets a limit', async () => {
    const { plan, call } = setUp({ 'data/a': `\uFEFF${lines(150)}`, 'data/empty': '' }, undefined, { forScript: true });
    expect(await call('read_file', { file_path: 'data/a' })).toBe(lines(150));
    expect(await call('read_file', { file_path: 'data/a', offset: 1, limit: 2 })).toBe('line 2\nline 3\n');
    expect(await call('read_file', { file_path: 'data/empty' })).toBe('');
    expect(await plan('read_file', { file_path: 'data/none' })).toEqual({ text: "Error: File 'data/none' not found." });
  });

  it("rejects a script's read of more than 64 MB", async () => {
    const { plan } = setUp({ 'data/log': Buffer.alloc(65 * 2 ** 20, `${'x'.repeat(999)}\n`) }, undefined, {
      forScript: true,
    });
    expect(await plan('read_file', { file_path: 'data/log' })).toEqual({
      isError: true,
      text: expect.stringContaining('in parts'),
    });
  });

  it('reads and searches any range of a file of many chunks', async () => {
    const all = Array.from(
      { length: 40_000 },
      (_, index) => `<${index + 1}>${'ж'.repeat(index === 20_000 ? 7e5 : index % 50)}\n`,
    );
    const { call } = setUp({ 'data/log': all.join('') });
    const property = fc.asyncProperty(fc.nat(39_999), fc.integer({ min: 1, max: 20_000 }), async (offset, limit) => {
      const text = await call('read_file', { file_path: 'data/log', offset, limit }, { forScript: true });
      expect(text === all.slice(offset, offset + limit).join('')).toBe(true);
      expect(await call('grep', { pattern: `<${offset + 1}>` })).toContain(`\n  ${offset + 1}: <${offset + 1}>`);
    });
    await fc.assert(property, {
      seed: 1,
      numRuns: 15,
      examples: [
        [20_000, 1],
        [39_999, 5],
      ],
    });
    expect(await call('read_file', { file_path: 'data/log', limit: 1 })).toContain('of 40000 total');
  });
});

describe('write_file', () => {
  it('only plans, and the change makes folders in the session', async () => {
    const { root, files, plan, onDisk } = setUp();
    const { text, changes } = await plan('write_file', { file_path: '/out/deep/a.md', content: 'ж' });
    expect([text, existsSync(join(root, 'sessions'))]).toEqual(["Successfully wrote to '/out/deep/a.md'", false]);
    files.apply(changes[0]);
    expect(onDisk('sessions/own/out/deep/a.md')).toBe('ж');
    expect([files.read('out/deep/a.md').toString(), files.read('out')]).toEqual(['ж', undefined]);
  });

  it('decodes base64 for a binary type, and refuses anything else', async () => {
    const { call, files } = setUp();
    await call('write_file', { file_path: 'a.PNG', content: 'AAH/\n' });
    expect([...files.read('a.PNG')]).toEqual([0, 1, 255]);
    expect(await call('write_file', { file_path: 'a.pdf', content: 'Dear reader' })).toContain('must be base64');
  });

  it.skipIf(process.platform === 'win32')('keeps the mode of a file in a mount', async () => {
    const { root, call, onDisk } = setUp({ 'data/run.sh': 'old' });
    chmodSync(join(root, 'data/run.sh'), 0o751);
    await call('write_file', { file_path: 'data/run.sh', content: 'new' });
    expect([onDisk('data/run.sh'), statSync(join(root, 'data/run.sh')).mode & 0o777]).toEqual(['new', 0o751]);
  });

  it.each(['', 'scratchpad', 'data', 'nested', 'new/', 'data/a/b', 'fixed/a', 'ж'.repeat(128)])(
    'plans no change that could not be applied, at %j',
    async (file_path) => {
      const mounts = { data: 'data', 'nested/eu': 'data', fixed: { source: 'data', writable: false } };
      const { plan } = setUp({ 'data/a': '' }, mounts);
      expect(await plan('write_file', { file_path, content: '' })).toEqual({
        isError: true,
        text: expect.stringMatching(/^Error/),
      });
    },
  );
});

describe('edit_file', () => {
  it.each([
    ['a b', 'b', '$& $1', 'a $& $1'],
    ['\uFEFFa\r\nb\r\nc\r\n', 'a\nb', 'x\ny\nz', '\uFEFFx\r\ny\r\nz\r\nc\r\n'],
    ['a\r\nb\r\n', 'a', 'a\nnew', 'a\r\nnew\r\nb\r\n'],
    ['a\r\nb\r\n', '\nb', '\nc', 'a\r\nc\r\n'],
    ['a\r\nb\nc\n', 'b\nc', 'x\ny', 'a\r\nx\ny\n'],
    ['a\r\nb\nc', 'a\r\nb\nc', 'x', 'x'],
  ])('in %j replaces %j with %j', async (before, old_string, new_string, after) => {
    const { call, onDisk } = setUp({ 'data/a': before });
    const text = await call('edit_file', { file_path: 'data/a', old_string, new_string });
    expect([text, onDisk('data/a')]).toEqual(["Successfully replaced 1 occurrence(s) in 'data/a'", after]);
  });

  it('needs one match, or replace_all, in UTF-8 text', async () => {
    const { call, onDisk } = setUp({ 'data/a': 'a a', 'data/latin': Buffer.from('a é', 'latin1') });
    const edit = (args) => call('edit_file', { file_path: 'data/a', old_string: 'a', new_string: 'b', ...args });
    expect(await edit({ old_string: 'x' })).toContain('not found');
    expect(await edit({ replace_all: 'false' })).toContain('appears 2 times');
    expect(await edit({ file_path: 'data/latin' })).toContain('not UTF-8');
    expect([await edit({ replace_all: true }), onDisk('data/a')]).toEqual([expect.stringContaining('2 occ'), 'b b']);
  });
});

describe('copy_file, move_file and remove_file', () => {
  it('copy exact bytes, and overwrite only when told to', async () => {
    const { call, files } = setUp({ 'data/a': Buffer.from([0, 255, 13, 10]) });
    const args = { source: 'data/a', destination: 'b' };
    expect(await call('copy_file', args)).toBe("Copied 'data/a' to 'b' (4 B).");
    expect([...files.read('b')]).toEqual([0, 255, 13, 10]);
    expect(await call('copy_file', args)).toContain('already exists');
    expect(await call('move_file', { ...args, overwrite: true })).toBe("Moved 'data/a' to 'b' (4 B).");
    expect(files.read('data/a')).toBeUndefined();
  });

  it('write before they remove, and never move a file onto itself', async () => {
    const { plan } = setUp({ 'data/a': 'a' }, { data: 'data', same: 'data' });
    const { changes } = await plan('move_file', { source: 'data/a', destination: 'b' });
    expect(changes).toEqual([
      { path: 'b', content: Buffer.from('a') },
      { path: 'data/a', content: null },
    ]);
    expect((await plan('move_file', { source: 'data/a', destination: 'same/a', overwrite: true })).text).toContain(
      'same file',
    );
  });

  it('remove a file but no folder, and a removal can be applied twice', async () => {
    const { call, files } = setUp({ 'data/sub/a': '' });
    expect(await call('remove_file', { file_path: 'data/sub' })).toContain('is a folder');
    expect(await call('remove_file', { file_path: 'data/sub/a' })).toBe("Removed 'data/sub/a'.");
    files.apply({ path: 'data/sub/a', content: null });
    expect(await call('ls', { path: 'data/sub' })).toBe('No files found in data/sub');
  });
});

describe('listing and searching', () => {
  const tree = {
    'AGENTS.md': 'pear',
    'data/a.md': 'pear\r\napple\r\npear.* pear\r\n',
    'data/.dot/b.md': 'pear',
    'data/sub/c.txt': 'pear',
    'data/binary': 'pear\0',
    'big/d.md': 'pear',
    'sessions/own/e.md': 'pear',
    'sessions/own/data/shadowed.md': 'pear',
  };
  const mounts = {
    'AGENTS.md': 'AGENTS.md',
    data: 'data',
    'far/big': { source: 'big', searchable: false },
    gone: 'gone',
  };

  it('lists the session with the mounts over it', async () => {
    const { call } = setUp(tree, mounts);
    expect(await call('ls', {})).toBe(
      '/AGENTS.md (4 bytes)\n/data (directory)\n/e.md (4 bytes)\n/far (directory)\n/scratchpad (directory)',
    );
    expect(await call('ls', { path: 'far' })).toBe('/far/big (directory)');
    expect(await call('ls', { path: '/data/sub/' })).toBe('/data/sub/c.txt (4 bytes)');
    expect(await call('ls', { path: 'none' })).toBe('No files found in none');
  });

  it.each([
    [{ pattern: '**/*.md' }, '/e.md /AGENTS.md /data/.dot/b.md /data/a.md'],
    [{ pattern: '*.md' }, '/e.md /AGENTS.md'],
    [{ pattern: '/data/*/*.{md,txt}' }, '/data/.dot/b.md /data/sub/c.txt'],
    [{ pattern: '{data/sub,x}/c.txt' }, '/data/sub/c.txt'],
    [{ pattern: './sub/c.txt', path: 'data' }, '/data/sub/c.txt'],
    [{ pattern: '/data/*.md', path: '/data' }, '/data/a.md'],
    [{ pattern: '*', path: 'far/big' }, '/far/big/d.md'],
    [{ pattern: '../*', path: 'data' }, "No files found matching pattern '../*'"],
  ])('globs %j', async (args, found) => {
    expect((await setUp(tree, mounts).call('glob', args)).replaceAll('\n', ' ')).toBe(found);
  });

  it.each([
    [{ pattern: 'pear', path: 'data/a.md' }, '/data/a.md:\n  1: pear\n  3: pear.* pear'],
    [{ pattern: '.*' }, '/data/a.md:\n  3: pear.* pear'],
    [{ pattern: 'pear', glob: '*.txt', output_mode: 'files_with_matches' }, '/data/sub/c.txt'],
    [{ pattern: 'pear', path: 'data', output_mode: 'count' }, '/data/.dot/b.md: 1\n/data/a.md: 2\n/data/sub/c.txt: 1'],
    [{ pattern: 'apple', max_count: 1 }, '/data/a.md:\n  2: apple'],
    [{ pattern: 'pear', max_count: 1 }, '/e.md:\n  1: pear\n[There are more, but max_count is 1. Narrow the search.]'],
    [{ pattern: 'Pear' }, "No matches found for pattern 'Pear'"],
  ])('greps %j', async (args, found) => {
    expect(await setUp(tree, mounts).call('grep', args)).toBe(found);
  });

  it('leaves out what is not visible, without counting it', async () => {
    const { call } = setUp(tree, mounts, { isVisible: (path) => !/^(e\.md|AGENTS|far\/|data\/(a|\.dot))/.test(path) });
    expect(await call('ls', {})).toBe('/data (directory)\n/scratchpad (directory)');
    expect(await call('glob', { pattern: '**' })).toBe('/data/binary\n/data/sub/c.txt');
    expect(await call('grep', { pattern: 'pear', max_count: 1 })).toBe('/data/sub/c.txt:\n  1: pear');
  });

  it('cuts a long result for the model but not for a script', async () => {
    const { call } = setUp({ 'data/a': lines(900, 'x'.repeat(200)) });
    expect(await call('grep', { pattern: 'x' })).toMatch(
      /^[^]{78000,79000}\[There are more, but the result is too long/,
    );
    expect((await call('grep', { pattern: 'x' }, { forScript: true })).split('\n')).toHaveLength(901);
  });

  it('answers a pattern that would backtrack for ever', async () => {
    const { call } = setUp({ [`data/${'a'.repeat(100)}`]: '' });
    expect(await call('glob', { pattern: `data/${'*a'.repeat(20)}b` })).toContain('No files found');
  });
});
