import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Webhook } from 'standardwebhooks';
import { expect, it, vi } from 'vitest';
import { journalOf } from '#core/adapters/journal/open.ts';
import { mockModel } from '#core/adapters/models/testing/clients.ts';
import { startMailServer, startPostReceiver } from '#core/adapters/notify/testing/receivers.ts';
import { sessionsOf } from '#core/engine/inputs/sessions.ts';
import { edges, scenario, START, workflowFiles } from '#core/engine/testing/scenario.ts';
import { describeInEachDatabase } from '#core/testing/databases.ts';
import { openFolder, writeFiles } from '#core/testing/folders.ts';
import { startAutomation } from '../automation/start.ts';
import { setClock } from '../automation/testing/folder.ts';
import { setPublicUrl } from '../people/public-link.ts';
import { followUpOf } from './follow-up.ts';
import { notifyOnce } from './needed.ts';
import { addCallback } from './outbox.ts';

const HOUR = 3_600_000;
const SECRET = `whsec_${Buffer.from('a key of twenty-four bytes').toString('base64')}`;
const later = (ms) => vi.setSystemTime(Date.now() + ms);
const mailTo = (server, more = '') => `[notify.mail]\nsmtp = "${server.url}"\nfrom = "box@example.com"\n${more}\n`;

async function team(toml, { title = 'Approve the invoice', env = {} } = {}) {
  setClock(Date.now());
  const review = {
    ...START,
    type: 'human',
    title,
    instructions: 'Pay 7200?',
    approvers: ['finance'],
    transitions: edges('done'),
  };
  const broken = {
    runtime: { engine: 'archmax-harness', version: '3' },
    states: { work: { ...START, type: 'code', script: 'scripts/fail.js' } },
  };
  const s = await scenario(
    { runtime: { engine: 'archmax-harness', version: '3' }, states: { review, done: null } },
    () => 'Noted.',
    {
      workflows: { broken },
      files: { 'signalbox.toml': toml, 'workflows/broken/scripts/fail.js': 'throw new Error("card 4111")' },
      env,
    },
  );
  await setPublicUrl(s.core, 'https://box.example.com');
  for (const [name, role, groups] of [
    ['ana', 'approver', ['finance']],
    ['ben', 'approver', ['leads']],
    ['cy', 'admin', []],
  ])
    await s.call('people.add', { name, role, groups, email: `${String(name)}@example.com` });
  return { ...s, notify: () => notifyOnce(s.workspace) };
}

const told = ({ mails }) =>
  mails
    .splice(0)
    .map(({ recipients, subject }) => `${recipients} ${subject}`)
    .sort();

it('mails those who may decide, once, a link and nothing of the session', async () => {
  const server = await startMailServer();
  const s = await team(mailTo(server));
  const { pending } = await s.send({ message: 'ACME wants 7200.' });
  const rival = openFolder(s.root, { env: s.core.env });
  await Promise.all([s.notify(), notifyOnce(rival.workspace)]);
  await s.notify();
  expect(server.mails[0].text).toContain(`https://box.example.com/#/inbox/${pending.id}?workspace=${s.workspace.id}`);
  expect(server.mails[0].text).not.toMatch(/Pay|ACME/);
  expect(told(server)).toEqual(['ana@example.com Waiting for a decision: Approve the invoice (main)']);
});

it('reminds and escalates, once after a long sleep', async () => {
  const server = await startMailServer();
  const s = await team(
    `${mailTo(server)}[decisions."main.review"]\nremind_after = "1d"\nescalate = { after = "3d", to = ["leads"] }`,
  );
  await s.send();
  await s.notify();
  told(server);
  later(25 * HOUR);
  await s.notify();
  expect(told(server)).toEqual(['ana@example.com Still waiting: Approve the invoice (main)']);
  later(40 * 24 * HOUR);
  await notifyOnce(openFolder(s.root, { env: s.core.env }).workspace);
  await s.notify();
  expect(server.mails.find(({ recipients }) => recipients[0] === 'ben@example.com').text).toContain(
    'Overdue, and escalated',
  );
  expect(told(server)).toEqual([
    'ana@example.com Still waiting: Approve the invoice (main)',
    'ben@example.com 2 things need attention',
  ]);
});

it('tries again after a restart, says why meanwhile, and drops what was decided by then', async () => {
  const server = await startMailServer();
  const s = await team(mailTo(server));
  await s.send();
  await s.send({ session: 'other' });
  server.busyFor = 1;
  await expect(s.notify()).rejects.toThrow(/notify.mail to ana@example.com was not sent: .*451.*tried again/);
  await s.decide('done');
  await s.core.close();
  later(5000);
  await notifyOnce(openFolder(s.root, { env: s.core.env }).workspace);
  expect(told(server)).toEqual(['ana@example.com Waiting for a decision: Approve the invoice (main)']);
});

it('digests a burst', async () => {
  const server = await startMailServer();
  const s = await team(mailTo(server));
  for (let n = 0; n < 15; n++) {
    await s.send({ session: `s${n}` });
    later(1000);
    await s.notify();
  }
  expect(told(server)).toHaveLength(3);
  later(120_000);
  await s.notify();
  expect(server.mails[0].text).toContain('And 2 more\nhttps://box.example.com/#/inbox');
  expect(told(server)).toEqual(['ana@example.com 12 things need attention']);
});

