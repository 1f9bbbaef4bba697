import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { specText } from '#core/domain/workflow/testing/specs.ts';
import { tempWorkspace, writeFiles } from '#core/testing/folders.ts';
import { chooseWorkflow, latestValidWorkflow, loadWorkflow } from './workflows.ts';

const ONE = {
  'workflows/one/workflow.yaml': specText(),
  'workflows/notes/WORKFLOW.md': 'Prose alone.',
  'workflows/README.md': '',
};
const TWO = { ...ONE, 'workflows/two/workflow.yaml': specText({ title: 'Two', disabled: true }) };

it('means the only workflow, and otherwise the one named', () => {
  const [none, one, two] = [{}, ONE, TWO].map((files) => tempWorkspace(files).workspace);
  expect(chooseWorkflow(one)).toBe('one');
  expect(chooseWorkflow(two, 'two')).toBe('two');
  expect(() => chooseWorkflow(two)).toThrow(
    expect.objectContaining({ code: 'usage', message: 'Name a workflow: "one" or "two".' }),
  );
  expect(() => chooseWorkflow(two, 'twoo')).toThrow('Did you mean "two"?');
  expect(() => chooseWorkflow(none)).toThrow('There is no workflows/');
});

it.each(['notes', 'README.md', '../workflows/one', '..', ''])('loads no workflow called %j', (slug) => {
  expect(() => loadWorkflow(tempWorkspace(ONE).workspace, slug)).toThrow(
    expect.objectContaining({ code: 'unknown-workflow' }),
  );
});

it('keeps the last valid version while the file is broken', () => {
  const { workspace, root } = tempWorkspace(ONE);
  const { workflow } = loadWorkflow(workspace, 'one');
  expect(loadWorkflow(workspace, 'one').workflow).toBe(workflow);
  writeFiles(root, { 'workflows/one/workflow.yaml': 'states: [' });
  expect(() => loadWorkflow(workspace, 'one')).toThrow(/workflows\/one\/workflow.yaml:1:\d+: error/);
  expect(latestValidWorkflow(workspace, 'one')).toBe(workflow);
  writeFiles(root, { 'workflows/one/workflow.yaml': specText({ title: 'New' }) });
  expect(latestValidWorkflow(workspace, 'one').title).toBe('New');
});

it('refuses frontmatter in WORKFLOW.md', () => {
  const { workspace } = tempWorkspace({ ...ONE, 'workflows/one/WORKFLOW.md': '---\nstates: {}\n---\n' });
  expect(() => loadWorkflow(workspace, 'one')).toThrow('competing machines');
});

it('lists workflows with their problem counts, broken ones too', async () => {
  const { call } = tempWorkspace({ ...TWO, 'workflows/bad/workflow.yaml': 'a: [' });
  expect(await call('workflows.list', {})).toMatchObject([
    { slug: 'bad', contract: undefined, errors: 1 },
    { slug: 'one', contract: 1, states: 2, triggers: [{ id: 'manual' }], errors: 0, warnings: 0 },
    { slug: 'two', title: 'Two', disabled: true, warnings: 1 },
  ]);
});

it('validates unsaved text against the scripts and mounts on disk, trusted or not', async () => {
  const files = {
    'signalbox.toml': '[mounts.manuals]\npath = "gone"',
    'workflows/new/hooks/a.js': 'import { ok } from "@archmax-ai/harness/sandbox";\n  import fs from "node:fs";',
  };
  const text = specText({ mounts: { allow_always: ['manuals'] }, start: { after: { script: 'hooks/a.js' } } });
  const validate = (trusted) =>
    tempWorkspace(files, { host: { trusts: () => trusted } }).call('workflows.validate', { workflow: 'new', text });
  const foreign = { severity: 'error', file: 'workflows/new/hooks/a.js', line: 2, column: 3 };
  expect(await validate(false)).toMatchObject({ valid: false, diagnostics: [foreign] });
  expect((await validate(true)).diagnostics).toMatchObject([
    foreign,
    { severity: 'warning', field: 'mounts.manuals.path' },
  ]);
});

it('validates the examples of the manual with no finding but the missing standing instructions', async () => {
  const example = (page, language, start = '') =>
    readFileSync(new URL(`../../../docs/${page}.md`, import.meta.url), 'utf8')
      .split(`\`\`\`${language}\n`)
      .slice(1)
      .find((text) => text.startsWith(start))
      .split('```')[0];
  const booking = tempWorkspace({ 'workflows/a/workflow.yaml': example('workflows', 'yaml') });
  const governed = tempWorkspace({
    'workflows/a/workflow.yaml': example('governance', 'yaml'),
    'signalbox.toml': example('governance', 'toml', '[mounts').replace('../handbook', 'handbook'),
    'skills/house-style/SKILL.md': '---\ndescription: How we write.\n---\n',
    'handbook/a.md': '',
    'out/a.md': '',
  });
  expect((await booking.call('workflows.validate', { workflow: 'a' })).diagnostics).toEqual([]);
  expect((await governed.call('workflows.validate', { workflow: 'a' })).diagnostics).toMatchObject([
    { field: 'instructions' },
  ]);
});
