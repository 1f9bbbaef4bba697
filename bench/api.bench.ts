import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { createInterface } from 'node:readline';
import { type BenchOptions, LAUNCHER, median, QUIET_ENV, repeat, type Row, scratch } from './harness.ts';

const TOKEN = 'bench-0123456789abcdef';
const CALLS = 200;

// No model takes part, so that what is timed is Signalbox's own share of a call.
const FILES = {
  'workflows/add/workflow.yaml': `runtime: { version: '3' }
states:
  add: { type: code, script: scripts/add.js, triggers: { manual: { requires: [{ name: n, type: integer }] } } }
`,
  'workflows/add/scripts/add.js': 'await tools.archmax_set_variables({ variables: { sum: args.variables.n + 1 } });',
};

async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export async function measure({ repeats }: BenchOptions): Promise<Row[]> {
  const port = await freePort();
  const toml = `webhook_port = ${port}\n[webhooks.add]\nworkflow = "add"\ntoken_env = "HOOK"\nrespond = "wait"`;
  using home = scratch();
  using root = scratch({ ...FILES, 'signalbox.toml': toml });
  const env = { ...QUIET_ENV, SIGNALBOX_HOME: home.path, SIGNALBOX_KEYCHAIN: 'off', HOOK: TOKEN };
  const server = spawn(process.execPath, [LAUNCHER, 'serve', '--port', '0'], {
    cwd: root.path,
    env,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  try {
    const { origin, searchParams } = new URL((await once(createInterface(server.stdout), 'line'))[0]);
    const ways = {
      '/api/v1': [
        `${origin}/api/v1/workflows/add/sessions?wait=60`,
        searchParams.get('token'),
        '{"variables":{"n":1}}',
      ],
      'a webhook': [`http://127.0.0.1:${port}/hooks/add`, TOKEN, '{"n":1}'],
    } as const;
    const rows: Row[] = [];
    for (const [way, [url, token, body]] of Object.entries(ways)) {
      async function call(): Promise<void> {
        const response = await fetch(url, { method: 'POST', headers: { authorization: `Bearer ${token}` }, body });
        const outcome = await response.json();
        if (outcome.variables?.sum?.value !== 2) throw new Error(`${way} answered ${JSON.stringify(outcome)}`);
      }
      for (const callers of [1, 20]) {
        const times = await repeat(repeats, async () => {
          const began = performance.now();
          await Promise.all(
            Array.from({ length: callers }, async () => {
              for (let made = 0; made < CALLS / callers; made++) await call();
            }),
          );
          return (performance.now() - began) / CALLS;
        });
        rows.push({
          work: `a session to its outcome through ${way}, ${callers} at a time, each`,
          unit: 'ms',
          signalbox: median(times),
        });
      }
    }
    return rows;
  } finally {
    server.kill('SIGKILL');
    await once(server, 'close');
  }
}
