import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import Papa from 'papaparse';
import { describe, expect, it } from 'vitest';
import { advance, calls, edges, scenario, START, together, write } from '#core/engine/testing/scenario.ts';
import { openFolder, tempFolder } from '#core/testing/folders.ts';
import { artf, human } from '#core/verify/testing/declare.ts';
import { csvOf } from './export.ts';

const PLAN = 'scratchpad/plan.md';
const review = {
  type: 'human',
  title: 'Approve the plan',
  instructions: 'Read it.',
  approvers: ['Site lead'],
  evidence: [PLAN, 'scratchpad/none.md'],
  transitions: edges('done', 'work'),
};
const SPEC = { title: 'Planning', states: { work: { ...START, transitions: edges('review') }, review, done: null } };
const round = (plan) => [together(write(PLAN, plan), advance('review')), `${plan} is ready.`];

async function inbox(spec, replies, options) {
  const s = await scenario(spec, replies, { env: { USER: 'clerk' }, ...options });
  await s.send();
  const items = async () => (await s.call('inbox.list', {})).items;
  const first = async () => (await items())[0].id;
  return {
    ...s,
    items,
    first,
    choose: async (to, more) => s.call('inbox.decide', { request: await first(), to, wait: true, ...more }),
    text: async (hash, offset = 0, length = 100) =>
      Buffer.from((await s.call('inbox.content', { hash, offset, length })).base64, 'base64').toString(),
  };
}

describe('the queue', () => {
  it('lists a decision with its choices, and opens no verification store for it', async () => {
    const s = await inbox(SPEC, round('Plan A'));
    expect(await s.items()).toMatchObject([
      {
        kind: 'decision',
        title: 'Approve the plan',
        sourceTitle: 'Planning',
        session: 's',
        choices: review.transitions,
      },
    ]);
    expect(await s.call('inbox.count', {})).toEqual({ total: 1 });
    await s.call('inbox.history', { limit: 10 });
    expect(existsSync(join(s.core.home, 'verification.sqlite'))).toBe(false);
  });

  it('puts a wait that ends by itself last, and does not count it', async () => {
    const wait = (more) => calls('archmax_wait', { reason: 'Waiting.', ...more });
    const s = await inbox({ states: { work: START } }, [wait({ until: '2h' }), 'Later.', wait(), 'Tell me.']);
    await s.send({ session: 't' });
    expect((await s.items()).map(({ session }) => session)).toEqual(['t', 's']);
    expect(await s.call('inbox.count', {})).toEqual({ total: 1 });
  });

  it('lists a sign-off in place of the session that waits for it, until that is cancelled', async () => {
    const spec = {
      extensions: { hooks: ['verify'] },
      states: { work: { ...START, after: { verify: 'shop' }, transitions: edges('done') }, done: null },
    };
    const s = await inbox(spec, [advance('done')], { files: { 'shop/index.artf': artf('shop', { look: human() }) } });
    expect((await s.call('sessions.get', { session: 's' })).awaiting).toBe('sign-off');
    expect(await s.items()).toMatchObject([{ kind: 'sign-off', subject: 'shop', source: 'shop/look' }]);

    await s.call('sessions.cancel', { session: 's' });
    expect([await s.items(), await s.call('reviews.waiting', {})]).toEqual([[], []]);
    expect(await s.call('runs.list', {})).toMatchObject([{ now: { errorCode: 'CANCELLED' } }]);
  });

  it('names a workspace that cannot be read, lists the others, and exports nothing partial', async () => {
    const s = await inbox(SPEC, round('Plan A'));
    const damaged = s.core.open(tempFolder({ 'sessions/.journal/journal.db': 'not a database, but long enough' }));
    const { items, problems } = await s.call('inbox.list', {});
    expect(items).toHaveLength(1);
    expect(problems).toEqual([{ workspace: damaged.id, message: expect.stringContaining('damaged') }]);
    await expect(s.call('inbox.export', { format: 'csv' })).rejects.toThrow('damaged');
  });
});

