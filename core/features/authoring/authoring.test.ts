import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startMockModel } from '#core/adapters/models/testing/mock-model.ts';
import { changedLines } from '#core/domain/editing/testing/workflows.ts';
import { tempWorkspace } from '#core/testing/folders.ts';
import { TEMPLATES } from './templates.ts';
import { WHOLE_JOB } from './testing/whole-job.ts';

const SPEC = 'workflows/old/workflow.yaml';
const TEXT = `# By hand
title: Old
instructions: Be brief.
states:
  start:
    triggers: { manual: }
    instructions: 'Say hello.' # politely
    metadata: { x: 1, y: 2 }
`;
const read = (root, path) => readFileSync(join(root, path), 'utf8');

it.each(TEMPLATES.map(({ id }) => id))('the %s template validates cleanly, pinned to contract 2', async (template) => {
  const { call } = tempWorkspace();
  await call('authoring.create', { workflow: 'mine', title: 'Mine: #1', template });
  expect((await call('workflows.validate', { workflow: 'mine' })).diagnostics).toEqual([]);
  expect(await call('workflows.list', {})).toMatchObject([{ title: 'Mine: #1', contract: 2 }]);
});

it.each(['old', 'Not A Slug'])('creates nothing at %j', async (workflow) => {
  const { call, root } = tempWorkspace({ [SPEC]: TEXT });
  await expect(call('authoring.create', { workflow, title: 'X' })).rejects.toMatchObject({ code: 'invalid-slug' });
  expect(read(root, SPEC)).toBe(TEXT);
});

it('duplicates a workflow with its files', async () => {
  const { call, root } = tempWorkspace({ [SPEC]: TEXT, 'workflows/old/hooks/a.js': 'ok()' });
  await call('authoring.duplicate', { workflow: 'old', to: 'new', title: 'New' });
  expect(read(root, 'workflows/new/workflow.yaml')).toBe(TEXT.replace('Old', 'New'));
  expect(read(root, 'workflows/new/hooks/a.js')).toBe('ok()');
});

it('brings a deleted workflow back, but never over another', async () => {
  const { call, root } = tempWorkspace({ [SPEC]: TEXT });
  const { ticket } = await call('authoring.delete', { workflow: 'old' });
  await call('authoring.create', { workflow: 'old', title: 'Another' });
  await expect(call('authoring.restore', { ticket })).rejects.toThrow('exists again');
  await call('authoring.delete', { workflow: 'old' });
  expect(await call('authoring.restore', { ticket })).toBe('old');
  expect(read(root, SPEC)).toBe(TEXT);
});

describe('renaming a workflow', () => {
  const followers = {
    'workflows/boss/workflow.yaml':
      'tools:\n  forbid_always: [archmax_workflow_old]\nstates:\n  a:\n    tools:\n      allow:\n        - { tool: archmax_workflow_old } # helper\n',
    'workflows/boss/tests/a.test.yaml': 'steps:\n  - ranWorkflow: { workflow: old }\n',
    'signalbox.toml': `\uFEFFwebhooks.in = { workflow = "old" }\r\n[workflows.old]\r\nsession_usd = 1\r\n[schedules.daily]\r\nworkflow = 'old' # mornings\r\n`,
  };

  it('takes callers, their cases and signalbox.toml along, and reports scripts', async () => {
    const { call, root } = tempWorkspace({
      [SPEC]: TEXT,
      ...followers,
      'workflows/boss/hooks/a.js': '\ntools.archmaxWorkflowOld({})',
    });
    const { mentions } = await call('authoring.rename', { workflow: 'old', to: 'new' });
    expect(read(root, 'workflows/new/workflow.yaml')).toBe(TEXT);
    for (const [path, text] of Object.entries(followers)) expect(read(root, path)).toBe(text.replaceAll('old', 'new'));
    expect(mentions).toMatchObject([{ file: 'workflows/boss/hooks/a.js', line: 2 }]);
  });

  it('waits until its sessions have finished', async () => {
    const text = `${TEXT}    transitions: [{ to: ask, description: Always. }]\n  ask:\n    type: human\n    instructions: Well?\n    transitions: [{ to: start, description: Again }]\n`;
    await using model = await startMockModel([
      { calls: [{ name: 'archmax_advance', args: { to: 'ask', reason: 'Done.' } }] },
      'Wait.',
    ]);
    const { call } = tempWorkspace({ [SPEC]: text }, { env: model.env });
    await call('sessions.send', { workflow: 'old', session: 'one', message: 'Hi', wait: true });
    await expect(call('authoring.rename', { workflow: 'old', to: 'new' })).rejects.toMatchObject({
      code: 'open-sessions',
    });
    await call('sessions.cancel', { session: 'one' });
    expect(await call('authoring.rename', { workflow: 'old', to: 'new' })).toEqual({ changed: [], mentions: [] });
  });

  it('changes nothing when a caller cannot follow', async () => {
    const { call, root } = tempWorkspace({
      [SPEC]: TEXT,
      ...followers,
      'workflows/z/workflow.yaml': 'a: [archmax_workflow_old',
    });
    await expect(call('authoring.rename', { workflow: 'old', to: 'new' })).rejects.toThrow('workflows/z/workflow.yaml');
    expect(existsSync(join(root, SPEC))).toBe(true);
    expect(read(root, 'signalbox.toml')).toBe(followers['signalbox.toml']);
  });
});

