import { existsSync, globSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { startAuthority, visit } from '#core/adapters/oauth/testing/authority.ts';
import { loopback } from '#core/adapters/tools/testing/loopback.ts';
import { writeFiles } from '#core/testing/folders.ts';
import { calls, evaluate, scenario, START, together } from '../testing/scenario.ts';

const KEY = 'k9/Zq+7w=Lm2x';
const GRANT = { tool: 'http_request', connection: 'erp' };
const get = (url, more) => calls('http_request', { url, ...more });
const post = (url, more) => get(url, { method: 'POST', body: '{}', ...more });

/** A session that is granted the connection `erp`, to an API that by default repeats what it is sent. */
async function erp(table, replies, { allow = [GRANT], handle, files, state } = {}) {
  const seen = [];
  const { url } = await loopback(async (request, response) => {
    const { method, url: path, headers } = request;
    seen.push({ method, path, headers, body: await buffer(request) });
    if (await handle?.(request, response, seen)) return;
    const location = new URL(path, url).searchParams.get('to');
    response.writeHead(location ? 307 : 200, { 'content-type': 'application/json', ...(location && { location }) });
    response.end(JSON.stringify({ path, headers }));
  });
  const toml = `[connections.erp]\nurl = "${url}/api/"\n${table}`;
  const spec = {
    states: { work: { ...START, tools: { allow: typeof allow === 'function' ? allow(url) : allow }, ...state } },
  };
  const s = await scenario(spec, [...replies, 'Done.'], {
    files: { 'signalbox.toml': toml, ...files },
    env: { WORD: KEY, ROBOT: 'robot-s3cret-9f2' },
  });
  /** All that was stored in the folder, or told to the model. */
  const exposed = () =>
    globSync('sessions/{*,.*}/**', { cwd: s.root })
      .map((file) => join(s.root, file))
      .flatMap((file) => (statSync(file).isFile() ? readFileSync(file, 'latin1') : []))
      .concat(JSON.stringify(s.model.requests))
      .join();
  return { ...s, url, seen, exposed };
}

describe('a credential', () => {
  it.each([
    ['bearer_env = "WORD"', KEY, { headers: { authorization: `Bearer ${KEY}` } }],
    [
      'user = "zoë"\npassword_env = "WORD"',
      Buffer.from(`zoë:${KEY}`).toString('base64'),
      { headers: { authorization: `Basic ${Buffer.from(`zoë:${KEY}`).toString('base64')}` } },
    ],
    ['user_env = "WORD"', btoa(`${KEY}:`), { headers: { authorization: `Basic ${btoa(`${KEY}:`)}` } }],
    [
      'header = "X-Key"\nkey_env = "WORD"\nheaders = { X-Version = "2" }',
      KEY,
      { headers: { 'x-key': KEY, 'x-version': '2' } },
    ],
    [
      'query = "key"\nkey_env = "WORD"',
      encodeURIComponent(KEY),
      { path: `/api/orders?a=1&key=${encodeURIComponent(KEY)}` },
    ],
  ])('of %j reaches the API, and nothing else even when the API repeats it', async (table, spelling, sent) => {
    const script = `[...(await tools.httpRequest({ url: 'orders?a=1' }))].join(' ')`;
    const s = await erp(table, [
      get('/orders?a=1'),
      evaluate(script),
      get('orders?a=1', { save_to: 'scratchpad/a.json' }),
    ]);
    await s.send();
    expect(s.seen).toMatchObject([sent, sent, sent]);
    expect(s.exposed()).toContain('/api/orders');
    expect(s.exposed().replaceAll(' ', '')).not.toContain(spelling);
  });

  it('stays below the address, also across redirects', async () => {
    const allow = (url) => [GRANT, { tool: 'http_request', args: { url: `${url}/files/**` } }];
    const s = await erp(
      'bearer_env = "WORD"',
      [get('a?to=/api/b'), get('a?to=/files/c'), get('a?to=/api-admin'), get('../files/d', { connection: 'erp' })],
      { allow },
    );
    await s.send();
    expect(s.seen.map(({ path, headers }) => [path.split('?')[0], 'authorization' in headers])).toEqual([
      ['/api/a', true],
      ['/api/b', true],
      ['/api/a', true],
      ['/files/c', false],
      ['/api/a', true],
    ]);
    expect((await s.results()).slice(2)).toEqual([
      expect.stringContaining('redirect was not followed'),
      expect.stringContaining('BLOCKED'),
    ]);
  });

  it('that is missing is named, and one that is saved goes only where it was saved for', async () => {
    const s = await erp('bearer_env = "ERP_TOKEN"\ntest = "me"', []);
    const test = async () => (await s.call('connections.test', { name: 'erp' })).message;
    expect(await test()).toContain('Set ERP_TOKEN');
    const values = { url: `${s.url}/api/`, bearer_env: 'ERP_TOKEN', test: 'me' };
    await s.call('connections.save', { name: 'erp', values, secret: ` ${KEY}\n`, replace: true });
    expect([await test(), s.seen[0].headers.authorization]).toEqual([
      `${s.url}/api/me answered with HTTP 200.`,
      `Bearer ${KEY}`,
    ]);
    writeFiles(s.root, { 'signalbox.toml': `[connections.erp]\nurl = "${s.url}/other/"\nbearer_env = "ERP_TOKEN"` });
    expect([await test(), s.seen.length]).toEqual([expect.stringContaining('has no key'), 1]);
  });
});

describe('OAuth', () => {
  async function guarded(table, replies, options) {
    const authority = await startAuthority(options);
    onTestFinished(authority.close);
    const handle = async (request, response) =>
      !(await authority.scopesOf(request))?.includes('orders.read') && response.writeHead(401).end();
    const s = await erp(`scope = "orders.read offline_access"\n${table(authority.url)}`, replies(authority), {
      handle,
    });
    const account = { of: 'connection', name: 'erp' };
    const signIn = async () => {
      await visit((await s.call('connections.signIn', account)).url);
      return s.call('connections.signedIn', { ...account, wait: true });
    };
    return { ...s, authority, signIn, account };
  }
  const desk = (url) =>
    `oauth = "sign_in"\nclient_id = "desk"\nauthorize_url = "${url}/auth"\ntoken_url = "${url}/token"`;
  const statuses = async (s) => (await s.results()).map((text) => JSON.parse(text).status);

  it('gets one token for client credentials', async () => {
    const robot = (url) =>
      `oauth = "client_credentials"\nissuer = "${url}"\nclient_id = "robot"\nclient_secret_env = "ROBOT"`;
    const s = await guarded(
      (url) => robot(url),
      () => [together(get('a'), get('b'))],
    );
    writeFiles(s.root, {
      'signalbox.toml': readFileSync(join(s.root, 'signalbox.toml'), 'utf8').replace(' offline_access', ''),
    });
    await s.send();
    expect([await statuses(s), s.authority.issued.length]).toEqual([[200, 200], 1]);
    expect(s.exposed()).not.toContain(s.authority.issued[0].access_token);
  });

  it('asks for a sign-in in the inbox, goes on after it, and asks again once it has ended', async () => {
    const s = await guarded(desk, () => [
      post('a'),
      calls('archmax_wait', { reason: 'Later.' }),
      'Waiting.',
      post('b'),
    ]);
    expect((await s.send()).pending).toMatchObject({ kind: 'sign-in', account: s.account });
    expect(await s.signIn()).toEqual({ sessions: 1 });
    await s.authority.revokeSignIns();
    expect((await s.deliver('manual')).pending.kind).toBe('sign-in');
    await s.signIn();
    expect(s.seen.map(({ path }) => path)).toEqual(['/api/a', '/api/b', '/api/b']);
    expect((await s.call('inbox.list', {})).items).toEqual([]);
    for (const { access_token, refresh_token } of s.authority.issued)
      expect(s.exposed()).not.toMatch(new RegExp([access_token, refresh_token].join('|')));
  });

  it('renews a token once for calls that run side by side', async () => {
    const s = await guarded(desk, () => [
      evaluate(
        `(await Promise.all(['a', 'b', 'c'].map((url) => tools.httpRequest({ url })))).map((text) => JSON.parse(text).status).join()`,
      ),
    ]);
    await s.signIn();
    await s.authority.revokeAccess();
    await s.send();
    expect([await s.results(), s.authority.issued.map(({ type }) => type)]).toEqual([
      [expect.stringContaining('200,200,200')],
      ['authorization_code', 'refresh_token'],
    ]);
  });

  it('takes no other return than that of its own sign-in, and lets a person go on without one', async () => {
    const s = await guarded(desk, () => [post('a')]);
    await s.send();
    const { searchParams: query } = new URL((await s.call('connections.signIn', s.account)).url);
    expect(await visit(`${query.get('redirect_uri')}?code=1&state=other`)).toContain('not the sign-in');
    expect(await visit(`${query.get('redirect_uri')}?error=access_denied&state=${query.get('state')}`)).toContain(
      'access_denied',
    );
    await expect(s.call('connections.signedIn', s.account)).rejects.toThrow('access_denied');
    await s.decide('skip');
    expect([await s.results(), s.seen]).toEqual([[expect.stringContaining('without signing in')], []]);
  });
});

describe('a call whose answer is lost', () => {
  const KEYED = 'idempotency_header = "Idempotency-Key"';
  const keysOf = ({ seen }) => seen.map(({ headers }) => headers['idempotency-key']);

  it('is sent again under the same key, and the next call gets another', async () => {
    const handle = (request, response, { length }) =>
      length === 1 ? request.socket.destroy() : length === 2 && response.writeHead(409, { 'retry-after': '0' }).end();
    const s = await erp(KEYED, [post('pay'), post('pay')], { handle });
    expect((await s.send()).kind).toBe('completed');
    const [key, , , next] = keysOf(s);
    expect([keysOf(s), next === key]).toEqual([[key, key, key, next], false]);
  });

  it('goes to a person when no attempt tells what came of it', async () => {
    const handle = (_, response, { length }) => length <= 4 && response.writeHead(504, { 'retry-after': '0' }).end();
    const s = await erp(KEYED, [post('pay')], { handle });
    expect((await s.send()).pending.kind).toBe('unknown-outcome');
    await s.decide('retry');
    expect([s.seen.length, new Set(keysOf(s)).size]).toEqual([5, 1]);
  });

  it.each([
    [KEYED, 0, undefined, 2],
    [KEYED, 24, 'unknown-outcome', 1],
    ['', 0, 'unknown-outcome', 1],
  ])('with %j, %i hours after an interruption', async (table, hours, pending, sent) => {
    const s = await erp(table, [post('pay')], { handle: (_, __, { length }) => length === 1 });
    const sending = s.send().catch(() => {});
    await expect.poll(() => s.seen).toHaveLength(1);
    await s.core.closeWorkspace(s.workspace);
    await sending;
    s.core.open(s.root);
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + hours * 3_600_000 });
    onTestFinished(() => vi.useRealTimers());
    const outcome = await s.settle('sessions.resume', {});
    expect([outcome.pending?.kind, s.seen.length, new Set(keysOf(s)).size]).toEqual([pending, sent, 1]);
  });
});

