import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, it, onTestFinished } from 'vitest';
import { INSTALLATION } from '#core/platform/installation.ts';
import { tempFolder } from '#core/testing/folders.ts';
import { signalbox } from '../testing/signalbox.ts';

const FILES = {
  'workflows/hidden/workflow.yaml': 'states: { a: { triggers: { manual: } } }',
  'workflows/quote/workflow.yaml': `runtime: { version: '3' }
states:
  price:
    type: code
    script: scripts/price.js
    triggers:
      manual:
        description: Prices an order.
        requires: [{ name: id, type: integer }, { name: sheet, type: file }]
        returns: [{ name: line, type: string }]
  ask: { type: code, script: scripts/ask.js, triggers: { large: }, transitions: [{ to: review, description: Large. }] }
  review: { type: human, instructions: Check it., transitions: [{ to: price, description: Fine. }] }
`,
  'workflows/quote/scripts/ask.js': "await tools.archmax_advance({ to: 'review', reason: 'Large.' });",
  'workflows/quote/scripts/price.js': `const { id, sheet } = args.variables;
    await tools.archmax_set_variables({ variables: { line: id + ' ' + sheet } });`,
};
const sheet = { name: 'a.csv', text: 'a,b' };

it('offers the triggers of one workflow as typed tools, and nothing else', async () => {
  const client = new Client({ name: 'test', version: '1' });
  const args = [join(INSTALLATION, 'bin/signalbox.js'), 'mcp', '--root', tempFolder(FILES), '--expose', 'quote'];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, env: { SIGNALBOX_HOME: tempFolder() } }),
  );
  onTestFinished(() => client.close());
  expect((await client.listTools()).tools).toMatchObject([
    {
      name: 'quote',
      description: 'Prices an order.',
      inputSchema: { required: ['id', 'sheet'], properties: { id: { type: 'integer' } } },
      outputSchema: { properties: { returns: { properties: { line: { type: 'string' } } } } },
    },
    { name: 'quote__large' },
  ]);
  const call = (name, input) => client.callTool({ name, arguments: input });
  expect((await call('quote', { id: 7, sheet })).structuredContent).toMatchObject({
    status: 'completed',
    returns: { line: '7 scratchpad/attachments/a.csv' },
  });
  expect((await call('quote__large', {})).structuredContent).toMatchObject({
    status: 'awaiting_decision',
    note: expect.stringContaining('inbox'),
  });
  for (const input of [{ id: 'x', sheet }, { id: 7 }, { id: 7, sheet: 'AGENTS.md' }, { id: 7, sheet, line: 'mine' }])
    expect((await call('quote', input)).isError, JSON.stringify(input)).toBe(true);
});

it.each([
  [['--expose', 'quote'], 'quote', `{"id":9007199254740993,"sheet":${JSON.stringify(sheet)}}`],
  [[], 'run', '{"workflow":"quote","trigger":"large","message":"Go.","variables":{"id":9007199254740993}}'],
])('keeps the digits of a long integer with the options %j', async (options, name, input) => {
  const server = signalbox(['mcp', ...options], { root: tempFolder(FILES), stdin: 'pipe' });
  const lines = createInterface(server.stdout);
  async function ask(id, method, params) {
    server.stdin.write(`{"jsonrpc":"2.0","id":${id},"method":"${method}","params":${params}}\r\n`);
    return (await once(lines, 'line'))[0];
  }
  await ask(
    1,
    'initialize',
    '{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}',
  );
  expect(await ask(2, 'tools/call', `{"name":"${name}","arguments":${input}}`)).toContain('9007199254740993');
  server.stdin.end();
  expect((await server).exitCode).toBe(0);
});

it('does not start with a workflow that is not there', async () => {
  expect(await signalbox(['mcp', '--expose', 'quot'], { root: tempFolder(FILES) })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('quote'),
  });
});