describe('describing a change', () => {
  const reply = (to) => `I added a goodbye.
\`\`\`yaml
title: Old
instructions: Be brief.
states:
  start:
    triggers:
      manual:
    instructions: Say hello.
    transitions:
      - { to: ${to}, description: Hello was said. }
  bye:
    instructions: Say goodbye.
\`\`\``;

  async function describing(script) {
    const model = await startMockModel(script);
    onTestFinished(model.close);
    const { call, root } = tempWorkspace({ [SPEC]: TEXT }, { env: model.env });
    return {
      model,
      call,
      root,
      proposal: call('authoring.describe', {
        id: 'a',
        workflow: 'old',
        request: 'Say goodbye too.',
        from: { text: TEXT },
      }),
    };
  }

  it("hands back the diagnostics until it validates, and keeps the author's text", async () => {
    const { model, root, proposal } = await describing(['Sure!', reply('bey'), reply('bye')]);
    const { text, ...rest } = await proposal;
    expect(rest).toEqual({ summary: 'I added a goodbye.', files: [], gains: [], diagnostics: [], attempts: 3 });
    expect(JSON.stringify(model.requests[2].messages.at(-1))).toContain('states.start.transitions.0.to');
    expect(changedLines(TEXT, text).filter((line) => line.startsWith('-'))).toEqual([]);
    expect(text).toContain('to: bye');
    expect(read(root, SPEC)).toBe(TEXT);
  });

  it('gives up after six attempts, with what is still wrong', async () => {
    const { model, proposal } = await describing(() => reply('nowhere'));
    expect((await proposal).diagnostics).toContainEqual(expect.objectContaining({ severity: 'error' }));
    expect(model.requests).toHaveLength(6);
  });

  it('drafts a whole job, repairs it until it is proved, and saves it as one', async () => {
    const model = await startMockModel(WHOLE_JOB);
    onTestFinished(model.close);
    const config = '# Ours\r\n[limits]\r\nsession_usd = 1';
    const { call, root } = tempWorkspace({ 'signalbox.toml': config, 'out/.keep': '' }, { env: model.env });
    const asked = { id: 'a', workflow: 'tally', request: 'Count.', from: { title: 'Tally' } };
    const { text, files, gains, diagnostics } = await call('authoring.describe', asked);
    const told = JSON.stringify(model.requests[1].messages.at(-1));
    for (const words of [
      'on_error leads to',
      'no file workflows/tally/scripts/save.js',
      'A draft has only',
      'schedule nightly',
      'no state',
    ])
      expect(told).toContain(words);
    expect(diagnostics.filter(({ severity }) => severity === 'error')).toEqual([]);
    expect(gains).toContain('It can now change `out/**`, after an approval at `review`.');
    expect(read(root, 'signalbox.toml')).toBe(config);

    await call('authoring.create', { workflow: 'tally', title: 'Tally', text, files });
    expect(read(root, 'signalbox.toml')).toMatch(/^# Ours\r\n[^]*\r\n\[\[guarantees]]\r\n/);
    expect(await call('workflows.prove', {})).toMatchObject([{ status: 'holds' }]);
    await call('sessions.send', { workflow: 'tally', session: 's', message: 'Go.', wait: true });
    await call('sessions.decide', { session: 's', to: 'save', wait: true });
    expect(read(root, 'out/total.txt')).toBe('3');
  });

  it('hangs up on the model when cancelled', async () => {
    const { model, call, proposal } = await describing([{ hang: true }]);
    await expect.poll(() => model.requests.length).toBe(1);
    await Promise.all([expect(proposal).rejects.toThrow(), call('authoring.cancel', { id: 'a' })]);
    await expect.poll(() => model.requests[0].aborted).toBe(true);
  });
});