it('waits out a 429 only for a call that may be repeated, and only for so long', async () => {
  const handle = ({ url }, response, seen) =>
    seen.filter(({ path }) => path === url).length === 1 &&
    response.writeHead(429, { 'retry-after': url.split('?')[1] }).end();
  const s = await erp('', [get('a?0'), post('b?0'), get('c?3600')], { handle });
  await s.send();
  expect((await s.results()).map((text) => JSON.parse(text).status)).toEqual([200, 429, 429]);
});

describe('files', () => {
  const PDF = Buffer.from('%PDF-1.4\n\xE2\xE3\xCF\xD3\r\n%%EOF', 'latin1');
  const handle = ({ url }, response) =>
    url === '/api/doc' ? response.end(PDF) : url === '/api/gone' && response.writeHead(404).end('No.');
  const download = get('doc', { save_to: 'scratchpad/ж.pdf' });

  it('go down and up byte for byte, and a recording brings them back', async () => {
    const upload = (more) => get('up', { method: 'POST', ...more });
    const s = await erp(
      '',
      [
        download,
        upload({ body_file: 'scratchpad/ж.pdf' }),
        upload({ form: { n: 1 }, files: { doc: 'scratchpad/ж.pdf' } }),
        upload({ form: { a: ['é', 2], b: { c: true } } }),
        get('gone', { save_to: 'b.pdf' }),
      ],
      { handle },
    );
    await s.send();
    const [, raw, multipart, form] = s.seen;
    const parts = await new Response(multipart.body, { headers: multipart.headers }).formData();
    expect([raw.body, raw.headers['content-type'], String(form.body)]).toEqual([
      PDF,
      'application/pdf',
      'a=%C3%A9&a=2&b%5Bc%5D=true',
    ]);
    expect([parts.get('n'), parts.get('doc').name, Buffer.from(await parts.get('doc').bytes())]).toEqual([
      '1',
      'ж.pdf',
      PDF,
    ]);
    expect(existsSync(s.path('b.pdf'))).toBe(false);

    expect((await s.call('cases.save', { session: 's', title: 'Kept' })).result.verdict.status).toBe('passed');
    await s.send({ session: 'again', replies: { kind: 'recording', name: 'kept' } });
    expect([readFileSync(s.path('scratchpad/ж.pdf', 'again')), s.seen.length]).toEqual([PDF, 5]);
  });

  it('follow the rules of mounts', async () => {
    const table = 'openapi = "out/x"\n[mounts.out]\npath = "out"\nwritable = true\n[mounts.docs]\npath = "docs"';
    const state = { mounts: { allow: [{ mount: 'out', access: 'read_write' }, 'docs'] } };
    const saves = ['out/a.pdf', 'docs/a.pdf', 'out/.env', 'out/x'].map((save_to) => get('doc', { save_to }));
    const s = await erp(table, [...saves, get('up', { method: 'PUT', body_file: 'docs/.env' })], {
      handle,
      state,
      files: { 'docs/.env': 'A=1', 'out/x': '' },
    });
    await s.send();
    expect([readFileSync(join(s.root, 'out/a.pdf')), s.seen.length]).toEqual([PDF, 1]);
    expect((await s.results()).slice(1)).toEqual(
      ['BLOCKED', 'protected', 'protected', 'protected'].map((part) => expect.stringContaining(part)),
    );
  });
});

it('makes a tool of each operation that is granted, and of no other', async () => {
  const description = `openapi: 3.0.3
servers: [{ url: 'https://ignored.example' }]
paths:
  /orders/{id}:
    parameters: [{ name: id, in: path, schema: { type: string } }]
    get: { operationId: getOrder, summary: Read an order }
    delete: { operationId: deleteOrder }`;
  const s = await erp(
    'bearer_env = "WORD"\nopenapi = "erp.yaml"',
    [calls('erp__getOrder', { id: 'A 7' }), calls('erp__deleteOrder', { id: '7' })],
    { allow: ['erp__getOrder'], files: { 'erp.yaml': description } },
  );
  await s.send();
  expect(
    s.model.requests[0].tools.map((tool) => tool.function).filter(({ name }) => /erp|http/.test(name)),
  ).toMatchObject([
    { name: 'erp__getOrder', description: 'Read an order\nGET /orders/{id}', parameters: { required: ['id'] } },
  ]);
  expect(s.seen).toMatchObject([
    { method: 'GET', path: '/api/orders/A%207', headers: { authorization: `Bearer ${KEY}` } },
  ]);
  expect((await s.results())[1]).toContain('BLOCKED');
});
