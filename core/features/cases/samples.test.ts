import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { sessionFolder } from '#core/adapters/journal/testing/stored.ts';
import { openFolder, tempFolder } from '#core/testing/folders.ts';
import { copySamples } from '../samples/samples.ts';

describe('the clean-csv sample', () => {
  function open() {
    const root = tempFolder();
    copySamples(root);
    const { call, workspace } = openFolder(root);
    async function clean(content) {
      const files = { table: { name: 'my list.csv', base64: Buffer.from(content).toString('base64') } };
      const { outcome, sessionId } = await call('sessions.send', { workflow: 'clean-csv', files, wait: true });
      return { ...outcome, read: (path) => readFileSync(join(sessionFolder(workspace, sessionId), path), 'utf8') };
    }
    return { clean, root };
  }

  it('reads a table as spreadsheets save it, and keeps its separator', async () => {
    const { clean } = open();
    const lines = ['Name,"Note; or two"', 'Zoë,"a ""b""\nc"', '東京,5" nails'];
    const tidied = (separator) =>
      `\uFEFFName,${separator === ';' ? '"Note; or two"' : 'Note; or two'}\r\nZoë,"a ""b""\nc"\r\n東京,"5"" nails"\r\n`.replaceAll(
        ',',
        separator,
      );
    for (const [text, separator] of [
      [lines.join('\n'), ','],
      [`\uFEFF${lines.join('\r\n')}\r\n`, ','],
      [`\r${lines.join(',,\r')}\r,\r`, ','],
      [lines.join('\n').replaceAll(',', ';'), ';'],
      [lines.join('\n').replaceAll(',', '\t'), '\t'],
      [`sep=|\r\n${lines.join('\n').replaceAll(',', '|')}`, '|'],
    ])
      expect((await clean(text)).read('clean.csv')).toBe(tidied(separator));
  });

  it('keeps a title above the header, and reads decimal commas', async () => {
    const text = 'Prices, 2026\r\nItem;Price\r\nJars;0,31\r\nLids;0,07\r\n';
    expect((await open().clean(text)).read('clean.csv')).toBe(`\uFEFF${text}`);
  });

  it('turns formulas into text, but not numbers', async () => {
    const { read } = await open().clean('a,b,c,d\n=1+1,-2.5,+44 20 7946 0011,@x');
    expect(read('clean.csv')).toContain("'=1+1,-2.5,+44 20 7946 0011,'@x");
  });

  it('names the cause when it cannot read a file', async () => {
    const { clean } = open();
    for (const [content, reason] of [
      [Buffer.from('a\nZoë', 'latin1'), 'CSV UTF-8'],
      [Buffer.from('a\tb', 'utf16le'), 'CSV UTF-8'],
      ['a\n"b"c', 'Row 2'],
      [' \n', 'empty'],
    ])
      expect((await clean(content)).exit).toMatchObject({
        code: 'unreadable',
        reason: expect.stringContaining(reason),
      });
  });

  it('flags the doubtful rows of data/contacts.csv by their numbers in a spreadsheet', async () => {
    const { clean, root } = open();
    const { read } = await clean(readFileSync(join(root, 'data/contacts.csv')));
    expect(read('scratchpad/report.md').split('| ---: | --- |\n')[1].split('\n')).toEqual([
      '| 4 | Email is not an email address |',
      '| 6 | Repeats row 2 |',
      '| 7 | Customer since is not a date |',
      '| 9 | Orders is not a number |',
    ]);
  });
});
