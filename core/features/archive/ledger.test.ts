import { expect, it, vi } from 'vitest';
import { calls, scenario, START, write } from '#core/engine/testing/scenario.ts';
import { exportText, importText } from '#core/testing/transfers.ts';
import { setClock } from '../automation/testing/folder.ts';
import { runSuite } from '../cases/suite.ts';

const ONE_STATE = { states: { work: START } };
const env = { ARCHMAX_PRICE_INPUT: '1000', ARCHMAX_PRICE_OUTPUT: '1000' };
/** A reply that costs a dollar. */
const paid = (reply = { text: 'Ok.' }) => ({ ...reply, usage: { inputTokens: 1000, outputTokens: 0 } });
const ledgerOf = async (s) =>
  (await s.call('archive.spending', { since: 0 })).map(({ day, costUsd }) => `${day} $${costUsd}`);
const total = async (s) => (await s.call('archive.spending', { since: 0 })).reduce((sum, row) => sum + row.costUsd, 0);

it('counts each call on its own day, and keeps it when the session goes', async () => {
  setClock('2026-03-02T12:00');
  const s = await scenario(ONE_STATE, () => paid(), { env });
  await s.send();
  vi.setSystemTime('2026-03-03T12:00');
  await s.send();
  await s.call('archive.delete', { sessions: ['s'] });
  expect(await ledgerOf(s)).toEqual(['2026-03-02 $1', '2026-03-03 $1']);
});

it('counts every run of a case, and its judge', async () => {
  const files = {
    'workflows/main/tests/a.test.yaml':
      'title: A\ndescription: A case.\nsteps:\n  - send: Go.\n  - grade: { closedQA: It is polite., atLeast: 0.5 }\n',
  };
  const s = await scenario({ ...ONE_STATE, tests: { judge: {} } }, () => paid({ text: '{"score": 1}' }), {
    env,
    files,
  });
  const watcher = { signal: s.workspace.closing, onStart() {}, onResult() {} };
  for (let run = 0; run < 2; run++) await runSuite(s.workspace, { workflow: 'main', mode: 'live' }, watcher);
  expect([s.model.requests.length, await total(s)]).toEqual([4, 4]);
});

it('counts a follow-up on an imported session, and not what it cost elsewhere', async () => {
  const origin = await scenario(ONE_STATE, () => paid(), { env });
  await origin.send();
  const s = await scenario(ONE_STATE, () => paid(), { env, files: { 'signalbox.toml': 'limits.session_usd = 2' } });
  const { sessionId: session } = await importText(s.call, await exportText(origin.call, 's'));
  for (let turn = 0; turn < 2; turn++) expect((await s.send({ session })).kind).toBe('completed');
  expect(await total(s)).toBe(2);
});

it('shows on a failed parent what its descendants spent, and counts it once after a resume', async () => {
  const delegating = (to) => ({ states: { work: { ...START, tools: { allow: [`archmax_workflow_${to}`] } } } });
  const replies = [
    ...[calls('archmax_workflow_middle'), calls('archmax_workflow_last'), write('a.txt', 'a')].map(paid),
    { status: 400 },
    paid(),
    paid(),
    paid(),
  ];
  const s = await scenario(delegating('middle'), replies, {
    env,
    workflows: { middle: delegating('last'), last: ONE_STATE },
  });
  expect(await s.send()).toMatchObject({ kind: 'failed', usage: { costUsd: 3 } });
  expect(await s.settle('sessions.resume')).toMatchObject({ kind: 'completed', usage: { costUsd: 6 } });
  expect(await s.call('archive.spending', { since: 0 })).toMatchObject([{ workflow: 'main', sessions: 1, costUsd: 6 }]);
});

it('stops at the daily and monthly caps, which deleting sessions does not lift', async () => {
  setClock('2026-03-30T12:00');
  const files = { 'signalbox.toml': '[limits]\ndaily_usd = 2\nmonthly_usd = 3' };
  const s = await scenario(ONE_STATE, () => paid(), { env, files });
  for (const session of ['a', 'b']) await s.send({ session });
  await s.call('archive.delete', { sessions: ['a', 'b'] });
  expect((await s.send()).exit).toMatchObject({ code: 'spending-cap', reason: expect.stringContaining('daily_usd') });
  vi.setSystemTime('2026-03-31T00:01');
  expect((await s.settle('sessions.resume')).kind).toBe('completed');
  expect((await s.send()).exit.reason).toContain('monthly_usd');
  vi.setSystemTime('2026-04-01T00:01');
  expect((await s.settle('sessions.resume')).kind).toBe('completed');
});
