import { closeSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { tempFolder } from '#core/testing/folders.ts';
import { patiently, replaceLargeFile } from './renames.ts';

function failing(code, times) {
  return () => {
    if (times-- > 0) throw Object.assign(new Error(code), { code });
    return 'renamed';
  };
}

it('waits out a file that Windows holds for a moment, and no other fault', () => {
  expect(patiently(failing('EPERM', 3), 'win32')).toBe('renamed');
  expect(() => patiently(failing('ENOENT', 1), 'win32')).toThrow('ENOENT');
  expect(() => patiently(failing('EPERM', 1), 'linux')).toThrow('EPERM');
});

it('replaces a large file that is open for a moment, which Windows refuses meanwhile', async () => {
  const path = join(tempFolder({ 'a.txt': 'old' }), 'a.txt');
  setTimeout(closeSync, 500, openSync(path, 'r'));
  await replaceLargeFile(path, Buffer.from('new'));
  expect(readFileSync(path, 'utf8')).toBe('new');
});
