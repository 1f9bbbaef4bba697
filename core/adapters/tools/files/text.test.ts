import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { pathFormIssue } from '#core/domain/resources/paths.ts';
import { tempWorkspace } from '#core/testing/folders.ts';
import { partsAround, replaceIn } from './replace.ts';
import { fileTools } from './testing/file-tools.ts';

function setUp(files = {}) {
  const { root, workspace } = tempWorkspace(files);
  return { ...fileTools(workspace, { data: 'data' }), onDisk: (path) => readFileSync(join(root, path)) };
}

const WESTERN = Buffer.from('M\xFCller \x80\nplain\n', 'latin1');
const SCRIPT = { forScript: true };

describe('encodings', () => {
  it('refuses bytes that do not say what they are, until the caller does', async () => {
    const { plan, call, onDisk } = setUp({ 'data/a.csv': WESTERN, 'data/b.csv': 'Müller' });
    const file = { file_path: 'data/a.csv' };
    const refusal = { isError: true, text: expect.stringMatching(/'data\/a.csv' is not UTF-8 text.*Pass encoding/) };
    expect(await plan('read_file', file)).toEqual(refusal);
    expect(await plan('read_file', file, SCRIPT)).toEqual(refusal);
    expect(await call('read_file', { ...file, encoding: 'klingon' })).toContain('expected a name such as');
    for (const pattern of ['Müller', 'ller'])
      expect(await call('grep', { pattern })).toContain("'/data/a.csv' is not UTF-8");

    const encoding = 'cp1252';
    expect(await call('grep', { pattern: 'Müller', encoding })).toBe(
      '/data/a.csv:\n  1: Müller €\n/data/b.csv:\n  1: Müller',
    );
    await call(
      'write_file',
      { ...file, encoding, content: await call('read_file', { ...file, encoding }, SCRIPT) },
      SCRIPT,
    );
    expect(await call('edit_file', { ...file, encoding, old_string: 'plain', new_string: 'ж' })).toContain(
      'cannot hold "ж"',
    );
    expect(onDisk('data/a.csv')).toEqual(WESTERN);
    await call('edit_file', { ...file, encoding, old_string: 'ü', new_string: 'ö' });
    expect(onDisk('data/a.csv').toString('latin1')).toBe('M\xF6ller \x80\nplain\n');
  });

  it.each(['le', 'be'])('reads, searches and edits UTF-16%s by its byte order mark', async (order) => {
    const bytesOf = (text) => (order === 'le' ? Buffer.from(text, 'utf16le') : Buffer.from(text, 'utf16le').swap16());
    const { call, onDisk } = setUp({ 'data/a': bytesOf('\uFEFFa\r\nж😀\r\n') });
    expect(await call('read_file', { file_path: 'data/a' })).toBe('     1\ta\n     2\tж😀');
    expect(await call('grep', { pattern: 'ж' })).toBe('/data/a:\n  2: ж😀');
    await call('edit_file', { file_path: 'data/a', old_string: 'ж', new_string: 'я' });
    expect(onDisk('data/a')).toEqual(bytesOf('\uFEFFa\r\nя😀\r\n'));
  });
});

