import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** It signed `server.pem`, for 127.0.0.1 and intranet.test. Its own key was thrown away. */
export const AUTHORITY = join(import.meta.dirname, 'authority.pem');

async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return server.address().port;
}

/** A server with a private authority's certificate, under a name that only the proxy knows. The proxy wants a password. */
export async function companyNetwork(handle) {
  const pem = readFileSync(join(import.meta.dirname, 'server.pem'));
  const port = await listening(createSecureServer({ cert: pem, key: pem }, handle));
  const tunnels = [];
  const proxy = createServer().on('connect', ({ url, headers }, client) => {
    client.on('error', () => {});
    if (headers['proxy-authorization'] !== `Basic ${btoa('staff:p@ss word')}`)
      return client.end('HTTP/1.1 407 No\r\n\r\n');
    if (url !== 'intranet.test:443') return client.end('HTTP/1.1 403 No\r\n\r\n');
    tunnels.push(url);
    const server = connect(port, '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
    client.pipe(server).pipe(client);
    server.on('error', () => client.destroy());
  });
  const HTTPS_PROXY = `http://staff:p%40ss%20word@127.0.0.1:${await listening(proxy)}`;
  const env = { HTTPS_PROXY, SIGNALBOX_CA_FILE: AUTHORITY };
  return { url: 'https://intranet.test', directUrl: `https://127.0.0.1:${port}`, env, tunnels };
}
