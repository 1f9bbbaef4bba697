import { execFileSync } from 'node:child_process';
import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { OWNER } from '#core/domain/access/principal.ts';
import { calls, scenario, START } from '#core/engine/testing/scenario.ts';
import { tempHost } from '#core/features/hosting/testing/hosts.ts';
import { tempFolder, tempWorkspace } from '../testing/folders.ts';
import { areas } from './areas.ts';
import { callerOf, dispatch } from './dispatcher.ts';

const nested = (levels) => '['.repeat(levels) + ']'.repeat(levels);

it('takes a variable that nests 100 levels deep, and refuses a deeper one by name', async () => {
  const { send } = await scenario({ states: { work: START } }, ['Done.']);
  for (const levels of [101, 50_000])
    await expect(send({ variables: { a: JSON.parse(nested(levels)) } })).rejects.toThrow('more than 100 levels');
  expect((await send({ variables: { a: JSON.parse(nested(100)) } })).kind).toBe('completed');
});

it('tells a model that its arguments nest too deep, and goes on', async () => {
  const { send, results } = await scenario({ states: { work: START } }, [
    calls('ls', `{"a":${nested(50_000)}}`),
    'Done.',
  ]);
  expect([(await send()).kind, results()]).toEqual(['completed', [expect.stringContaining('more than 100 levels')]]);
});

// In a process of its own: any module that loads the whole of zod brings the messages with it.
it('says what is wrong with a request when nothing but the dispatcher is loaded', () => {
  const script = `const { dispatch } = await import(${JSON.stringify(import.meta.resolve('./dispatcher.ts'))});
    console.log((await dispatch({}, {}, { method: 7, input: {} })).error.message);`;
  const message = execFileSync(process.execPath, ['--input-type=module', '-e', script], { encoding: 'utf8' });
  expect(message).toContain('method: Invalid input: expected string, received number');
});

it('says that an open folder was moved, makes no new one in its place, and can still close it', async () => {
  const { call } = tempHost();
  const { root } = await call('workspaces.open', { path: tempFolder() });
  renameSync(root, join(tempFolder(), 'moved'));
  await expect(call('sessions.list', {})).rejects.toThrow('was moved or deleted');
  await expect(call('documents.save', { path: 'a/b.md', text: '', replaces: null })).rejects.toThrow('was moved');
  expect((await call('inbox.list', {})).problems).toMatchObject([{ message: expect.stringContaining('was moved') }]);
  expect(existsSync(root)).toBe(false);
  await call('workspaces.close', {});
  expect((await call('workspaces.list', {})).open).toEqual([]);
});

it.each([
  ['approver', ['connect', 'decide']],
  ['operator', ['connect', 'decide', 'read', 'operate']],
  ['author', ['connect', 'decide', 'read', 'operate', 'edit']],
  ['admin', ['connect', 'decide', 'read', 'operate', 'edit', 'administer']],
])('lets the role %s as far as its input only in the methods that need %j', async (role, permissions) => {
  const call = callerOf(tempWorkspace().core, { ...OWNER, role });
  for (const [area, load] of Object.entries(areas)) {
    for (const [key, { permission }] of Object.entries((await load()).methods)) {
      const code = permissions.includes(permission) ? 'invalid-request' : 'forbidden';
      await expect(call(`${area}.${key}`, 'no input'), `${area}.${key}`).rejects.toMatchObject({ code });
    }
  }
});

it('takes no workspace for granted when a request names none', async () => {
  const response = await dispatch(tempWorkspace().core, OWNER, { method: 'sessions.list', input: {} });
  expect(response).toMatchObject({ error: { code: 'no-workspace' } });
});
