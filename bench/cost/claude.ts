import { once } from 'node:events';
import { renameSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { type PricedRequest, PromptCache } from './cache.ts';

const CALL_MS = 15_000;

export interface Reply {
  text?: string;
  calls?: { tool: string; args?: object }[];
}

/** A scripted Claude that adds up what its input would cost. It keeps the time, in a file that the client reads. */
export interface Claude extends Disposable {
  url: string;
  /** In tokens at the input price. */
  cost: number;
  pass(ms: number): void;
}

/** `script` is given the request as text. */
export async function startClaude(clockFile: string, script: (request: string) => Reply): Promise<Claude> {
  const cache = new PromptCache();
  let nowMs = Date.UTC(2030, 0, 7, 9);
  let callCount = 0;
  const server = createServer(async (incoming, response) => {
    const request = (await json(incoming)) as PricedRequest;
    const { tokens, cost } = cache.charge(request, nowMs);
    claude.cost += cost;
    claude.pass(CALL_MS);
    const { text = '', calls = [] } = script(JSON.stringify(request));
    const uses = calls.map(({ tool, args = {} }) => ({ id: `toolu_${++callCount}`, name: tool, input: args }));
    const answer = incoming.url?.endsWith('/messages') ? asAnthropic : asChat;
    response.end(JSON.stringify(answer(text, uses, Math.round(tokens))));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const claude: Claude = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    cost: 0,
    pass(ms) {
      writeFileSync(`${clockFile}.new`, String((nowMs += ms)));
      renameSync(`${clockFile}.new`, clockFile);
    },
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
  claude.pass(0);
  return claude;
}

type ToolUse = { id: string; name: string; input: object };

function asAnthropic(text: string, uses: ToolUse[], input_tokens: number): object {
  return {
    type: 'message',
    content: [...(text ? [{ type: 'text', text }] : []), ...uses.map((use) => ({ type: 'tool_use', ...use }))],
    stop_reason: uses.length > 0 ? 'tool_use' : 'end_turn',
    usage: { input_tokens, output_tokens: 1 },
  };
}

function asChat(content: string, uses: ToolUse[], prompt_tokens: number): object {
  const tool_calls = uses.map(({ id, name, input }) => ({ id, function: { name, arguments: JSON.stringify(input) } }));
  return {
    choices: [{ message: { content, tool_calls }, finish_reason: uses.length > 0 ? 'tool_calls' : 'stop' }],
    usage: { prompt_tokens, completion_tokens: 1 },
  };
}