it('tells admins of a failure without its reason, and nobody of a cancelled turn', async () => {
  const server = await startMailServer();
  const s = await team(mailTo(server, 'on = ["failed"]'));
  await s.send({ workflow: 'broken', session: 'b' });
  await s.send();
  await s.settle('sessions.cancel');
  await s.notify();
  expect(server.mails[0].text).not.toContain('card');
  expect(told(server)).toEqual(['cy@example.com A session has failed: work (broken)']);
});

it('keeps a workflow’s text as text in chat, and its secrets out, from a running app', async () => {
  const chat = await startPostReceiver();
  const env = { SLACK: `${chat.url}/slack/T0K3N`, TEAMS: `${chat.url}/teams`, ERP_TOKEN: 'tok-1234567890' };
  const title = '<!channel> [pay](https://evil.example) tok-1234567890';
  const s = await team('[notify.slack]\nslack_env = "SLACK"\n[notify.teams]\nteams_env = "TEAMS"', { title, env });
  startAutomation(s.workspace);
  await s.send();
  await expect.poll(() => chat.posts.length).toBe(2);
  const [slack, teams] = chat.posts.sort((a, b) => a.path.localeCompare(b.path)).map(({ json }) => json);
  const text = 'Waiting for a decision: <!channel> [pay](https://evil.example) [redacted] (main)';
  expect(slack.text).not.toContain('<');
  expect(slack.blocks[0].text).toMatchObject({ type: 'plain_text', text });
  expect(teams.attachments[0].content.body[0].inlines).toEqual([{ type: 'TextRun', text }]);
  await s.core.close();
  expect(readFileSync(join(s.root, 'sessions/.journal/outbox.db'), 'latin1')).not.toMatch(/T0K3N|tok-123/);
});

it('signs each post, and keeps its id and honours Retry-After when it tries again', async () => {
  const hook = await startPostReceiver();
  const s = await team(`[notify.erp]\nwebhook = "${hook.url}"\nsecret_env = "HOOK"`, { env: { HOOK: SECRET } });
  const { pending } = await s.send();
  hook.answers.push([429, { 'retry-after': '60' }]);
  await expect(s.notify()).rejects.toThrow('HTTP 429');
  later(30_000);
  await expect(s.notify()).rejects.toThrow('HTTP 429');
  later(31_000);
  await s.notify();
  const [first, second, ...more] = hook.posts;
  expect([second.headers['webhook-id'], more]).toEqual([first.headers['webhook-id'], []]);
  expect(new Webhook(SECRET).verify(second.body, second.headers)).toMatchObject({
    type: 'waiting',
    data: { request: pending.id, session: 's' },
  });

  writeFiles(s.root, { 'signalbox.toml': '' });
  for (const _ of [1, 2])
    await addCallback(s.workspace, { id: 'once', url: `${hook.url}/back`, secretEnv: 'HOOK', body: { done: true } });
  await s.notify();
  expect(hook.posts.slice(2).map(({ body, headers }) => new Webhook(SECRET).verify(body, headers))).toEqual([
    { done: true },
  ]);
});

describeInEachDatabase('two servers that follow up', (rivals) => {
  it('tell, escalate and expire once between them', async () => {
    setClock(Date.now());
    const server = await startMailServer();
    const rule = 'escalate = { after = "3d", to = ["leads"] }\nexpire = { after = "7d", to = "done" }';
    const review = {
      ...START,
      type: 'human',
      title: 'Pay',
      instructions: 'Pay?',
      approvers: ['ana'],
      transitions: edges('done'),
    };
    const hosts = await rivals(
      {
        ...workflowFiles({ main: { states: { review, done: null } } }),
        'signalbox.toml': `${mailTo(server, 'on = ["waiting", "overdue"]')}[decisions."main.review"]\n${rule}`,
      },
      { host: { kind: 'serve' }, env: (await mockModel(() => 'Noted.')).env },
    );
    const [{ call, workspace }] = hosts;
    const afterHours = (hours) => (later(hours * HOUR), Promise.all(hosts.map((host) => notifyOnce(host.workspace))));
    await call('people.add', { name: 'ana', role: 'approver', email: 'ana@example.com' });
    await call('people.add', { name: 'ben', role: 'approver', email: 'ben@example.com', groups: ['leads'] });
    await call('sessions.send', { workflow: 'main', session: 's', message: 'Go.', wait: true });

    await afterHours(0);
    expect(told(server)).toEqual(['ana@example.com Waiting for a decision: Pay (main)']);
    await afterHours(73);
    expect(told(server)).toEqual(['ben@example.com Overdue, and escalated: Pay (main)']);
    await afterHours(96);
    await expect.poll(() => call('sessions.get', { session: 's' })).toMatchObject({ status: 'completed' });
    const events = (await journalOf(workspace).entries('s')).flatMap((entry) => entry.events);
    expect(events.filter(({ type }) => type === 'park.answered')).toHaveLength(1);
    expect(hosts.flatMap((host) => [...sessionsOf(host.workspace).faults.values()])).toEqual([]);
  });
});

it('meets a fault that lasts at every look, so that it never seems mended', async () => {
  const { workspace } = await scenario({ states: { work: START } }, [], { files: { 'signalbox.toml': '[notify' } });
  for (const _ of [1, 2]) await expect(followUpOf(workspace).look()).rejects.toThrow('signalbox.toml');
});
