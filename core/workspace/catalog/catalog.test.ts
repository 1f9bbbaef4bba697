import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { tempFolder, tempWorkspace, writeFiles } from '#core/testing/folders.ts';
import { configOf } from '../config/config.ts';
import { catalogOf, inspectCatalog } from './catalog.ts';

const skill = (header) => `---\n${header}\n---\nBody.\n`;
const withConfig = (toml, files, options) => tempWorkspace({ 'signalbox.toml': toml, ...files }, options);

describe('signalbox.toml', () => {
  it('applies the defaults', async () => {
    const { workspace } = withConfig(
      '\uFEFFwebhook_port = 0\r\n[limits]\r\nsession_usd = 2\r\n[schedules.nightly]\r\nworkflow = "a"\r\ncron = "0 2 * * *"\r\n[workflows.constructor]\r\nsession_usd = 5\r\n',
    );
    expect(await configOf(workspace)).toMatchObject({
      webhook_port: 0,
      schedules: { nightly: { trigger: 'manual' } },
      watches: {},
    });
    expect((await catalogOf(workspace)).limits).toEqual({
      delegationDepth: 3,
      parallelChildren: 4,
      sessionUsd: 2,
      workflowUsd: { constructor: 5 },
    });
  });

  it.each([
    ['[mounts.a]\npath = "a"\nwriteable = true', /^signalbox.toml:3:1: .*Did you mean "writable"/],
    ['[mounts.a]\n', /mounts.a.path: .*required/],
    ...['scratchpad', 'Workflows', '"artifacts/x"'].map((name) => [
      `[mounts.${name}]\npath = "a"`,
      /area of every session/,
    ]),
    ...['"skills/x"', '"agents.md"'].map((name) => [`[mounts.${name}]\npath = "a"`, /always mounted/]),
    ...['"../a"', '"a/"', '"*"', '"..."'].map((name) => [`[mounts.${name}]\npath = "a"`, /plain relative path/]),
    ['[mounts.a]\npath = "a"\n[mounts.A]\npath = "b"', /:3:9: .*only in spelling/],
    ['[tools.read_file]\npaths = {}', /built-in/],
    ['[tools.a__b]\npaths = { file = "raed" }', /Did you mean "read"/],
    ['[limits]\nparallel_children = 0', /at least 1/],
    ['[watches.a]\nworkflow = "a"\npath = "in"\nvariable = "File"', /variable name/],
    ['[webhooks.a]\ntoken_env = "A"', /workflow/],
    ['[mounts', /^signalbox.toml:1:/],
  ])('refuses %j', async (toml, message) => {
    const { workspace } = withConfig(toml);
    await expect(catalogOf(workspace)).rejects.toMatchObject({
      code: 'invalid-config',
      message: expect.stringMatching(message),
    });
    expect((await inspectCatalog(workspace)).diagnostics).toHaveLength(1);
  });
});

describe('mounts', () => {
  const toml =
    '[mounts."maps/north"]\npath = "data"\n[mounts."rates.csv"]\npath = "data/r.csv"\nwritable = true\ngoverned = false';

  it('serves a declared one governed and read-only unless it says otherwise', async () => {
    const { workspace, root } = withConfig(toml, { 'data/r.csv': '' });
    expect((await catalogOf(workspace)).mounts).toMatchObject([
      ...['skills', '.platform', 'AGENTS.md'].map((name) => ({ name, writable: false, governed: false })),
      {
        name: 'maps/north',
        source: join(root, 'data'),
        kind: 'folder',
        writable: false,
        governed: true,
        searchable: true,
      },
      { name: 'rates.csv', kind: 'file', writable: true, governed: false },
    ]);
  });

  it('withholds them, and a default one that links out, until the folder is trusted', async () => {
    let trusted = false;
    const { workspace, root } = withConfig(toml, {}, { host: { trusts: () => trusted } });
    symlinkSync(tempFolder({ 'a/SKILL.md': skill('description: A.') }), join(root, 'skills'), 'junction');
    expect(await catalogOf(workspace)).toMatchObject({
      skills: [],
      mounts: [{ name: '.platform' }, { name: 'AGENTS.md' }],
    });
    trusted = true;
    expect(await catalogOf(workspace)).toMatchObject({
      skills: [{ slug: 'a' }],
      mounts: { length: 5 },
      withheldMounts: [],
    });
  });
});

it('reads skills, and skips a bad one with a warning', async () => {
  const { workspace } = tempWorkspace({
    'skills/a/SKILL.md': '\uFEFF---\r\nname: a\r\ndescription: Fine.\r\nlicense: MIT\r\n---\r\n',
    'skills/b/SKILL.md': skill('description: Misnamed.\nname: other'),
    'skills/c/SKILL.md': '',
    'skills/d/SKILL.md': skill('description: ['),
    'skills/e/SKILL.md': skill(`description: ${'x'.repeat(1025)}`),
    'skills/f/SKILL.md': skill('name: f'),
    'skills/g/notes.md': '',
    'skills/README.md': '',
  });
  const { skills, diagnostics } = await catalogOf(workspace);
  expect(skills).toEqual([
    { slug: 'a', description: 'Fine.' },
    { slug: 'b', description: 'Misnamed.' },
  ]);
  expect(diagnostics).toMatchObject([
    { severity: 'error', file: 'skills/b/SKILL.md', line: 3, column: 7 },
    ...['c', 'd', 'e', 'f'].map((slug) => ({ severity: 'warning', file: `skills/${slug}/SKILL.md` })),
  ]);
});

it('gives the same catalog until something in it changes', async () => {
  const { workspace, root } = tempWorkspace({ 'skills/a/SKILL.md': skill('description: One.') });
  const first = await catalogOf(workspace);
  expect(await catalogOf(workspace)).toBe(first);
  writeFiles(root, { 'skills/a/SKILL.md': skill('description: Second.'), '.mcp.json': '{"mcpServers":{"mail":{}}}' });
  expect(await catalogOf(workspace)).toMatchObject({ skills: [{ description: 'Second.' }], mcpServers: ['mail'] });
  rmSync(join(root, 'skills'), { recursive: true });
  expect((await catalogOf(workspace)).skills).toEqual([]);
});
