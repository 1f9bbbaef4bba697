import { expect, it } from 'vitest';
import { patiently } from './renames.ts';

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
