import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const TOKEN = 'fixture-0123456789abcdef';
const WEBHOOK = '[webhooks.orders]\nworkflow = "count"\ntoken_env = "ORDERS_TOKEN"\n';
const COUNT = `runtime: { version: '3' }
states:
  count: { type: code, script: scripts/count.js, triggers: { manual: { requires: [{ name: n, type: integer }] } } }
`;

const FILES = {
  'workflows/count/scripts/count.js':
    'await tools.archmax_set_variables({ variables: { sum: args.variables.n + 1 } });',
  'workflows/order/workflow.yaml': `states:
  draft:
    triggers: { manual: null }
    transitions: [{ to: review, description: The order is drafted. }]
  review:
    type: human
    instructions: Check the order.
    evidence: [scratchpad/order.md]
    transitions: [{ to: placed, type: approve, description: Place it. }]
  placed:
`,
  'workflows/order/tests/demo.recording.yaml': `version: 1
scripted: true
replies:
  - state: draft
    calls:
      - { tool: write_file, args: { file_path: scratchpad/order.md, content: Twelve boxes of tea. } }
      - { tool: archmax_advance, args: { to: review, reason: It is drafted. } }
  - { state: placed, text: The order is placed. }
`,
  'workflows/nap/workflow.yaml': 'states:\n  nap:\n    triggers: { manual: null }\n',
  'workflows/nap/tests/demo.recording.yaml': `version: 1
scripted: true
replies:
  - { state: nap, calls: [{ tool: archmax_wait, args: { reason: It is early., until: 1s } }] }
  - { state: nap, text: It is time. }
`,
  'notes/notes.txt': 'Tea keeps for a year.\n',
  'notes/index.artf': `name = "notes"
[evals.check]
title = "It passes"
profile = { kind = "runtime", command = "node", args = ["--version"] }
payload.instruction = "Run the check."
`,
};

export function writeInto(root: string, files: Record<string, string>): void {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
}

/**
 * Leaves a workspace with a parked session, a timer, a firing that waits and a verdict. It uses only the command line,
 * so `launcher` may be that of any release.
 */
export async function leaveUnfinished(launcher: string, root: string, home: string): Promise<void> {
  const env = { PATH: process.env.PATH, SIGNALBOX_HOME: home, SIGNALBOX_KEYCHAIN: 'off', ORDERS_TOKEN: TOKEN };
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');

  // A firing waits while its workflow has a fault.
  const broken = {
    'workflows/count/workflow.yaml': 'states: [',
    'signalbox.toml': `webhook_port = ${port}\n${WEBHOOK}`,
  };
  writeInto(root, { ...FILES, ...broken });
  const server = spawn(process.execPath, [launcher, 'serve', '--port', '0'], { cwd: root, env });
  try {
    await postOrder(port);
  } finally {
    server.kill();
    await once(server, 'close');
  }
  writeInto(root, { 'workflows/count/workflow.yaml': COUNT, 'signalbox.toml': WEBHOOK });

  for (const args of [
    ['run', 'order', 'Order tea.', '--session', 'parked', '--replay', 'demo'],
    ['run', 'nap', 'Wait a moment.', '--session', 'timed', '--replay', 'demo'],
    ['verify', '--all'],
  ])
    execFileSync(process.execPath, [launcher, ...args], { cwd: root, env, stdio: 'pipe' });
}

async function postOrder(port: number): Promise<void> {
  const request = { method: 'POST', headers: { authorization: `Bearer ${TOKEN}` }, body: '{"n":1}' };
  for (let attempt = 0; attempt < 300; attempt++, await sleep(100)) {
    const response = await fetch(`http://127.0.0.1:${port}/hooks/orders`, request).catch(() => undefined);
    if (response?.status === 202) return;
    if (response) throw new Error(`The webhook answered ${response.status}: ${await response.text()}`);
  }
  throw new Error('The webhook never listened.');
}
