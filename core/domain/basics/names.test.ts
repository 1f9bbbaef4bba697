import { expect, it } from 'vitest';
import { distinctName } from './names.ts';

it('names each path by as much of its end as tells it from the others', () => {
  const paths = ['x/a/same.md', 'x/b/same.md', 'y/b/same.md', 'same.md', 'x/other.md', 'C:\\work\\c\\same.md'];
  expect(paths.map((path) => distinctName(path, paths))).toEqual([
    'a/same.md',
    'x/b/same.md',
    'y/b/same.md',
    'same.md',
    'other.md',
    'c/same.md',
  ]);
});
