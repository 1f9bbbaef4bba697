import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sign } from '@octokit/webhooks-methods';
import { isValidSlackRequest } from '@slack/bolt/dist/receivers/verify-request.js';
import { Webhook } from 'standardwebhooks';
import Stripe from 'stripe';
import { describe, expect, it } from 'vitest';
import { loadSession } from '#core/adapters/journal/testing/stored.ts';
import { valuesOf } from '#core/domain/session/session.ts';
import { folderWithAutomation } from './testing/folder.ts';

const SECRET = `whsec_${btoa('a secret of thirty-two bytes here')}`;
const now = () => Math.floor(Date.now() / 1000);

/** The headers that each sender gives a body. Slack's library can only check them. */
const SIGNERS = {
  github: async (body, { secret = SECRET }) => ({
    'x-hub-signature-256': await sign(secret, body),
    'x-github-event': 'issues',
    'x-github-delivery': crypto.randomUUID(),
  }),
  stripe: (payload, { secret = SECRET, timestamp = now() }) => ({
    'stripe-signature': Stripe.webhooks.generateTestHeaderString({ payload, secret, timestamp }),
  }),
  standard: (body, { secret = SECRET, timestamp = now() }) => ({
    'webhook-id': 'msg_1',
    'webhook-timestamp': String(timestamp),
    'webhook-signature': `v1,b2xk ${new Webhook(secret).sign('msg_1', new Date(timestamp * 1000), body)}`,
  }),
  slack(body, { secret = SECRET, timestamp = now() }) {
    const headers = {
      'x-slack-request-timestamp': timestamp,
      'x-slack-signature': `v0=${createHmac('sha256', secret).update(`v0:${timestamp}:${body}`).digest('hex')}`,
    };
    expect(isValidSlackRequest({ signingSecret: secret, body, headers, nowMilliseconds: timestamp * 1000 })).toBe(true);
    return headers;
  },
};

const TYPED = `runtime: { version: '3' }
states:
  work:
    instructions: Work.
    triggers:
      manual:
        requires:
          - { name: seats, type: integer, maximum: 40 }
          - { name: sheet, type: file, accept: [.csv] }
`;

async function hook(keys, options = {}) {
  const folder = await folderWithAutomation(`[webhooks.in]\nworkflow = "job"\n${keys}`, {
    env: { HOOK: SECRET },
    ...options,
  });
  const app = await folder.start();
  const { url } = await app.binding();
  async function post(body, headers = {}) {
    const response = await fetch(url, {
      method: 'POST',
      body,
      headers: { authorization: `Bearer ${SECRET}`, ...headers },
    });
    const text = await response.text();
    return { code: response.status, text, ...JSON.parse(text || '{}') };
  }
  const variables = ({ session }) => valuesOf(loadSession(app.workspace, session));
  return { ...folder, app, post, variables };
}

const signedBy = (sender, more = '', options = {}) =>
  hook(`signature = "${sender}"\nsecret_env = "HOOK"\nvariable = "event"\n${more}`, options);
const FORM = { 'content-type': 'application/x-www-form-urlencoded' };

describe.each(Object.keys(SIGNERS))('a webhook signed by %s', (sender) => {
  const body = '{"id": "evt_1", "event_id": "Ev1", "user": 9007199254740993, "text": "né 😀"}';
  const signed = (options = {}, text = body) => SIGNERS[sender](text, options);

  it('starts one session for a request, its retry and its replay, with every digit', async () => {
    const { app, post, variables } = await signedBy(sender);
    const headers = await signed();
    const codes = [
      await post(body, headers),
      await post(body, { ...headers, 'idempotency-key': 'other', 'x-github-delivery': 'other' }),
      await post(body, await signed({ timestamp: now() + 60 })),
    ].map(({ code }) => code);
    expect(codes).toEqual([sender === 'slack' ? 200 : 202, 200, 200]);
    const [firing] = await app.settled('completed');
    expect(variables(firing).event).toMatchObject({ user: 9007199254740993n, text: 'né 😀' });
  });

  it('refuses a token, a changed body, another secret, and a time outside the window', async () => {
    const { app, post } = await signedBy(sender);
    const times = sender === 'github' ? [] : [now() - 310, now() + 310];
    const answers = [
      await post(body),
      await post(`${body} `, await signed()),
      await post(body, await signed({ secret: `whsec_${btoa('another')}` })),
      ...(await Promise.all(times.map(async (timestamp) => post(body, await signed({ timestamp }))))),
    ];
    expect(answers.map(({ code }) => code)).toEqual(answers.map(() => 401));
    await app.settled();
  });
});

