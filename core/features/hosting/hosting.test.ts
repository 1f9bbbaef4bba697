import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { tempFolder, writeFiles } from '#core/testing/folders.ts';
import { logFileOf } from '#core/workspace/logging/log.ts';
import { typedFolder } from './hosting.ts';
import { tempHost } from './testing/hosts.ts';

it('copies the sample once, trusts the copy, and never overwrites it', async () => {
  const { call } = tempHost();
  const { root, trusted } = await call('workspaces.openSample', {});
  expect(trusted).toBe(true);
  expect(readFileSync(join(root, 'AGENTS.md'), 'utf8')).toMatch(/^You work in the back office/);
  writeFiles(root, { 'AGENTS.md': 'Mine.' });
  await call('workspaces.close', {});
  await call('workspaces.openSample', {});
  expect(readFileSync(join(root, 'AGENTS.md'), 'utf8')).toBe('Mine.');
});

it('starts a new workspace only in an empty folder, so that creating is never a way round the trust question', async () => {
  const { call } = tempHost();
  expect(await call('workspaces.create', { path: join(tempFolder(), 'a/b') })).toMatchObject({
    name: 'b',
    trusted: true,
  });
  await expect(call('workspaces.create', { path: tempFolder({ '.mcp.json': '{}' }) })).rejects.toThrow('is not empty');
});

it('lists each recent folder once, the latest first', async () => {
  const { call } = tempHost();
  const [a, b] = [tempFolder(), tempFolder()];
  for (const path of [a, b, a]) await call('workspaces.open', { path });
  expect((await call('workspaces.list', {})).recent.map(({ root }) => root)).toEqual([a, b]);
});

it('reads a path as people paste it', () => {
  expect(typedFolder(' "~/my project" ')).toBe(`${homedir()}/my project`);
});

it('keeps secrets out of the log and the diagnostics', async () => {
  const [ambient, local] = ['sk-ambient-0123456789abcdef', 'local-secret-0123456789'];
  const { core, call } = tempHost({ OPENAI_API_KEY: ambient });
  await call('app.reportFault', { text: `before ${ambient}` });
  await call('workspaces.open', { path: tempFolder({ '.env': `CRM_TOKEN=${local}` }) });
  await call('app.reportFault', { text: `after ${ambient} ${local}` });
  for (const text of [readFileSync(logFileOf(core), 'utf8'), await call('app.diagnostics', {})]) {
    expect(text).toContain('before [redacted]"');
    expect(text).toContain('after [redacted] [redacted]');
  }
});
