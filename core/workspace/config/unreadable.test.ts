import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { START } from '#core/engine/testing/scenario.ts';
import { tempWorkspace } from '#core/testing/folders.ts';
import { environmentOf } from './environment.ts';

const CHECKED = {
  'workflows/main/workflow.yaml': stringify({ states: { work: { ...START, before: { script: 'hooks/a.js' } } } }),
  'workflows/main/WORKFLOW.md': '# Main\n',
  'workflows/main/hooks/a.js': 'true\n',
  'workflows/main/tests/a.test.yaml': stringify({ title: 'A', description: 'B', steps: [{ send: 'Go.' }] }),
  'workflows/main/tests/a.recording.yaml': 'version: 1\n',
  'skills/notes/SKILL.md': '---\ndescription: Notes.\n---\n',
  'signalbox.toml': '[limits]\n',
};
const FILES = { ...CHECKED, 'AGENTS.md': 'Be kind.\n', '.env': 'A=1\n', '.mcp.json': '{}\n' };

const FAULTS = [
  ['UTF-16', 'not UTF-8', (path) => writeFileSync(path, '\uFEFFa: 1\r\n', 'utf16le')],
  ['Latin-1', 'not UTF-8', (path) => writeFileSync(path, '# Café\n', 'latin1')],
  ['CR line ends', 'CR alone', (path) => writeFileSync(path, '# A note\ra: 1\r')],
  ['33 MiB', 'The file is larger than', (path) => (writeFileSync(path, ''), truncateSync(path, 33 * 2 ** 20))],
  ['a folder', 'a folder, not a file', (path) => mkdirSync(path)],
  ...(process.platform === 'win32' ? [] : [['a pipe', 'a pipe or device', (path) => execFileSync('mkfifo', [path])]]),
];

function spoiled(file, spoil) {
  const opened = tempWorkspace(FILES);
  rmSync(join(opened.root, file));
  spoil(join(opened.root, file));
  return opened;
}

describe.each(FAULTS)('a file that is %s', (fault, cause, spoil) => {
  it('is one problem that names the cause, and its workflow is still listed', async () => {
    for (const file of Object.keys(CHECKED)) {
      const { call } = spoiled(file, spoil);
      const { diagnostics } = await call('workflows.validate', { workflow: 'main' });
      const messages = diagnostics.flatMap((diagnostic) => (diagnostic.file === file ? diagnostic.message : []));
      expect(messages, file).toEqual([expect.stringContaining(cause)]);
      expect(await call('workflows.list', {})).toMatchObject([{ slug: 'main' }]);
    }
  });

  it('is named by what needs it', async () => {
    const named = (file) => new RegExp(`${RegExp.escape(file)}: .*${String(cause)}`);
    await expect(spoiled('AGENTS.md', spoil).call('sessions.send', { workflow: 'main' })).rejects.toThrow(
      named('AGENTS.md'),
    );
    await expect(spoiled('.mcp.json', spoil).call('mcp.start', { name: 'a' })).rejects.toThrow(named('.mcp.json'));
    if (fault !== 'a folder') expect(() => environmentOf(spoiled('.env', spoil).workspace)).toThrow(named('.env'));
  });
});

it('gives settings 1 MiB', async () => {
  const { call } = spoiled('signalbox.toml', (path) => writeFileSync(path, '#'.repeat(2 ** 20 + 1)));
  await expect(call('sessions.send', { workflow: 'main' })).rejects.toThrow('larger than 1 MiB');
});

it('passes over a folder called .env, which is a Python environment', () => {
  expect(environmentOf(spoiled('.env', mkdirSync).workspace)).not.toHaveProperty('A');
});

it.skipIf(process.platform === 'win32')('reports a file that the system will not open among the problems', async () => {
  const file = 'workflows/main/WORKFLOW.md';
  const { call } = spoiled(file, (path) => symlinkSync(path, path));
  const { diagnostics } = await call('workflows.validate', { workflow: 'main' });
  expect(diagnostics).toContainEqual(expect.objectContaining({ file, message: expect.stringContaining('ELOOP') }));
});