it('takes no signature while its secret is unset', async () => {
  const { app, post } = await signedBy('stripe', '', { env: {} });
  const header = `t=${now()},v1=${createHmac('sha256', '').update(`${now()}.{}`).digest('hex')}`;
  expect((await post('{}', { 'stripe-signature': header })).code).toBe(401);
  expect((await app.binding()).problem).toContain('Set HOOK');
});

it("answers GitHub's ping, and unwraps its form", async () => {
  const { app, post, variables } = await signedBy('github');
  expect((await post('{}', { ...(await SIGNERS.github('{}', {})), 'x-github-event': 'ping' })).code).toBe(200);
  const body = String(new URLSearchParams({ payload: '{"action": "opened"}' }));
  await post(body, { ...FORM, ...(await SIGNERS.github(body, {})) });
  const [firing] = await app.settled('completed');
  expect(variables(firing)).toMatchObject({ event: { action: 'opened' }, github_event: 'issues' });
});

it("answers Slack's challenge, and a command with the reply as plain text", async () => {
  const { app, post, variables } = await signedBy('slack', 'respond = "wait"\nwait_seconds = 30', {
    script: () => 'Hi <!channel>',
  });
  const challenge = '{"type": "url_verification", "challenge": "3eZb"}';
  expect(await post(challenge, SIGNERS.slack(challenge, {}))).toMatchObject({ code: 200, challenge: '3eZb' });
  const command = 'command=%2Fask&text=two+words';
  expect(await post(command, { ...FORM, ...SIGNERS.slack(command, {}) })).toMatchObject({
    code: 200,
    text: 'Hi &lt;!channel&gt;',
  });
  expect(variables((await app.settled('completed'))[0]).event).toEqual({ command: '/ask', text: 'two words' });
});

it('refuses a form that cannot start the workflow, and keeps its key for the one that can', async () => {
  const { app, root, post, variables } = await hook('token_env = "HOOK"', {
    files: { 'workflows/job/workflow.yaml': TYPED },
  });
  function send(seats, name) {
    const form = new FormData();
    form.set('seats', seats);
    if (name) form.set('sheet', new File(['a,b\n'], name));
    return post(form, { 'idempotency-key': 'one' });
  }
  expect(await send('41', 'a.csv')).toMatchObject({ code: 400, error: expect.stringContaining('at most 40') });
  expect(await send('many', 'a.csv')).toMatchObject({ code: 400, error: expect.stringContaining('an integer') });
  expect(await send('4', 'a.txt')).toMatchObject({ code: 400, error: expect.stringContaining('.csv') });
  expect(await send('4')).toMatchObject({ code: 400, error: expect.stringContaining("requires 'sheet'") });
  expect((await post('--', { 'content-type': 'multipart/form-data; boundary=x' })).code).toBe(400);
  expect([(await send('4', 'a.csv')).code, (await send('4', 'a.csv')).code]).toEqual([202, 200]);

  const [firing] = await app.settled('completed');
  expect(variables(firing)).toMatchObject({ seats: 4, sheet: 'scratchpad/attachments/a.csv' });
  expect(readFileSync(join(root, 'sessions', firing.session, 'scratchpad/attachments/a.csv'), 'utf8')).toBe('a,b\n');
});

it('takes JSON that curl calls a form, and keeps long ids apart', async () => {
  const { post } = await hook('token_env = "HOOK"\ntrigger = "ticket"\nvariable = "ticket"');
  for (const id of ['9007199254740992', '9007199254740993'])
    expect((await post(`{"id":${id},"text":"a=b"}`, FORM)).sessionId).toBe(id);
  expect(await post('{"id": "a~b"}')).toMatchObject({ code: 400, error: expect.stringContaining('session id') });
});

it('gives each caller of one conversation the outcome of its own turn', async () => {
  const { post } = await hook('token_env = "HOOK"\ntrigger = "ticket"\nvariable = "ticket"\nrespond = "wait"', {
    script: ({ messages }) => `Re: ${messages.findLast(({ content }) => /^(one|two|six)$/.test(content)).content}`,
  });
  const ask = (text) => post(JSON.stringify({ id: 'T-1', text, echoed: SECRET }), { 'idempotency-key': text });
  const answers = [...(await Promise.all(['one', 'two', 'six'].map(ask))), await ask('one')];
  expect(answers).toMatchObject(['one', 'two', 'six', 'one'].map((text) => ({ code: 200, reply: `Re: ${text}` })));
  expect(answers[0].text).not.toContain(SECRET);
});

it('answers 202 when the wait runs out, and goes on', async () => {
  const reply = Promise.withResolvers();
  const { app, post } = await hook('token_env = "HOOK"\nrespond = "wait"\nwait_seconds = 0.05', {
    script: () => reply.promise,
  });
  expect(await post('{}')).toMatchObject({ code: 202, sessionId: expect.any(String) });
  reply.resolve('Done.');
  await app.settled('completed');
});
