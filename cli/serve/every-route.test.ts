import { once } from 'node:events';
import { expect, it, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { ROLES } from '#core/domain/access/principal.ts';
import { advance, edges, scenario, START, together, write } from '#core/engine/testing/scenario.ts';
import { app, MOUNTS } from './app.ts';
import { startServer } from './server.ts';
import { teamAddressOf } from './team-address.ts';

const RANKS = ['nobody', ...ROLES];

/** The least that gets past each route's door. A new route fails the test until it is listed. */
const LEAST = {
  nobody:
    /^(GET \/(healthz|nonce|\*|auth\/oidc\/callback)|POST \/auth\/(status|sign-out|email|oidc|link|link\/holder|passkey|passkey\/options))$/,
  approver: /^GET \/(api\/v1\/(me|inbox)|v1\/whoami)$/,
  // An approver is refused these too, as the item is another's.
  operator:
    /^\w+ \/(metrics|v1\/(lookup|entries\/:key)|api\/v1\/(openapi\.json|(workflows|sessions|runs|artifacts|inbox|evidence)(\/.*)?))$/,
  // Only a browser that has signed in adds a passkey.
  none: /^POST \/auth\/new-passkey/,
};

const BODIES = [
  [/\/decision$/, { to: 'nowhere' }],
  [/\/(messages|sessions)$/, { message: 'Hello.' }],
  [/\/deliveries$/, { trigger: 'manual' }],
];

it('lets each role, and nobody, through the routes that are theirs and no other', async () => {
  const review = { type: 'human', approvers: ['staff'], evidence: ['scratchpad/a.md'], transitions: edges('done') };
  const s = await scenario({ states: { work: { ...START, transitions: edges('review') }, review, done: null } }, [
    together(write('scratchpad/a.md', 'the-stranger'), advance('review')),
    ...Array(20).fill('It is about the-stranger.'),
  ]);
  await s.send();
  const [{ id: request }] = (await s.call('inbox.list', {})).items;
  const [{ hash }] = await s.call('inbox.evidence', { request });
  const server = await startServer(s.core, teamAddressOf({ listen: '127.0.0.1:0' }));
  onTestFinished(() => server[Symbol.asyncDispose]());
  const { origin } = new URL(server.url);
  const tokens = { nobody: 'sbx_unknown' };
  for (const role of ROLES) {
    await s.call('people.add', { name: role, role, groups: role === 'approver' ? [] : ['staff'] });
    tokens[role] = (await s.call('people.addToken', { label: role, person: role })).token;
  }

  const mounted = await Promise.all(Object.values(MOUNTS).map(async (load) => (await load()).routes));
  const routes = new Set(
    [app, ...mounted].flatMap((each) =>
      each.routes.flatMap(({ method, path }) => (method === 'ALL' ? [] : `${method} ${path}`)),
    ),
  );
  const names = { request, hash, session: 's', workflow: 'main', trigger: 'manual', path: 'scratchpad/a.md' };
  expect(routes.size).toBeGreaterThan(35);

  // Cancelling comes last, as it ends what the others are about.
  for (const route of [...routes].sort((a, b) => a.endsWith('/cancel') - b.endsWith('/cancel'))) {
    const least = Object.keys(LEAST).find((rank) => LEAST[rank].test(route));
    expect(least, `Say who may use ${route}`).toBeDefined();
    const [method, pattern] = route.split(' ');
    const path = pattern.replaceAll(/:(\w+)(\{.*\})?/g, (_, name) => names[name] ?? 'unknown').replace('*', '');
    const body =
      method === 'GET' ? undefined : JSON.stringify(BODIES.find(([ending]) => ending.test(route))?.[1] ?? {});
    for (const rank of least === 'nobody' ? ['nobody'] : RANKS) {
      const headers = {
        authorization: `Bearer ${tokens[rank]}`,
        origin: server.publicUrl,
        'content-type': 'application/json',
      };
      const response = await fetch(origin + path, { method, headers, body, redirect: 'manual' });
      const isAllowed = least !== 'none' && RANKS.indexOf(rank) >= RANKS.indexOf(least);
      const where = `${route} as ${rank}`;
      if (isAllowed) expect.soft([401, 403, 429, 500], where).not.toContain(response.status);
      else expect.soft(response.status, where).toBe(rank === 'nobody' ? 401 : 403);
      if (RANKS.indexOf(rank) < RANKS.indexOf('operator'))
        expect.soft(await response.text(), where).not.toContain('the-stranger');
      else await response.body?.cancel();
    }
  }

  const socketOf = (rank) => new WebSocket(`${origin.replace('http', 'ws')}/api`, ['signalbox', tokens[rank]]);
  expect((await once(socketOf('nobody'), 'error'))[0].message).toContain('401');
  for (const role of ROLES) await once(socketOf(role), 'open');
});
