import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/**
 * A loopback API that keeps each write that it accepts in `posted`, as `<path> <body>`. `answer` may give a request
 * another fate: a status that refuses it, or, once it has taken effect, `hang` or `drop`.
 */
export async function startBank(answer = (_line) => undefined) {
  const bank = { posted: [], answer };
  const server = createServer(async (request, response) => {
    const line = `${request.url} ${await text(request).catch(() => '')}`.trim();
    const fate = request.method === 'GET' ? undefined : bank.answer(line);
    if (request.method !== 'GET' && typeof fate !== 'number') bank.posted.push(line);
    if (fate === 'drop') request.socket.destroy();
    else if (fate !== 'hang') response.writeHead(fate ?? 200, { connection: 'close' }).end('{}');
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  const url = `http://127.0.0.1:${server.address().port}`;
  return Object.assign(bank, {
    url,
    close,
    grant: { tool: 'http_request', args: { url: `${url}/**`, method: ['GET', 'POST'] } },
  });
}
