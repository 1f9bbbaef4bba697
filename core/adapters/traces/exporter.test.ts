import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, it, onTestFinished, vi } from 'vitest';
import which from 'which';
import { loopback } from '#core/adapters/tools/testing/loopback.ts';
import { advance, calls, edges, scenario, START, write } from '#core/engine/testing/scenario.ts';

const SPEC = {
  instructions: 'Draft.',
  states: { draft: { ...START, tools: { allow: ['archmax_workflow_helper'] }, transitions: edges('done') }, done: {} },
};
const SECRET = 'sk-very-secret-0123456789';

/** Runs a session with a refusal and a sub-workflow, and closes its workspace as a command does. */
async function traced(env) {
  const replies = [
    write('skills/x.md', 'private draft'),
    calls('archmax_workflow_helper', {}),
    'Helped.',
    advance('done'),
    'A private reply.',
  ];
  const { send, workspace } = await scenario(SPEC, replies, {
    workflows: { helper: { instructions: 'Help.', states: { help: START } } },
    env: { BANK_API_KEY: SECRET, ...env },
  });
  expect(await send({ message: `A private message, and ${SECRET}.` })).toMatchObject({ status: 'completed' });
  await workspace.core.closeWorkspace(workspace);
  return workspace;
}

async function receiver(statuses = []) {
  const received = [];
  const { url } = await loopback(async (request, response) => {
    const body = await text(request);
    response.statusCode = statuses.shift() ?? 200;
    if (response.statusCode === 200) received.push({ path: request.url, headers: request.headers, body });
    response.end('{}');
  });
  return { url, received };
}

it('sends no text unless asked, and never a secret', async () => {
  const [plain, full] = [await receiver([503]), await receiver()];
  await traced({
    OTEL_EXPORTER_OTLP_ENDPOINT: `${plain.url}/`,
    OTEL_EXPORTER_OTLP_HEADERS: 'authorization=Basic%20YQ==',
  });
  expect(plain.received[0]).toMatchObject({ path: '/v1/traces', headers: { authorization: 'Basic YQ==' } });
  expect(JSON.stringify(plain.received)).toContain('invoke_agent main');
  expect(JSON.stringify(plain.received)).not.toContain('private');
  await traced({ OTEL_EXPORTER_OTLP_ENDPOINT: full.url, OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'true' });
  expect(JSON.stringify(full.received)).toMatch(/private message.*private draft.*private reply/);
  expect(JSON.stringify(full.received)).not.toContain(SECRET);
});

it('makes one trace, with a sub-workflow under the state that called it', async () => {
  const { url, received } = await receiver();
  await traced({ OTEL_EXPORTER_OTLP_ENDPOINT: url });
  const spans = received.flatMap(({ body }) => JSON.parse(body).resourceSpans[0].scopeSpans[0].spans);
  const pathOf = ({ name, parentSpanId }) =>
    `${parentSpanId ? `${pathOf(spans.find(({ spanId }) => spanId === parentSpanId))} > ` : ''}${name}`;
  expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1);
  expect(spans.map(pathOf)).toContainEqual(
    expect.stringMatching(/^invoke_agent main > state draft > invoke_agent helper > state help > chat /),
  );
  expect(spans.filter(({ status }) => status.code === 2).map(pathOf)).toEqual([
    'invoke_agent main > state draft > execute_tool write_file',
  ]);
});

it('lets the session finish when the collector refuses, and says so', async () => {
  const { url } = await receiver([401, 401, 401]);
  expect((await traced({ OTEL_EXPORTER_OTLP_ENDPOINT: url })).notice).toContain('answered 401');
});

async function freeAddress() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return `127.0.0.1:${port}`;
}

/** A collector from PyPI: `pip install rotel`, and put its `rotel-agent` on the PATH. */
const rotel = which.sync('rotel-agent', { nothrow: true });

it.skipIf(!rotel)('is understood by a real collector', async () => {
  const address = await freeAddress();
  const endpoints = ['--otlp-http-endpoint', address, '--otlp-grpc-endpoint', await freeAddress()];
  const output = ['--exporter', 'blackhole', '--debug-log', 'traces', '--debug-log-verbosity', 'detailed'];
  const child = spawn(rotel, ['start', ...endpoints, ...output], { env: { NO_COLOR: '1' } });
  onTestFinished(() => void child.kill());
  let log = '';
  child.stdout.on('data', (data) => (log += data));
  await vi.waitFor(() => fetch(`http://${address}`), 10_000);
  expect((await traced({ OTEL_EXPORTER_OTLP_ENDPOINT: `http://${address}` })).notice).toBeUndefined();
  await vi.waitFor(() => expect(log).toContain('invoke_agent main'), 10_000);
  expect(log).toMatch(/Name +: chat mock\s+Kind +: SPAN_KIND_CLIENT/);
  for (const part of ['gen_ai.provider.name: Str(openai)', 'gen_ai.usage.input_tokens: Int(10)', 'STATUS_CODE_ERROR'])
    expect(log).toContain(part);
  expect(new Set(log.match(/Trace ID +: \w{32}/g)).size).toBe(1);
});
