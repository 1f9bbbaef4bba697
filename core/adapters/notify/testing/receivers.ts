import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { mailServer } from './mail-server.ts';

export async function startMailServer(options) {
  const server = await mailServer(options);
  onTestFinished(server[Symbol.asyncDispose]);
  return server;
}

/** Takes posts on loopback. It answers with each `[status, headers]` of `answers` first, then with 200. */
export async function startPostReceiver() {
  const state = { posts: [], answers: [] };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    state.posts.push({ path: request.url, headers: request.headers, body, json: JSON.parse(body) });
    response.writeHead(...(state.answers.shift() ?? [200])).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(state, { url: `http://127.0.0.1:${server.address().port}` });
}
