import { text as textOf } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { loopback } from '#core/adapters/tools/testing/loopback.ts';
import { openFolder } from '#core/testing/folders.ts';
import { exportText } from '#core/testing/transfers.ts';
import { advance, calls, edges, scenario, together } from '../testing/scenario.ts';

const [ID, NEIGHBOUR] = [9_007_199_254_740_993n, 9_007_199_254_740_992n];

it('keeps the digits of an id through a guard, a request, a restart, a script, an export and a saved case', async () => {
  const got = [];
  const { url } = await loopback(async (request, response) => {
    got.push(await textOf(request));
    response.setHeader('content-type', 'application/json').end(`{"next":${ID + 2n}}`);
  });
  const grant = { tool: 'http_request', args: { url: `${new URL(url).origin}/**` } };
  const states = {
    work: {
      triggers: { manual: { session: 'ev.id', requires: ['ev'] } },
      tools: { allow: [{ ...grant, args: { ...grant.args, 'body.id': [ID] } }] },
      transitions: edges('ask'),
    },
    ask: { type: 'human', transitions: [{ to: 'post', type: 'approve', description: 'Post it.' }] },
    post: { type: 'code', script: 'scripts/post.js', tools: { allow: [grant] } },
  };
  const script = `const post = (body) => tools.httpRequest({ url: '${url}', method: 'POST', body });
    await post(JSON.stringify(JSON.parse(await post(args.variables.ev)).body));`;
  const post = (id) => calls('http_request', `{"url":"${url}","method":"POST","body":{"id":${id}}}`);
  const s = await scenario({ states }, [together(post(NEIGHBOUR), post(ID), advance('ask')), 'Waiting.'], {
    files: { 'workflows/main/scripts/post.js': script },
  });
  const { sessionId: session } = await s.send({ session: undefined, variables: { ev: { id: ID } } });
  expect(session).toBe(String(ID));

  const { call } = openFolder(s.root, { env: s.model.env });
  await call('sessions.decide', { session, to: 'post', wait: true });
  expect(got).toEqual([`{"id":${ID}}`, `{"id":${ID}}`, `{"next":${ID + 2n}}`]);
  expect(JSON.stringify(s.model.requests.at(-1))).toContain(String.raw`\"id\":${ID}`);
  expect(await exportText(call, session)).toContain(`"ev":{"id":${ID}}`);
  expect((await call('cases.save', { session, title: 'Ids' })).result.verdict).toEqual({
    status: 'passed',
    failures: [],
  });
});
