import { expect, it } from 'vitest';
import { isStaleAfter } from './watch.ts';

it.each([
  [{ key: 'workflows/a/workflow.yaml' }, true],
  [{ key: 'workflows' }, true],
  [{ key: undefined }, true],
  [{ key: 'workflows/ab' }, false],
  [{ workspace: 'other' }, false],
  [{ topic: 'inbox' }, false],
])('a query on one folder is stale after %o: %s', (change, isStale) => {
  const watch = { topics: ['files'], key: 'workflows/a', workspace: 'w' };
  expect(isStaleAfter(watch, { type: 'changed', topic: 'files', workspace: 'w', ...change })).toBe(isStale);
});
