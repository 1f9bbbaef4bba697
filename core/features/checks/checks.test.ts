import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { openFolder, tempFolder, writeFiles } from '#core/testing/folders.ts';
import { findWorkflow } from '#core/workspace/catalog/workflows.ts';

const FILE = 'workflows/big/workflow.yaml';
const workflow = (to) =>
  `instructions: ${'Check the order. '.repeat(3000)}\nstates:\n  first:\n    triggers: { manual: }\n    transitions: [{ to: ${to}, description: Always. }]\n  last:\n`;

it('gives the app, from its worker, what the command line gets for a large workflow', async () => {
  const root = tempFolder({ [FILE]: workflow('last') });
  const [app, cli] = ['serve', 'cli'].map((kind) => openFolder(root, { host: { kind } }));
  const answers = ({ call }) =>
    Promise.all([
      call('workflows.list', {}),
      call('workflows.validate', { workflow: 'big' }),
      call('workflows.validate', { workflow: 'big', text: workflow('nowhere') }),
      call('workflows.validate', { workflow: 'absent' }).catch(({ code }) => code),
    ]);
  const first = await answers(app);
  expect(first).toMatchObject([[{ states: 2, errors: 0 }], { valid: true }, { valid: false }, 'unknown-workflow']);
  expect(first).toEqual(await answers(cli));

  writeFiles(root, { [FILE]: workflow('gone-now') });
  expect(await app.call('workflows.list', {})).toMatchObject([{ errors: 1 }]);
});

it('runs a large workflow that was parsed in the background, on its pinned version once the file has changed', async () => {
  const human = (to) => workflow(to).replace('first:', 'first:\n    type: human');
  const root = tempFolder({ [FILE]: human('last') });
  const { call, workspace } = openFolder(root, { host: { kind: 'serve' } });
  const session = { session: 's', wait: true };
  await call('sessions.send', { ...session, workflow: 'big', replies: { kind: 'person' } });
  expect(findWorkflow(workspace, 'big').locate('states.last')).toMatchObject({ line: 7, column: 3 });

  writeFiles(root, { [FILE]: human('nowhere') });
  const restarted = openFolder(root, { host: { kind: 'serve' } });
  await expect(restarted.call('sessions.send', { workflow: 'big' })).rejects.toThrow(/workflow.yaml:6:\d+.*nowhere/);
  expect((await restarted.call('sessions.decide', { ...session, to: 'last' })).outcome.state).toBe('last');
});

const SMALL = 'instructions: Be brief.\nstates:\n  first:\n    triggers: { manual: }\n';
const caseOf = (step) => `title: A\ndescription: B\nsteps:\n  - send: Hello\n  - ${step}\n`;

it.each([
  [
    'workflows/big/hooks/a.js',
    { [FILE]: `${SMALL}    after: { script: hooks/a.js }\n` },
    'const a = 1;\nif (a { ok(); }\n',
    2,
    'syntax error',
  ],
  [FILE, {}, `${SMALL}    title: "Open\n  last:\n    title: Last\n`, 5, 'the " here is never closed'],
  [FILE, {}, `${SMALL}    metadata: { x: 1,\n      y: 2\n\n\n  last:\n`, 5, 'the { here is never closed'],
  [FILE, {}, `${SMALL}    metadata: { x: [1, y: 2 }\n  last:\n`, 5, 'the [ here is never closed'],
  ['.mcp.json', {}, '{\n  "mcpServers": {\n    "a": { "command": "a" }\n    "b": {}\n  }\n}', 4, 'not valid JSON'],
  ['.mcp.json', {}, '{\n  "mcpServers": {\n    "a": { "command": "a" },\n    "b": {}\n  }\n}', 4, 'command'],
  ['signalbox.toml', {}, '[schedules.a]\ncron = "0 9 * * *"\nworkflow = "gone"\n', 3, 'no workflow "gone"'],
  ['signalbox.toml', {}, '[webhooks.a]\nworkflow = "big"\ntrigger = "gone"\n', 3, 'no trigger "gone"'],
  ...[
    'decide: { to: gone }',
    'parked: { state: gone }',
    'ranWorkflow: { workflow: gone }',
    'notCalledTool: { name: archmax_workflow_gone }',
  ].map((step) => ['workflows/big/tests/a.test.yaml', {}, `${caseOf(step)}  - succeeded: true\n`, 5, '"gone"']),
])('places a mistake in %s, saved or not (%#)', async (file, others, content, line, words) => {
  const files = { [FILE]: SMALL, ...others, [file]: content };
  const { call } = openFolder(tempFolder(files));
  for (const text of [undefined, files[FILE]]) {
    const { diagnostics } = await call('workflows.validate', { workflow: 'big', text });
    expect(diagnostics).toMatchObject([{ file, line, message: expect.stringContaining(words) }]);
  }
});

it('blames no workflow for a mount that an invalid signalbox.toml declares', async () => {
  const files = {
    [FILE]: `${SMALL}mounts: { allow_always: [docs] }\n`,
    'signalbox.toml': '[mounts.docs]\npth = "."\n',
  };
  expect(await openFolder(tempFolder(files)).call('workflows.list', {})).toMatchObject([{ errors: 0 }]);
});

it("knows an MCP server's tools once it has run, in any process", async () => {
  const server = fileURLToPath(import.meta.resolve('@modelcontextprotocol/server-everything/dist/index.js'));
  const { call, core, root } = openFolder(
    tempFolder({
      [FILE]: `${SMALL}    tools: { forbid: [demo__eco, { tool: demo__echo, args: { mesage: x } }] }\n`,
      '.mcp.json': JSON.stringify({ mcpServers: { demo: { command: process.execPath, args: [server, 'stdio'] } } }),
    }),
  );
  expect((await call('workflows.validate', { workflow: 'big' })).diagnostics).toEqual([]);
  await call('mcp.start', { name: 'demo' });
  const other = openFolder(root, { env: { SIGNALBOX_HOME: core.home } });
  expect((await other.call('workflows.validate', { workflow: 'big' })).diagnostics).toMatchObject([
    { suggestion: 'demo__echo' },
    { suggestion: 'message' },
  ]);
});
