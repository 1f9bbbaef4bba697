import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { fileMatcher } from '#core/domain/resources/globs.ts';
import { writeFiles } from '#core/testing/folders.ts';
import { agent, artf } from '../../testing/declare.ts';
import { PNG, toolsOf } from '../testing/review.ts';

const builtins = Object.fromEntries(
  ['read', 'list', 'glob', 'grep', 'view_image'].map((name) => [name, { builtin: name }]),
);
const declare = (name, more = {}) => artf(name, {}, { views: { agent_tools: { ...builtins, ...more } } });
const app = (files, more) => toolsOf({ 'index.artf': declare('app', more), ...files });

describe('read', () => {
  it('pages numbered lines with their endings, and names the child that owns the file', async () => {
    const { data } = await app({ 'lib/index.artf': artf('lib'), 'lib/a.txt': 'one\r\ntwo\nthree' });
    expect(await data('read_app', { path: 'lib/a.txt', limit: 1 })).toEqual({
      artifactId: 'app',
      resolvedArtifactId: 'lib',
      path: 'lib/a.txt',
      lines: [{ number: 1, text: 'one\r\n' }],
      startLine: 1,
      endLine: 1,
      lineCount: 1,
      truncated: true,
      nextOffset: 2,
    });
    expect(await data('read_app', { path: 'lib/a.txt', offset: 2 })).toMatchObject({
      endLine: 3,
      totalLines: 3,
      truncated: false,
    });
    expect(await data('read_app', { path: 'lib/a.txt', offset: 9 })).toMatchObject({ lines: [], totalLines: 3 });
  });

  it('gives back any text whole when its pages are joined', async () => {
    const { root, data } = await app();
    const line = fc
      .tuple(fc.constantFrom('a', 'ж', '語'), fc.nat(9000), fc.constantFrom('', '\r', '\rb'))
      .map(([char, count, end]) => char.repeat(count) + end);
    await fc.assert(
      fc.asyncProperty(
        fc.array(line, { maxLength: 40, size: 'max' }),
        fc.integer({ min: 1, max: 30 }),
        async (lines, limit) => {
          writeFiles(root, { 'a.txt': lines.join('\n') });
          let text = '';
          for (let offset = 1; offset;) {
            const page = await data('read_app', { path: 'a.txt', offset, limit });
            const part = page.lines.map((each) => each.text).join('');
            expect(Buffer.byteLength(part)).toBeLessThanOrEqual(65_536);
            text += part;
            offset = page.nextOffset;
          }
          expect(text).toBe(lines.join('\n'));
        },
      ),
      { seed: 7, numRuns: 15 },
    );
  });

  it('gives 80 lines unless asked, and never over 500', async () => {
    const { data, error } = await app({ 'a.txt': 'x\n'.repeat(600) });
    expect((await data('read_app', { path: 'a.txt' })).lineCount).toBe(80);
    expect(await error('read_app', { path: 'a.txt', limit: 501 })).toMatch('/limit: must be <= 500');
  });

  it('refuses NUL, bad UTF-8 and a line over 64 KiB', async () => {
    const { error } = await app({ nul: 'a\0', latin: Buffer.from([0xe9]), long: 'x'.repeat(70_000) });
    expect(await error('read_app', { path: 'nul' })).toMatch('not UTF-8 text');
    expect(await error('read_app', { path: 'latin' })).toMatch('not UTF-8 text');
    expect(await error('read_app', { path: 'long' })).toMatch('longer than 64 KiB');
  });

  it('with a fixed file takes no input, and cuts the text at 64 KiB', async () => {
    const fixed = (file) => ({ builtin: 'read', args: [file] });
    const { text, error } = await app({ a: '\ufeffhi\n', b: '語'.repeat(30_000) }, { a: fixed('a'), b: fixed('b') });
    expect(await text('a_app')).toBe('hi\n');
    expect(await text('b_app')).toMatch(/^語+\n\[output truncated\]$/);
    expect(await error('a_app', { path: 'b' })).toMatch('/path: is not a declared field');
  });
});

describe('the reach of a built-in', () => {
  it('ends at its Artifact, at links, and at workflow sessions', async () => {
    const { root, error, data } = await toolsOf({
      'index.artf': declare('top'),
      'app/index.artf': declare('app'),
      'private.txt': 'needle',
      'sessions/s1/note.txt': 'needle',
    });
    symlinkSync(join(root, 'private.txt'), join(root, 'app/link'));
    for (const path of ['../private.txt', join(root, 'private.txt'), 'a\\b']) {
      expect(await error('read_app', { path })).toMatch('not a logical path');
    }
    expect(await error('read_app', { path: 'link' })).toMatch('symbolic link');
    expect((await data('list_app')).entries).toContainEqual({ name: 'link', path: 'link', kind: 'symlink' });
    expect(await error('read_top', { path: 'sessions/s1/note.txt' })).toMatch('no part of any Artifact');
    expect((await data('grep_top', { pattern: 'needle' })).matches.map(({ path }) => path)).toEqual(['private.txt']);
  });

  it('is one file for a file Artifact, which has to stay a regular file', async () => {
    const { root, data, error } = await toolsOf({ 'd/a.md.artf': declare('doc'), 'd/a.md': 'hit', 'd/b.md': 'hit' });
    expect((await data('list_doc', { path: '.' })).entries).toEqual([{ name: 'a.md', path: 'a.md', kind: 'file' }]);
    expect((await data('grep_doc', { pattern: 'hit' })).matches).toEqual([{ path: 'a.md', line: 1, text: 'hit' }]);
    expect(await error('read_doc', { path: 'b.md' })).toMatch('not part of the file Artifact');
    rmSync(join(root, 'd/a.md'));
    expect(await error('list_doc')).toMatch('does not exist');
  });
});

