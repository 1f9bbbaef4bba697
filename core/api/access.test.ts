import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, it, onTestFinished } from 'vitest';
import { openRequests } from '#core/adapters/journal/testing/stored.ts';
import { may, ROLES } from '#core/domain/access/principal.ts';
import { announce } from '#core/engine/session/announce.ts';
import { advance, edges, scenario, START, together, write } from '#core/engine/testing/scenario.ts';
import { pastSignOffs } from '#core/verify/sign-off/actions.ts';
import { storeFor } from '#core/verify/store/announcer.ts';
import { artf, human } from '#core/verify/testing/declare.ts';
import { areas } from './areas.ts';
import { callerOf } from './dispatcher.ts';
import { subscribeAs } from './events.ts';

const SECRET = 'depot-9f27c1e4b8';
const FILE = 'scratchpad/plan.md';
const person = (name, role, groups = []) => ({ kind: 'person', name, role, groups, signedInBy: 'passkey' });
const ADA = person('Ada', 'approver', ['finance']);
const gate = (title, approvers) => ({ type: 'human', title, approvers, evidence: [FILE], transitions: edges('done') });
const SPEC = {
  states: {
    work: { ...START, transitions: edges('pay', 'hire') },
    pay: gate('Pay it', ['Finance']),
    hire: gate('Hire the-stranger', ['Bo']),
    done: { type: 'human', approvers: ['Bo'], transitions: edges('work') },
  },
};
const turn = (to, text) => [together(write(FILE, text), advance(to)), `${text} is ready.`];

let s, heard, own, other;

/** One item for Ada, and two for Bo, of which he has decided one. All that is Bo's says "the-stranger". */
beforeEach(async () => {
  s = await scenario(
    SPEC,
    [...turn('pay', 'A bill'), ...turn('hire', 'the-stranger'), ...turn('hire', 'the-stranger'), 'Done.'],
    {
      env: { DEPOT_KEY: SECRET },
      files: {
        'guide/index.artf': artf('guide', { read: human() }),
        'guide/a.md': 'A guide',
        'private.md': 'the-stranger',
      },
    },
  );
  heard = [];
  onTestFinished(subscribeAs(s.core, ADA, (event) => heard.push(event)));
  for (const session of ['s', 'the-stranger', 'the-stranger-2']) await s.send({ session });
  await s.decide('done', { session: 'the-stranger-2', comment: 'the-stranger' });
  [own, other] = (await s.call('inbox.list', {})).items;
});

async function* everyMethod() {
  for (const [area, load] of Object.entries(areas))
    for (const [key, method] of Object.entries((await load()).methods)) yield [`${area}.${key}`, method];
}

/** They name no item, and filter what they give. Any other method that an approver may call must name one. */
const NAMES_NO_ITEM =
  /^(inbox\.(list|count|history|decider)|reviews\.(waiting|keepDraft)|workspaces\.list|app\.reportFault)$/;

it("gives an approver nothing of another's items, by any method", async () => {
  const [{ hash }] = await s.call('inbox.evidence', { request: other.id });
  const ids = { request: other.id, requestId: other.id, session: other.session, hash, id: 'run-1' };
  const rest = {
    to: 'done',
    offset: 0,
    length: 99,
    limit: 99,
    maxChars: 99,
    format: 'docx',
    verdict: 'GREEN',
    draft: { fields: {} },
  };
  const text = { message: 'x', text: 'x', tool: 'x', path: 'x', evalId: 'x', name: 'x' };
  const call = callerOf(s.core, ADA);
  for await (const [name, { permission }] of everyMethod()) {
    if (!may(ADA, permission)) continue;
    const answer = call(name, { ...ids, ...rest, ...text });
    if (NAMES_NO_ITEM.test(name))
      expect(JSON.stringify((await answer) ?? ''), name).not.toMatch(/the-stranger|"root":"[^"]/);
    else await expect(answer, name).rejects.toMatchObject({ code: 'forbidden' });
  }
  expect((await call('inbox.history', { search: 'stranger', limit: 9 })).records).toEqual([]);
  expect((await s.call('inbox.history', { search: 'stranger', limit: 9 })).records).toHaveLength(1);
});

it('gives an approver their own item, its evidence as it changes, and its record', async () => {
  const call = callerOf(s.core, ADA);
  expect((await call('inbox.list', {})).items).toMatchObject([{ id: own.id }]);
  writeFileSync(s.path(FILE), 'A new bill');
  const evidence = await call('inbox.evidence', { request: own.id });
  const content = async () =>
    atob((await call('inbox.content', { hash: evidence[0].hash, offset: 0, length: 99 })).base64);
  expect(await content()).toBe('A new bill');
  await call('inbox.decide', { request: own.id, to: 'done', evidence });
  expect((await call('inbox.history', { limit: 9 })).records).toMatchObject([{ id: own.id }]);
  expect(await content()).toBe('A new bill');
});

it('keeps from an approver what the session goes on to do', async () => {
  expect(await callerOf(s.core, ADA)('inbox.decide', { request: own.id, to: 'done', wait: true })).not.toHaveProperty(
    'outcome',
  );
});

