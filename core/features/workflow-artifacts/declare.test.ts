import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { callerOf } from '#core/api/dispatcher.ts';
import { tempFolder, tempWorkspace, writeFiles } from '#core/testing/folders.ts';
import { checkProject } from '#core/verify/project/project.ts';
import { MAX_DOCUMENT_BYTES } from '#core/workspace/documents/files.ts';
import { hostCore, hostWorkspace } from '../hosting/hosting.ts';
import { trustOf } from '../trust/trust.ts';
import { FILES, workflowText } from './testing/declared.ts';

const declare = ({ call }, workflow = 'main') => call('authoring.declare', { workflow });
const errorsOf = async ({ call }, workflow = 'main', text) =>
  (await call('workflows.validate', { workflow, text })).diagnostics.filter(({ severity }) => severity === 'error');

describe('declaring a workflow', () => {
  it('keeps every declaration that exists, uses its name, and takes a free name for the rest', async () => {
    const own = 'name = "main"\nbasis = true\n';
    const opened = tempWorkspace({ ...FILES, 'skills/tone/index.artf': own });
    const { artifact, written } = await declare(opened);
    expect(artifact).toBe('main-2');
    expect(written.toSorted()).toEqual([
      '.mcp.json.artf',
      '.platform/index.artf',
      'AGENTS.md.artf',
      'signalbox.toml.artf',
      'skills/sums/index.artf',
      'workflows/child/index.artf',
      'workflows/main/index.artf',
    ]);
    expect(readFileSync(join(opened.root, 'skills/tone/index.artf'), 'utf8')).toBe(own);
    expect(await errorsOf(opened)).toEqual([]);
    expect(await declare(opened)).toEqual({ artifact, written: [], uncovered: [] });
  });

  it.each([
    ['another declaration is invalid', { 'docs/index.artf': 'name = 1' }, 'docs/index.artf:1'],
    ['its folder is ignored', { '.artfignore': 'workflows/main/' }, 'would not be read'],
    ['an ignored declaration is in the way', { '.artfignore': 'AGENTS.md.artf', 'AGENTS.md.artf': 'x' }, 'exists'],
    [
      'it would take files from a parent',
      { 'index.artf': 'name = "all"\nfingerprint.files = ["skills/tone"]' },
      'child',
    ],
  ])('writes nothing when %s', async (_, files, cause) => {
    const opened = tempWorkspace({ ...FILES, ...files });
    await expect(declare(opened)).rejects.toThrow(cause);
    for (const folder of ['workflows/main', 'skills/sums'])
      expect(existsSync(join(opened.root, folder, 'index.artf'))).toBe(false);
  });

  it('follows a link inside the workspace, and names one that leaves it', async () => {
    const opened = tempWorkspace({ ...FILES, 'NOTES.md': 'Be brief.' });
    for (const name of ['AGENTS.md', '.platform']) rmSync(join(opened.root, name), { recursive: true });
    symlinkSync('NOTES.md', join(opened.root, 'AGENTS.md'));
    symlinkSync(tempFolder(), join(opened.root, '.platform'));
    expect(await declare(opened)).toMatchObject({
      written: expect.arrayContaining(['NOTES.md.artf']),
      uncovered: ['.platform'],
    });
    expect(await errorsOf(opened)).toEqual([]);
  });

  it.each([true, false])('leaves trust as it was: %s', async (trusted) => {
    const core = hostCore({ kind: 'desktop' }, { SIGNALBOX_HOME: tempFolder() });
    const root = tempFolder(FILES);
    onTestFinished(() => core.close());
    const workspace = await hostWorkspace(core, root);
    if (trusted) await trustOf(workspace).grant();
    await declare({ call: callerOf(core) });
    const { claims } = await trustOf(workspace).review();
    expect(claims.map(({ summary }) => summary)).toContain('signalbox validate main --root ../..');
    expect(workspace.trusted).toBe(trusted);
  });

  it('makes it invalid once it rests on something that its evals do not cover, until it is declared again', async () => {
    const opened = tempWorkspace(FILES);
    await declare(opened);
    writeFiles(opened.root, { 'workflows/child/workflow.yaml': workflowText({ skills: ['unused'] }) });
    expect(await errorsOf(opened)).toMatchObject([
      { file: 'workflows/main/index.artf', message: expect.stringContaining('rests on skills/unused') },
    ]);
    rmSync(join(opened.root, 'workflows/main/index.artf'));
    await declare(opened);
    expect(await errorsOf(opened)).toEqual([]);
  });

  it('survives a duplicate and a rename', async () => {
    const opened = tempWorkspace(FILES);
    await declare(opened);
    await opened.call('authoring.duplicate', { workflow: 'main', to: 'copy', title: 'Copy' });
    const { changed } = await opened.call('authoring.rename', { workflow: 'main', to: 'first' });
    expect(changed).toContain('workflows/first/index.artf');
    expect(await opened.call('artifacts.check', {})).toMatchObject({ ok: true });
    const text = readFileSync(join(opened.root, 'workflows/first/index.artf'), 'utf8');
    expect(text).toMatch(/"validate", "first"[^]*"test", "first"/);
  });

  it('is not renamed when its declaration cannot follow', async () => {
    const opened = tempWorkspace(FILES);
    await declare(opened);
    const file = 'workflows/main/index.artf';
    // The longer slug takes it past what can be saved.
    writeFiles(opened.root, { [file]: readFileSync(join(opened.root, file), 'utf8').padEnd(MAX_DOCUMENT_BYTES, '#') });
    await expect(opened.call('authoring.rename', { workflow: 'main', to: 'first' })).rejects.toThrow('index.artf');
    expect(['main', 'first'].map((slug) => existsSync(join(opened.root, 'workflows', slug)))).toEqual([true, false]);
  });
});