it('lists sorted entries in pages, hidden and ignored ones too', async () => {
  const { data } = await app({ 'd/.gitignore': 'b', 'd/b': '', 'd/a/x': '' });
  expect(await data('list_app', { path: 'd', offset: 1, limit: 1 })).toEqual({
    artifactId: 'app',
    path: 'd',
    entries: [{ name: 'a', path: 'd/a', kind: 'directory' }],
    totalEntries: 3,
    truncated: true,
    nextOffset: 2,
  });
});

describe('searches', () => {
  it.each([
    ['*.md', 'a.md', true],
    ['*.md', 'd/a.md', false],
    ['**/*.md', 'a.md', true],
    ['**/*.md', 'd/e/.a.md', true],
    ['d/**', 'd/e/f', true],
    ['*.{ts,tsx}', 'a.tsx', true],
    ['[!a]?.(x)', 'b😀.(x)', true],
    ['a.b', 'axb', false],
  ])('match the glob %s against %s: %s', (glob, path, matches) => {
    expect(fileMatcher(glob, { isPlain: true })(path)).toBe(matches);
  });

  it('give at most 200 sorted files, from the folder asked for', async () => {
    const { data } = await app(Object.fromEntries(Array.from({ length: 201 }, (_, n) => [`d/${1000 + n}.md`, ''])));
    const { files, truncated } = await data('glob_app', { pattern: '*.md', path: 'd' });
    expect([files.length, files[0], files.at(-1), truncated]).toEqual([200, 'd/1000.md', 'd/1199.md', true]);
  });

  it('filter by glob and case, skip binary files, and say when they stopped short', async () => {
    const { data } = await app({
      'd/a.ts': 'Todo 1\r\ntodo 2\r\n',
      'b.md': 'todo',
      'c.ts': 'todo\0',
      big: 'x'.repeat(9 << 20),
    });
    const query = { pattern: '^todo \\d$', glob: '*.ts', caseInsensitive: true };
    expect(await data('grep_app', { ...query, maxResults: 1 })).toEqual({
      path: '',
      matches: [{ path: 'd/a.ts', line: 1, text: 'Todo 1' }],
      truncated: true,
    });
    expect(await data('grep_app', { pattern: 'todo', glob: '*.ts' })).toMatchObject({
      matches: [{ line: 2 }],
      truncated: false,
    });
    expect(await data('grep_app', { pattern: 'xx' })).toMatchObject({ matches: [], truncated: true });
  });

  it('answer patterns that would hang a backtracking engine, and explain bad ones', async () => {
    const { data, error } = await app({ ['a'.repeat(100)]: `${'a'.repeat(5000)}!` });
    expect((await data('grep_app', { pattern: '^(a+)+$' })).matches).toEqual([]);
    expect((await data('glob_app', { pattern: `${'*a'.repeat(40)}b` })).files).toEqual([]);
    expect(await error('grep_app', { pattern: '(?=a)' })).toMatch('not a valid regular expression');
    expect(await error('grep_app', { pattern: 'a'.repeat(4097) })).toMatch('4096');
  });
});

it('shows an image by its bytes, but not an animated or oversized one', async () => {
  const animated = Buffer.concat([PNG.subarray(0, 33), Buffer.from('\0\0\0\0acTL\0\0\0\0'), PNG.subarray(33)]);
  const large = Buffer.concat([PNG, Buffer.alloc(4 << 20)]);
  const { call, error } = await app({ 'a.jpg': PNG, 'b.png': 'text', animated, large });
  expect((await call('view_image_app', { path: 'a.jpg' })).content).toEqual([
    { type: 'image', mimeType: 'image/png', data: PNG.toString('base64') },
  ]);
  expect(await error('view_image_app', { path: 'b.png' })).toMatch('not a PNG, JPEG or WebP');
  expect(await error('view_image_app', { path: 'animated' })).toMatch('animated');
  expect(await error('view_image_app', { path: 'large' })).toMatch('4 MiB');
});

it('reads a section whose heading is fixed, or given by the caller', async () => {
  const section = (...args) => ({ builtin: 'section', args: ['a.md', ...args] });
  const { text } = await app({ 'a.md': '# A\none\n# B\ntwo\n' }, { any: section(), first: section('A') });
  expect(await text('first_app')).toBe('# A\none\n');
  expect(await text('any_app', { heading: 'B' })).toBe('# B\ntwo\n');
});

it('shows a program’s help, stdout first, only when it exits with 0', async () => {
  const help = (script) => ({ builtin: 'help', args: [process.execPath, script] });
  const files = { 'ok.js': 'console.error("err"); console.log(process.argv[2])', 'bad.js': 'process.exit(3)' };
  const { text, error } = await app(files, { ok: help('ok.js'), bad: help('bad.js') });
  expect(await text('ok_app')).toBe('--help\nerr\n');
  expect(await error('bad_app')).toMatch('code 3');
});

it('describes the whole graph, beyond the scope', async () => {
  const views = { agent_tools: { map: { builtin: 'graph', args: [] } } };
  const files = {
    '.artf': artf('map', {}, { views }),
    'a/index.artf': artf('a', { ok: agent() }),
    'a/b/index.artf': artf('b'),
  };
  const text = await (await toolsOf(files, ['map'])).text('map_map');
  expect(text).toMatch(/^Graph fingerprint: graph:[0-9a-f]{64}\n/);
  expect(text).toMatch('    eval a/ok (agent): It reads well\n      instruction: "Check it. "\n    b (folder');
  expect(text).toMatch('b -> a (child)');
});