it('masks a secret in a file for those who cannot run commands', async () => {
  writeFileSync(s.path(FILE), `key: ${SECRET}`);
  const [{ hash }] = await s.call('inbox.evidence', { request: own.id });
  const shows = async (role, method) => {
    const input = { hash, offset: 0, length: 99 };
    return atob((await callerOf(s.core, { ...ADA, role })(method, input)).base64).includes(SECRET);
  };
  expect(await Promise.all(ROLES.map((role) => shows(role, 'inbox.content')))).toEqual([false, false, true, true]);
});

it('tells an approver of their own item, and of the rest only that something changed', async () => {
  for (const { park, session } of openRequests(s.workspace)) announce(s.workspace, park, session);
  await expect.poll(() => heard).toContainEqual({ type: 'changed', topic: 'inbox', workspace: s.workspace.id });
  await expect
    .poll(() => heard.filter(({ type }) => type !== 'changed'))
    .toMatchObject([{ body: expect.stringContaining('Pay it') }]);
  expect(JSON.stringify(heard)).not.toMatch(/the-stranger|"key"/);
});

it('lets an approver sign off under their own name, and read only the files that it covers', async () => {
  await s.call('runs.start', { selection: { kind: 'all' } });
  const call = callerOf(s.core, ADA);
  await expect.poll(() => call('reviews.waiting', {})).toHaveLength(1);
  const [{ id: requestId }] = await call('reviews.waiting', {});
  expect(JSON.stringify(await call('reviews.preview', { requestId, path: 'guide/a.md' }))).toContain('A guide');
  for (const path of ['private.md', 'guide/../private.md'])
    await expect(call('reviews.preview', { requestId, path })).rejects.toThrow('does not cover');
  await call('reviews.submit', { requestId, verdict: 'GREEN', claim: true, reviewer: 'Bo' });
  expect(pastSignOffs(s.workspace, {})).toMatchObject([{ reviewer: 'Ada' }]);
});

async function askForSignOff(count = 1) {
  await s.call('runs.start', { selection: { kind: 'all' } });
  const asking = async () => (await s.call('reviews.waiting', {})).flatMap(({ id, followers }) => [id, ...followers]);
  await expect.poll(asking).toHaveLength(count);
  return (await asking()).at(-1);
}

it('holds a sign-off to its approvers under the id of a request that was withdrawn from it', async () => {
  writeFileSync(join(s.workspace.root, 'signalbox.toml'), '[decisions."guide/read"]\napprovers = ["Bo"]\n');
  const waiting = await askForSignOff();
  const withdrawn = await askForSignOff(2);
  const store = storeFor(s.workspace);
  const [signOff] = store.openSignOffs(s.workspace.root);
  store.write(() => store.saveSignOff({ ...signOff, askers: signOff.askers.slice(0, 1) }));
  const submit = (name, requestId) =>
    callerOf(s.core, person(name, 'operator'))('reviews.submit', { requestId, verdict: 'GREEN', claim: true });
  for (const id of [waiting, withdrawn]) await expect(submit('Cy', id)).rejects.toMatchObject({ code: 'forbidden' });
  await submit('Bo', withdrawn);
  expect(pastSignOffs(s.workspace, {})).toMatchObject([{ reviewer: 'Bo' }]);
});

it("masks a secret in a sign-off's file, a batch's rows and a workflow", async () => {
  writeFileSync(join(s.workspace.root, 'guide/a.md'), `key: ${SECRET}`);
  const requestId = await askForSignOff();
  const shows = async (role, method, input) =>
    JSON.stringify(await callerOf(s.core, { ...ADA, role })(method, input)).includes(SECRET);
  const previews = ROLES.map((role) => shows(role, 'reviews.preview', { requestId, path: 'guide/a.md' }));
  expect(await Promise.all(previews)).toEqual([false, false, true, true]);

  const path = join(s.workspace.root, 'rows.csv');
  writeFileSync(path, `message\nkey: ${SECRET}\n`);
  await s.call('batches.openPath', { workflow: (await s.call('workflows.slugs', {}))[0], path });
  const [{ id: batch }] = await s.call('batches.list', {});
  expect(await shows('operator', 'batches.get', { batch, limit: 1 })).toBe(false);

  writeFileSync(join(s.workspace.root, 'workflows/main/workflow.yaml'), `\n# ${SECRET}\n`, { flag: 'a' });
  const texts = ['operator', 'author'].map((role) => shows(role, 'workflows.text', { workflow: 'main' }));
  expect(await Promise.all(texts)).toEqual([false, true]);
});

it("keeps each person's drafts apart", async () => {
  const [cy, di] = ['Cy', 'Di'].map((name) => callerOf(s.core, person(name, ROLES.at(-1))));
  await s.call('people.add', { name: 'Cy', role: ROLES.at(-1) });
  await cy('inbox.keepDraft', { request: own.id, text: 'Mine' });
  await cy('documents.keepDraft', { path: 'a.md', text: 'Mine', base: null });
  const seenBy = async (call) => [
    await call('inbox.draft', { request: own.id }),
    (await call('documents.drafts', {})).drafts.length,
  ];
  expect(await Promise.all([cy, di, s.call].map(seenBy))).toEqual([
    ['Mine', 1],
    ['', 0],
    ['', 0],
  ]);
});