describe('a request', () => {
  it('serves the evidence that it hashed, and is decided only on that', async () => {
    const s = await inbox(SPEC, [...round('Plan A'), 'Done.']);
    const request = await s.first();
    writeFileSync(s.path(PLAN), 'Plan B');
    const evidence = await s.call('inbox.evidence', { request });
    expect(evidence[1]).toEqual({ path: 'scratchpad/none.md' });
    writeFileSync(s.path(PLAN), 'Plan C, longer');
    expect(await s.text(evidence[0].hash, 5, 1)).toBe('B');

    await expect(s.choose('done', { evidence })).rejects.toMatchObject({ code: 'evidence-changed' });
    await expect(s.choose('done')).rejects.toMatchObject({ code: 'evidence-changed' });
    await s.choose('done', { evidence: await s.call('inbox.evidence', { request }) });
    rmSync(s.path(PLAN));
    const { decided } = await s.call('inbox.request', { request });
    expect(await s.text(decided.evidence[0].hash)).toBe('Plan C, longer');
  });

  it('is decided once, however many try at the same moment', async () => {
    const s = await inbox(SPEC, [...round('Plan A'), ...round('Plan B')]);
    const request = await s.first();
    const { call: other } = openFolder(s.root, { env: { USER: 'other', ...s.model.env } });
    const tries = [s.call, other, s.call].map((call) => call('inbox.decide', { request, to: 'work', wait: true }));
    const refusals = (await Promise.allSettled(tries)).flatMap(({ reason }) => reason ?? []);
    const { records } = await s.call('inbox.history', { limit: 10 });
    expect(records).toHaveLength(1);
    expect(refusals.map(({ message }) => message)).toEqual(
      Array(2).fill(expect.stringContaining(`${records[0].by} chose`)),
    );
  });

  it('knows its round, the one before, and what was said up to its answer', async () => {
    const long = 'Why? '.repeat(2000);
    const s = await inbox(SPEC, [...round('Plan A'), 'Because.', ...round('Plan B')]);
    const request = await s.first();
    await s.settle('sessions.reply', { message: long });
    await s.choose('work', { comment: 'Cheaper.' });

    const said = ({ conversation }) => conversation.remarks.map(({ text }) => text);
    expect(said(await s.call('inbox.request', { request }))).toEqual(['Go.', 'Plan A is ready.', long, 'Because.']);
    const second = await s.call('inbox.request', { request: await s.first() });
    expect(second).toMatchObject({ round: 2, previous: { comment: 'Cheaper.' }, conversation: { askedAt: 5 } });
    expect(said(second).slice(4)).toEqual(['Cheaper.', 'Plan B is ready.']);
    expect(await s.text(second.previous.evidence[0].hash)).toBe('Plan A');
  });

  it("is a sub-workflow's, with that session's evidence, and is answered on the root", async () => {
    const caller = { states: { call: { ...START, tools: { allow: ['archmax_workflow_plan'] } } } };
    const replies = [calls('archmax_workflow_plan'), round('Plan A')[0], 'It waits.', 'Planned.', 'Done.'];
    const s = await inbox(caller, replies, { workflows: { plan: SPEC } });
    expect(await s.items()).toMatchObject([{ session: 's', source: 'plan' }]);
    const evidence = await s.call('inbox.evidence', { request: await s.first() });
    expect(await s.text(evidence[0].hash)).toBe('Plan A');
    expect((await s.choose('done', { evidence })).outcome.kind).toBe('completed');
  });

  it('says that a reply is coming only while it is being written', async () => {
    const s = await inbox(SPEC, [...round('Plan A'), { hang: true }]);
    const request = await s.first();
    const owesReply = async (call) => (await call('inbox.request', { request })).conversation.owesReply;
    await s.call('sessions.reply', { session: 's', message: 'Why?' });
    expect(await owesReply(s.call)).toBe(true);
    await s.core.close();
    expect(await owesReply(openFolder(s.root).call)).toBe(false);
  });

  it('is gone once its session is cancelled', async () => {
    const s = await inbox(SPEC, round('Plan A'));
    const request = await s.first();
    await s.settle('sessions.cancel');
    expect(await s.call('inbox.request', { request })).toBeUndefined();
    await expect(s.call('inbox.decide', { request, to: 'done' })).rejects.toThrow('no longer waiting');
  });
});

describe('the history', () => {
  it('records the name that was set, marks a decider who is no approver, and is searched by words', async () => {
    const s = await inbox(SPEC, [...round('Plan A'), ...round('Plan B'), 'Done.']);
    await s.choose('work', { comment: 'Too dear' });
    await s.call('inbox.setDecider', { name: ' site lead ' });
    await s.choose('done');
    const found = async (filter) =>
      (await s.call('inbox.history', { limit: 10, ...filter })).records.map(({ by, unlisted }) => [by, unlisted]);
    expect(await found()).toEqual([
      ['site lead', false],
      ['clerk', true],
    ]);
    expect(await found({ limit: 1 })).toEqual([['site lead', false]]);
    expect(await found({ limit: 1, search: 'DEAR plan' })).toEqual([['clerk', true]]);
    await s.call('inbox.setDecider', { name: '' });
    expect(await s.call('inbox.decider', {})).toBe('clerk');
  });

  it('is exported so that any text stays in its cell, and none is a formula', () => {
    const pieces = fc.constantFrom('=', '+', '-', '@', '＝', ' ', '\t', '\n', '\r\n', '"', ',', ';', 'A1', 'ж');
    const check = (comment) => {
      const { data } = Papa.parse(csvOf([{ comment, choice: {} }]), {
        header: true,
        skipEmptyLines: true,
        newline: '\r\n',
      });
      expect(data).toHaveLength(1);
      expect(data[0].comment.replace(/^'/, '')).toBe(comment);
      expect(data[0].comment).not.toMatch(/^\s*[=+\-@＝]/);
    };
    fc.assert(fc.property(fc.string({ unit: pieces }), check), { seed: 6, numRuns: 300 });
  });
});

it('shows no part of a secret in the start of a document', async () => {
  const s = await inbox(SPEC, round('Plan A'), { files: { '.env': 'DEPOT_KEY=k3y-0123456789' } });
  writeFileSync(s.path(PLAN), 'Subject: k3y-0123456789\n\nHello');
  const [{ hash }] = await s.call('inbox.evidence', { request: await s.first() });
  const { sections } = await s.call('inbox.document', { hash, format: 'eml', maxChars: 22 });
  expect(sections[0].text).toMatch(/^Subject: \[redacted/);
});
