import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { stringify } from 'yaml';
import { loadSession } from '#core/adapters/journal/testing/stored.ts';
import { advance, calls, edges, scenario, START, write } from '#core/engine/testing/scenario.ts';
import { caseText } from '#core/features/cases/testing/suites.ts';
import { openFolder, tempFolder, writeFiles } from '#core/testing/folders.ts';

const MAIN = { workflow: 'main' };
const HOUR = 3_600_000;
const SPEC = {
  instructions: 'Draft.',
  states: {
    draft: { ...START, transitions: edges('review') },
    review: {
      type: 'human',
      instructions: 'Decide.',
      transitions: [
        { to: 'done', type: 'approve', description: 'Yes' },
        { to: 'dropped', type: 'reject', description: 'No' },
      ],
    },
    done: {},
    dropped: {},
  },
};

it('counts what sessions did, by state, edge, day and version, and finds the sessions behind each figure', async () => {
  vi.useFakeTimers({ toFake: ['Date'], now: new Date(2026, 2, 1, 9) });
  onTestFinished(() => vi.useRealTimers());
  const replies = [
    [write('skills/x.md', 'no'), advance('review'), 'Waiting.', 'Done.'],
    [advance('review'), 'Waiting.', 'Dropped.'],
    [calls('archmax_raise', { code: 'no-data', reason: 'Nothing to draft.' })],
  ].flat();
  const { call, send, decide, root, model } = await scenario(SPEC, () => replies.shift() ?? 'Hello.', {
    env: { ARCHMAX_PRICE_INPUT: '1', ARCHMAX_PRICE_OUTPUT: '2' },
    files: { 'workflows/main/tests/a.test.yaml': caseText([{ send: 'Go.' }]) },
  });
  let paid = 0;
  for (const [session, to, hours] of [
    ['yes', 'done', 1],
    ['no', 'dropped', 23],
  ]) {
    await send({ session });
    vi.setSystemTime(Date.now() + hours * HOUR);
    paid += (await decide(to, { session })).usage.costUsd;
  }
  writeFiles(root, { 'workflows/main/workflow.yaml': stringify({ ...SPEC, instructions: 'Draft well.' }) });
  paid += (await send({ session: 'broke' })).usage.costUsd;
  const asked = model.requests.length;
  await call('cases.run', { ...MAIN, mode: 'live' });
  expect(model.requests.length).toBeGreaterThan(asked);

  const { total, states, edges: taken, days, versions } = await call('stats.get', MAIN);
  expect(total).toMatchObject({ sessions: 3, completed: 2, failed: 1, costUsd: expect.closeTo(paid, 9), unpriced: 0 });
  expect(states.slice(0, 2)).toMatchObject([
    { state: 'draft', visits: 3, failures: 1, refusals: 1 },
    { state: 'review', visits: 2, verdicts: 2, approvals: 1, waitMs: 24 * HOUR, activeMs: 0 },
  ]);
  expect(taken.map(({ from, to, count }) => `${from}>${to} ${count}`)).toEqual([
    'draft>review 2',
    'review>done 1',
    'review>dropped 1',
  ]);
  expect([days, versions].map((groups) => groups.map(({ sessions }) => sessions))).toEqual([
    [2, 1],
    [1, 2],
  ]);

  const behind = async (figure) =>
    (await call('stats.sessions', { ...MAIN, ...figure })).sessions.map(({ sessionId }) => sessionId);
  expect(await behind({ state: 'draft', figure: 'refusals' })).toEqual(['yes']);
  expect(await behind({ state: 'review', figure: 'waitMs' })).toEqual(['no', 'yes']);
  expect(await behind({ state: 'review', to: 'dropped' })).toEqual(['no']);
  expect(await behind({ outcome: 'failed' })).toEqual(['broke']);
  expect(await behind({ since: days[1].since })).toEqual(['broke']);
  expect(await behind({ version: versions[1].version.slice(0, 7) })).toEqual(['no', 'yes']);
});

it('counts the sessions of a journal in the first format', async () => {
  const stored = readFileSync(join(import.meta.dirname, '../platform/storage/fixtures/0.1.0/journal.db'));
  const { call, workspace } = openFolder(tempFolder({ 'sessions/.journal/journal.db': stored }));
  const workflow = 'approve-invoice';
  const listed = await call('sessions.list', { workflow });
  const trails = listed.map(({ sessionId }) => loadSession(workspace, sessionId).trail);
  const { total, states } = await call('stats.get', { workflow });
  expect(total.sessions).toBe(listed.length);
  expect(total.waiting).toBeGreaterThan(0);
  const visits = Object.entries(Object.groupBy(trails.flat(), ({ to }) => to)).map(([state, steps]) => [
    state,
    steps.length,
  ]);
  expect(Object.fromEntries(states.map(({ state, visits }) => [state, visits]))).toEqual(Object.fromEntries(visits));
  expect(states.some(({ decisions }) => decisions > 0)).toBe(true);
});