describe('lines', () => {
  it('reaches all of one long line, and shows every match in it', async () => {
    const json = JSON.stringify(Array.from({ length: 8 }, (_, id) => ({ id: `key${id}`, pad: 'ж😀x'.repeat(9000) })));
    const { call } = setUp({ 'data/a.json': json });
    let seen = '';
    for (let column = '0'; column;) {
      const text = await call('read_file', { file_path: 'data/a.json', column });
      seen += [...text.matchAll(/\t(.*)/g)].map(([, row]) => row).join('');
      column = /Continue with offset 0 and column (\d+)/.exec(text)?.[1];
    }
    expect(seen === json).toBe(true);
    const found = await call('grep', { pattern: 'key' });
    expect([found.match(/key\d/g).length, found.includes('\uFFFD')]).toEqual([8, false]);
    const [, column] = /\[column (\d+)\].*key7/.exec(found);
    expect(await call('read_file', { file_path: 'data/a.json', column })).toMatch(/^[^]{0,1100}key7/);
  });

  it('ends a line at a CR alone, in a file of many chunks too', async () => {
    const { call } = setUp({ 'data/a': 'a\rb\r\nc\n\rd\r', 'data/big': `${'filler\r'.repeat(400_000)}end\r` });
    expect(await call('read_file', { file_path: 'data/a' })).toBe(
      '     1\ta\n     2\tb\n     3\tc\n     4\t\n     5\td',
    );
    expect(await call('grep', { pattern: 'd' })).toBe('/data/a:\n  5: d\n/data/big:\n  400001: end');
    expect(await call('read_file', { file_path: 'data/big', offset: 400_000 }, SCRIPT)).toBe('end\r');
  });

  it('edits across mixed line ends, and keeps each', async () => {
    const { call, onDisk } = setUp({ 'data/a': 'a,b\r\n1,"x\ny"\r\n' });
    await call('edit_file', { file_path: 'data/a', old_string: 'a,b\n1,"x\ny"', new_string: 'a,b\n0,z\n1,"x\ny"' });
    expect(String(onDisk('data/a'))).toBe('a,b\r\n0,z\r\n1,"x\ny"\r\n');
  });

  it('replaces the same text whatever the line ends, and changes no byte when the text is the same', () => {
    const textOf = (...ends) => fc.string({ unit: fc.constantFrom('a', 'b', ...ends), minLength: 1 });
    const property = fc.property(
      textOf('\r\n', '\n', '\rc'),
      textOf('\n').map((old) => old.slice(0, 3)),
      textOf('\n'),
      (text, old, fresh) => {
        const plain = (any) => any.replaceAll(/\r\n?/g, '\n');
        const parts = partsAround(text, old);
        expect(replaceIn(text, parts, old, old)).toBe(text);
        if (!text.includes('c'))
          expect(plain(replaceIn(text, parts, old, fresh))).toBe(plain(text).replaceAll(old, fresh));
      },
    );
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});

describe('names', () => {
  it('takes the invisible characters that emoji and Persian are spelled with, and no others', async () => {
    expect(['Plan ❤️.txt', 'نامه\u200Cها.txt', '👩‍💻 1️⃣ ©️.md'].filter(pathFormIssue)).toEqual([]);
    expect(['.e\u200Cnv', 'a\uFE0F', 'ж\u202Etxt.exe', '\u200Da'].filter(pathFormIssue)).toHaveLength(4);
    expect(await setUp({ 'data/a\u200B': '' }).call('ls', { path: 'data' })).toContain('until it is renamed');
  });

  it.each([
    ['Request.md', 'request.md'],
    ['Out/a.md', 'out/b.md'],
    ['caf\u00E9.md', 'cafe\u0301.md'],
    ['data/Straße', 'data/STRASSE'],
    ['❤️.md', '❤.md'],
  ])('refuses to make a file beside %s that a disk could confuse with it', async (first, second) => {
    const { call, files } = setUp({ 'data/x': '' });
    await call('write_file', { file_path: first, content: '9000' });
    expect(await call('write_file', { file_path: second, content: '90' })).toContain('would be taken for');
    expect(await call('copy_file', { source: 'data/x', destination: second, overwrite: true })).toContain(
      'would be taken for',
    );
    expect(String(files.read(first))).toBe('9000');
  });

  it('refuses a session file that Windows could not hold', async () => {
    const { call } = setUp();
    const write = (name) => call('write_file', { file_path: `scratchpad/${name}`, content: '' });
    for (const name of ['con.txt', 'a:b?.txt', 'NUL/a', 'com1.tar.gz', 'end.'])
      expect(await write(name)).toContain('Windows');
    expect(await write('contract.txt')).toContain('Successfully');
  });
});