describe('validating a verify hook', () => {
  const hooked = (name) =>
    `extensions: { hooks: [verify] }\nstates:\n  a:\n    triggers: { manual: }\n    after: { verify: ${name} }\n`;
  const about = async (files, name) =>
    (await tempWorkspace(files).call('workflows.validate', { workflow: 'w', text: hooked(name) })).diagnostics.filter(
      ({ field }) => field.endsWith('verify'),
    );
  const SHOP = { 'shop/index.artf': 'name = "shop"\nbasis = true' };

  it('accepts an Artifact, and offers the nearest name for anything else', async () => {
    expect(await about(SHOP, 'shop')).toEqual([]);
    expect(await about(SHOP, 'shoq')).toMatchObject([
      {
        severity: 'error',
        line: 5,
        message: 'There is no Artifact "shoq". Did you mean "shop"?',
        fix: { value: 'shop' },
      },
    ]);
    expect(await about({}, 'shop')).toMatchObject([{ message: expect.stringContaining('declares none') }]);
  });

  it('warns when the declarations cannot be read', async () => {
    expect(await about({ 'shop/index.artf': 'name =' }, 'shop')).toMatchObject([
      { severity: 'warning', message: expect.stringContaining('shop/index.artf:1') },
    ]);
  });
});

it('lists what depends on a workflow, and still verifies once that is deleted', async () => {
  const { call, root } = tempWorkspace({
    ...FILES,
    'AGENTS.md': 'Be brief.\nLeave sums to child.\n',
    'skills/tone/ask.js': 'await tools.archmaxWorkflowChild({});\n',
    'signalbox.toml': '[schedules.nightly]\nworkflow = "child"\ncron = "0 0 * * *"\n',
  });
  await call('authoring.declare', { workflow: 'main' });
  await call('sessions.send', { workflow: 'child', session: 'waits', replies: { kind: 'person' }, wait: true });
  const declaration = 'workflows/main/index.artf';
  expect(await call('authoring.dependents', { workflow: 'child' })).toMatchObject({
    callers: ['main'],
    starts: ['schedule nightly'],
    sessions: [{ sessionId: 'waits' }],
    declarations: [declaration],
    mentions: [{ file: 'skills/tone/ask.js' }, { file: 'AGENTS.md', line: 2 }],
  });

  const before = readFileSync(join(root, declaration), 'utf8');
  const { ticket } = await call('authoring.delete', { workflow: 'child' });
  expect((await checkProject(root)).ok).toBe(true);
  await call('authoring.restore', { ticket });
  expect(readFileSync(join(root, declaration), 'utf8')).toBe(before);
});
