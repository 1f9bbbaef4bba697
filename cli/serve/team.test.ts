import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get } from 'node:https';
import { dirname, join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { WebSocket } from 'ws';
import { startMailServer } from '#core/adapters/notify/testing/receivers.ts';
import { callerOf } from '#core/api/dispatcher.ts';
import { hostCore, hostWorkspace } from '#core/features/hosting/hosting.ts';
import { tempHost } from '#core/features/hosting/testing/hosts.ts';
import { AUTHORITY } from '#core/platform/network/testing/company.ts';
import { describeInEachDatabase } from '#core/testing/databases.ts';
import { tempFolder, writeFiles } from '#core/testing/folders.ts';
import { serveTeam } from '../../electron/sharing.ts';
import { startServer } from './server.ts';
import { teamAddressOf } from './team-address.ts';
import { startProvider } from './testing/provider.ts';

const PEM = join(dirname(AUTHORITY), 'server.pem');
const secretOf = (link) => /sbx_[\w-]+/.exec(link)[0];

async function serving(core, options = {}) {
  const server = await startServer(core, teamAddressOf({ listen: '127.0.0.1:0', ...options }));
  onTestFinished(() => server[Symbol.asyncDispose]());
  const { publicUrl } = server;
  const local = new URL(server.url).origin;

  /** Keeps cookies and follows redirects. */
  function browser(headers = {}, jar = new Map()) {
    async function send(url, init = {}) {
      const cookie = [...jar.values()].join('; ');
      const response = await fetch(url, { ...init, redirect: 'manual', headers: { cookie, ...init.headers } });
      for (const line of response.headers.getSetCookie()) jar.set(line.split('=')[0], line.split(';')[0]);
      return response;
    }
    const post = (path, body = {}, more = {}) =>
      send(`${local}/auth/${path}`, {
        method: 'POST',
        body: JSON.stringify(body),
        headers: { origin: publicUrl, ...headers, ...more },
      });
    async function visit(url, until = '#') {
      if (url.includes(until)) return url;
      return visit(new URL((await send(url.replace(publicUrl, local))).headers.get('location'), url).href, until);
    }
    async function socket(origin = publicUrl) {
      const opened = new WebSocket(`${local.replace('http', 'ws')}/api`, {
        origin,
        headers: { cookie: [...jar.values()].join('; ') },
      });
      await once(opened, 'open');
      return opened;
    }
    async function who() {
      const opened = await socket().catch(() => undefined);
      opened?.send(JSON.stringify({ id: 1, request: { method: 'workspaces.list', input: {} } }));
      return opened && JSON.parse((await once(opened, 'message'))[0]).response.output.you;
    }
    return { send, post, visit, socket, who };
  }
  return { server, publicUrl, local, browser };
}

async function team(options = {}, { core, call } = tempHost()) {
  const served = await serving(core, options);
  const { route } = await call('people.add', { name: 'Ada', role: 'approver', email: 'ada@example.com' });
  return { ...served, core, call, invitation: { secret: secretOf(route) } };
}

describe('where a team is served', () => {
  it.each([
    [{ listen: '0.0.0.0:80', publicUrl: 'https://a.example' }, 'loopback only'],
    [{ listen: '[::]:80' }, 'loopback only'],
    [{ listen: '127.0.0.1:80', publicUrl: 'http://a.example' }, 'must begin with https'],
    [{ listen: '127.0.0.1:80', publicUrl: 'https://a.example/inbox' }, 'with no path'],
    [{ listen: '7446' }, 'as host:port'],
    [{ listen: '127.0.0.1:70000' }, 'as host:port'],
    [{ listen: '0.0.0.0:80', cert: PEM }, 'both a certificate and its key'],
    [{ listen: '0.0.0.0:80', publicUrl: 'https://a.example', cert: AUTHORITY, key: PEM }, 'Cannot use the certificate'],
  ])('refuses %j', (options, message) => expect(() => teamAddressOf(options)).toThrow(message));

  it('is HTTPS with a certificate, under its public name alone', async () => {
    const { core } = tempHost();
    const free = await startServer(core, 0);
    const { port } = new URL(free.url);
    await free[Symbol.asyncDispose]();
    const options = { listen: `127.0.0.1:${port}`, publicUrl: 'https://intranet.test', cert: PEM, key: PEM };
    await using _server = await startServer(core, teamAddressOf(options));
    const statusAs = async (host) => {
      const request = get({
        host: '127.0.0.1',
        port,
        servername: 'intranet.test',
        ca: readFileSync(AUTHORITY),
        headers: { host },
      });
      return (await once(request, 'response'))[0].resume().statusCode;
    };
    expect([await statusAs('intranet.test'), await statusAs('other.test')]).toEqual([200, 403]);
  });

  it('can be behind a proxy, with a secure cookie, and a limit on tries for each client', async () => {
    const { browser, invitation } = await team({ publicUrl: 'https://signalbox.example' });
    const guesser = browser();
    const statuses = [];
    for (let i = 0; i < 31; i++)
      statuses.push(
        (await guesser.post('link', { secret: 'x' }, { 'x-forwarded-for': `10.0.0.${i}, 192.0.2.1` })).status,
      );
    expect(statuses.slice(-2)).toEqual([401, 429]);
    const { headers } = await browser({ 'x-forwarded-for': '192.0.2.2' }).post('link', invitation);
    expect(headers.get('set-cookie')).toMatch(/^__Host-signalbox=.*HttpOnly; Secure; SameSite=Lax/);
  });

  it('can be the desktop app, which shares again at its next start, until it is told to stop', async () => {
    const env = { SIGNALBOX_HOME: tempFolder(), SIGNALBOX_KEYCHAIN: 'off' };
    const [first, second] = [0, 1].map(() => hostCore({ kind: 'desktop', serveTeam }, env));
    onTestFinished(() => second.close());
    await expect(callerOf(first)('people.share', { options: { listen: '0.0.0.0:0' } })).rejects.toThrow(
      'loopback only',
    );
    await callerOf(first)('people.share', { options: { listen: '127.0.0.1:0' } });
    await first.close();
    await (await import('#core/features/people/sharing.ts')).sharingOf(second).resume();
    const { publicUrl } = await callerOf(second)('people.team', {});
    expect((await fetch(`${publicUrl}/api/v1/me`)).status).toBe(401);
    await callerOf(second)('people.share', {});
    await expect(fetch(publicUrl)).rejects.toThrow('fetch failed');
  });
});

describe('an invitation', () => {
  it('signs one browser in, once, however often it is looked at', async () => {
    const { browser, invitation } = await team();
    const [ada, other] = [browser(), browser()];
    expect(await (await other.post('link/holder', invitation)).json()).toEqual({ name: 'Ada' });
    await ada.post('link', invitation);
    expect((await other.post('link', invitation)).status).toBe(401);
    expect([await ada.who(), await other.who()]).toMatchObject([{ name: 'Ada', signedInBy: 'invitation' }, undefined]);
  });

  it('ends with a newer one, and after a week', async () => {
    const { browser, call, invitation } = await team();
    const newer = { secret: secretOf((await call('people.invite', { name: 'ada' })).url) };
    expect((await browser().post('link', invitation)).status).toBe(401);
    vi.setSystemTime(Date.now() + 7 * 86_400_000);
    onTestFinished(() => void vi.useRealTimers());
    expect((await browser().post('link', newer)).status).toBe(401);
  });

  it("gives a cookie that is of no use to another site's page", async () => {
    const { browser, invitation, local } = await team();
    const ada = browser();
    expect((await ada.post('link', invitation, { origin: 'http://localhost:1' })).status).toBe(403);
    await ada.post('link', invitation);
    await expect(ada.socket('http://localhost:1')).rejects.toThrow('403');
    expect((await ada.send(`${local}/api/v1/me`)).status).toBe(401);
  });

  it.each([
    ['she signs out', ({ ada }) => ada.post('sign-out')],
    ['she is signed out everywhere', ({ call }) => call('people.signOut', { name: 'Ada' })],
    ['she is removed', ({ call }) => call('people.remove', { name: 'Ada' })],
  ])('gives a connection that ends when %s', async (_, end) => {
    const { browser, invitation, call } = await team();
    const ada = browser();
    await ada.post('link', invitation);
    const socket = await ada.socket();
    await Promise.all([once(socket, 'close'), end({ ada, call })]);
    expect(await ada.who()).toBeUndefined();
  });
});

it('mails a link to a known address alone, three times at most, and answers alike for any', async () => {
  const { core, browser, publicUrl } = await team();
  const { url, mails } = await startMailServer();
  const root = tempFolder();
  writeFiles(root, { 'signalbox.toml': `[notify.mail]\nsmtp = "${url}"\nfrom = "box@example.com"\n` });
  await hostWorkspace(core, root, { trusted: true });
  const ada = browser();
  const ask = async (email, next) => (await ada.post('email', { email, next })).text();
  expect(await ask('eve@example.com')).toBe(await ask(' ADA@example.com', '#/inbox/r1?workspace=w'));
  await expect.poll(() => mails).toMatchObject([{ recipients: ['ada@example.com'] }]);
  expect(mails[0].text).toContain(
    `${publicUrl}/#/sign-in/${secretOf(mails[0].text)}?next=%23%2Finbox%2Fr1%3Fworkspace%3Dw`,
  );
  await ada.post('link', { secret: secretOf(mails[0].text) });
  expect(await ada.who()).toMatchObject({ name: 'Ada', signedInBy: 'email' });
  for (let i = 0; i < 4; i++) await ask('ada@example.com', '#/ Call this number');
  await expect.poll(() => mails).toHaveLength(3);
  expect(mails[2].text).not.toContain('Call');
});

it('signs in by OpenID Connect the one account that has a verified address of a person', async () => {
  const { call, browser, publicUrl } = await team();
  const provider = await startProvider(publicUrl);
  onTestFinished(provider.close);
  await expect(call('people.setOidc', { provider: { ...provider, issuer: publicUrl } })).rejects.toThrow('Cannot use');
  await call('people.setOidc', { provider });
  const begin = async (visitor) => (await (await visitor.post('oidc', { next: '#/inbox' })).json()).url;
  async function signIn(account) {
    provider.account = { sub: 'u-1', email: 'Ada@example.com', email_verified: true, ...account };
    const visitor = browser();
    return [new URL(await visitor.visit(await begin(visitor))).hash, await visitor.who()];
  }
  const refused = ['#/sign-in?problem=unknown-person', undefined];
  expect(await signIn({ email_verified: false })).toEqual(refused);
  expect(await signIn({ email: 'eve@example.com' })).toEqual(refused);
  expect(await signIn()).toMatchObject(['#/inbox', { name: 'Ada', signedInBy: 'oidc' }]);
  expect(await signIn({ sub: 'u-2' })).toEqual(refused);

  provider.account.sub = 'u-1';
  const employee = browser();
  await employee.visit(await begin(employee));
  expect((await employee.post('new-passkey/options', {})).status).toBe(403);

  const [starter, other] = [browser(), browser()];
  const callback = await starter.visit(await begin(starter), '/auth/oidc/callback?');
  expect([await other.visit(callback), await other.who()]).toEqual([
    `${publicUrl}/#/sign-in?problem=failed`,
    undefined,
  ]);
});

describeInEachDatabase('two servers behind one address', (rivals) => {
  async function balanced(env = {}) {
    const [first, second] = await rivals({}, { env });
    const options = { publicUrl: 'https://signalbox.example' };
    const [one, other] = [await team(options, first), await serving(second.core, options)];
    const jar = new Map();
    return { one, other, ada: [one.browser({}, jar), other.browser({}, jar)] };
  }

  it('take an invitation once between them, and end what is open on one when the other revokes it', async () => {
    const { one, other, ada } = await balanced();
    const answers = await Promise.all(ada.map((browser) => browser.post('link', one.invitation)));
    expect(answers.filter(({ ok }) => ok)).toHaveLength(1);
    const socket = await ada[1].socket();
    await Promise.all([once(socket, 'close'), one.call('people.signOut', { name: 'Ada' })]);

    const { token } = await one.call('people.addToken', { label: 'feed', role: 'operator' });
    const feed = new WebSocket(`${other.local.replace('http', 'ws')}/api`, ['signalbox', token]);
    await once(feed, 'open');
    await Promise.all([once(feed, 'close'), one.call('people.revokeToken', { label: 'feed' })]);
    const headers = { authorization: `Bearer ${token}` };
    expect((await fetch(`${other.local}/api/v1/me`, { headers })).status).toBe(401);
  });

  it('finish a sign-in by OpenID Connect that the other began', async () => {
    const provider = await startProvider('https://signalbox.example');
    onTestFinished(provider.close);
    const { one, ada } = await balanced({ SIGNALBOX_OIDC_SECRET: provider.secret });
    await one.call('people.setOidc', { provider: { ...provider, secret: undefined } });
    await ada[1].visit((await (await ada[0].post('oidc', { next: '#/inbox' })).json()).url);
    expect(await ada[0].who()).toMatchObject({ name: 'Ada', signedInBy: 'oidc' });
  });
});
