// An MCP server over stdio for crash tests. Each call first appends `<tool> <id>` to the file that COUNT_FILE names.
// A call with the id `hang` is never answered. It uses no SDK, so that hundreds of runs can each start one quickly.
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const inputSchema = { type: 'object', properties: { id: { type: 'string' } } };
const TOOLS = [
  { name: 'count', description: 'Has an effect that must not be repeated.', inputSchema },
  { name: 'count_idempotent', description: 'May be repeated.', inputSchema, annotations: { idempotentHint: true } },
  { name: 'hang', description: 'Has its effect, then never answers.', inputSchema },
  { name: 'crash', description: 'Has its effect, then exits.', inputSchema },
];

function answer({ method, params }) {
  if (method === 'initialize') {
    const serverInfo = { name: 'counting', version: '1' };
    return { result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } };
  }
  if (method === 'tools/list') {
    const page = Number(params?.cursor ?? 0);
    return { result: { tools: TOOLS.slice(page, page + 2), nextCursor: page === 0 ? '2' : undefined } };
  }
  if (method !== 'tools/call') return { error: { code: -32601, message: `No method ${method}` } };
  const { name, arguments: { id = '' } = {} } = params;
  if (typeof id === 'object') return { error: { code: -32602, message: 'id must be text' } };
  appendFileSync(process.env.COUNT_FILE, `${`${name} ${id}`.trim()}\n`);
  if (name === 'crash') process.exit(3);
  return name === 'hang' || id === 'hang'
    ? undefined
    : { result: { content: [{ type: 'text', text: `Counted ${id}`.trim() }] } };
}

console.error(`Counting, as process ${process.pid}.`);
for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  const reply = 'id' in request && answer(request);
  if (reply) console.log(JSON.stringify({ jsonrpc: '2.0', id: request.id, ...reply }));
}
