import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

/** A model that asks for `steps` files of 200 bytes, one per reply, and then says "done". */
export interface Endpoint extends Disposable {
  url: string;
  requests: number;
  /** When the first request arrived, on the clock of `performance.now()`, and how many steps it had behind it. */
  first?: { at: number; step: number };
}

const TAIL_BYTES = 16_384;

/**
 * The reply depends only on the last call id in the request, which is never parsed, so that the endpoint costs every
 * client the same. The request that follows step `holdAt` gets no reply: `onHold` is called instead.
 */
export async function startEndpoint(steps: number, hold?: { holdAt: number; onHold: () => void }): Promise<Endpoint> {
  const server = createServer((request, response) => {
    const at = performance.now();
    const chunks: Buffer[] = [];
    request.on('data', (chunk: Buffer) => chunks.push(chunk));
    request.on('end', () => {
      const body = Buffer.concat(chunks);
      const last = body.lastIndexOf('call_step_');
      const step = last < 0 ? 0 : Number.parseInt(body.toString('latin1', last + 10, last + 20));
      endpoint.first ??= { at, step };
      endpoint.requests++;
      const streamed = [body.subarray(0, TAIL_BYTES), body.subarray(-TAIL_BYTES)].some((part) =>
        part.includes('"stream":true'),
      );
      if (step === hold?.holdAt) hold.onHold();
      else answer(response, step < steps ? step + 1 : undefined, streamed);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoint: Endpoint = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests: 0,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
  return endpoint;
}

function answer(response: ServerResponse, step: number | undefined, streamed: boolean): void {
  const args = JSON.stringify({ file_path: `/f${step}.txt`, content: `step ${step} `.padEnd(200, 'x') });
  const call = {
    index: 0,
    id: `call_step_${step}`,
    type: 'function',
    function: { name: 'write_file', arguments: args },
  };
  const message = { role: 'assistant', ...(step ? { content: null, tool_calls: [call] } : { content: 'done' }) };
  const end = { index: 0, finish_reason: step ? 'tool_calls' : 'stop' };
  const head = { id: `reply-${step}`, created: 0, model: 'mock' };
  const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
  response.setHeader('content-type', streamed ? 'text/event-stream' : 'application/json');
  const events = [
    { ...head, choices: [{ index: 0, delta: message }] },
    { ...head, choices: [{ ...end, delta: {} }], usage },
  ];
  response.end(
    streamed
      ? `${events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('')}data: [DONE]\n\n`
      : JSON.stringify({ ...head, choices: [{ ...end, message }], usage }),
  );
}
