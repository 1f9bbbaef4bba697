import { execFile } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { getCACertificates, setDefaultCACertificates } from 'node:tls';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { afterEach, expect, it } from 'vitest';
import { loopback } from '#core/adapters/tools/testing/loopback.ts';
import { tempWorkspace } from '#core/testing/folders.ts';
import { fetchThrough } from './fetch.ts';
import { networkOf } from './network.ts';
import { AUTHORITY, companyNetwork } from './testing/company.ts';

const usual = getCACertificates();
afterEach(() => setDefaultCACertificates(usual));

const hello = (_, response) => response.end('hello');
const sender = (options) => {
  const network = networkOf(tempWorkspace({}, options).core);
  return async (url) => text(await network.send(url, { method: 'POST', headers: {} }));
};

it('reaches a server with a private authority through a proxy, on one connection', async () => {
  const { url, directUrl, env, tunnels } = await companyNetwork(hello);
  const send = sender({ env: { ...env, HTTPS_PROXY: env.HTTPS_PROXY.replace('http://', '') } });
  expect([await send(url), await send(url), await send(directUrl)]).toEqual(['hello', 'hello', 'hello']);
  expect(tunnels).toHaveLength(1);
});

it("takes the system's proxy when no variable names one", async () => {
  const { url, env } = await companyNetwork(hello);
  const host = { systemProxyFor: async () => env.HTTPS_PROXY };
  expect(await sender({ host, env: { NODE_EXTRA_CA_CERTS: AUTHORITY } })(url)).toBe('hello');
});

it('explains what stopped a request before it was sent, without the password', async () => {
  const { url, directUrl, env } = await companyNetwork(hello);
  const untrusting = sender({ env: { HTTPS_PROXY: env.HTTPS_PROXY } });
  for (const address of [url, directUrl]) {
    const message = expect.stringContaining('SIGNALBOX_CA_FILE');
    await expect(untrusting(address)).rejects.toMatchObject({ mayHaveArrived: false, message });
  }
  await expect(sender({ env: { HTTPS_PROXY: env.HTTPS_PROXY.replace('word', 'typo') } })(url)).rejects.toMatchObject({
    mayHaveArrived: false,
    message: 'the proxy did not connect to it (HTTP 407), so check the user and password in HTTPS_PROXY',
  });
  await expect(sender({ env: { HTTPS_PROXY: 'socks5://127.0.0.1:1' } })(url)).rejects.toThrow('an HTTP proxy');
  await expect(sender({ env: { SIGNALBOX_CA_FILE: 'gone.pem' } })(directUrl)).rejects.toThrow('gone.pem holds no PEM');
});

it('knows that a request on a broken tunnel may have arrived', async () => {
  const { url, env } = await companyNetwork((request) => request.socket.destroy());
  await expect(sender({ env })(url)).rejects.toMatchObject({ mayHaveArrived: true });
});

// Only there can a test name the system's store.
it.skipIf(process.platform !== 'linux')("trusts the system's certificates", async () => {
  const { directUrl } = await companyNetwork(hello);
  const script = `
    import { Scope } from '${new URL('../scope.ts', import.meta.url).href}';
    import { networkOf } from '${new URL('network.ts', import.meta.url).href}';
    const network = networkOf(Object.assign(new Scope(), { env: {}, host: {} }));
    (await network.send('${directUrl}', { method: 'GET', headers: {} })).pipe(process.stdout);`;
  const env = { SSL_CERT_FILE: AUTHORITY };
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], { env });
  expect(stdout).toBe('hello');
});

it('gives libraries a fetch that unpacks, and follows no redirect', async () => {
  const { url } = await loopback(async (request, response) =>
    response.writeHead(307, { location: '/', 'content-encoding': 'gzip' }).end(gzipSync(await text(request))),
  );
  const fetch = fetchThrough(networkOf(tempWorkspace().core));
  const response = await fetch(url, { method: 'POST', body: new URLSearchParams({ a: 'ж' }) });
  expect([response.status, await response.text()]).toEqual([307, 'a=%D0%B6']);
});
