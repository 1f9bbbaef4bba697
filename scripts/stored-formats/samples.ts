import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { callerOf } from '#core/api/dispatcher.ts';
import { createCore } from '#core/features/hosting/create-core.ts';
import { copySamples } from '#core/features/samples/samples.ts';
import { exportText } from '#core/testing/transfers.ts';
import { claimSignOff, listSignOffs, settleSignOff } from '#core/verify/sign-off/sign-offs.ts';
import { forgetBuild, recorderOf } from './answers.ts';

/** Runs the samples in `root`, and puts their journal, verification store and an export in `fixture`. */
export async function runSamples(fixture: string, root: string, home: string): Promise<void> {
  mkdirSync(root, { recursive: true });
  copySamples(root);

  const core = createCore({ kind: 'cli', trusts: () => true }, { PATH: process.env.PATH, SIGNALBOX_HOME: home });
  const workspace = core.open(root);
  const call = callerOf(core);
  const replies = { kind: 'recording', name: 'demo' } as const;
  const by = 'Accounts';

  await call('sessions.send', {
    workflow: 'approve-invoice',
    session: 'parked',
    message: 'Check it.',
    replies,
    wait: true,
  });
  await call('sessions.decide', { session: 'parked', to: 'write-review', comment: 'Look again.', by, wait: true });

  const variables = { supplier: 'Notional Berry Growers', annual_spend: 80_000 };
  await call('sessions.send', { workflow: 'onboard-supplier', session: 'delegated', variables, replies, wait: true });
  await call('sessions.deliver', { session: 'delegated', trigger: 'questionnaire_returned', wait: true });
  await call('sessions.decide', { session: 'delegated', to: 'welcome', by, wait: true });

  await call('sessions.send', {
    workflow: 'fix-delivery-fee',
    session: 'verified',
    message: 'Fix it.',
    replies,
    wait: true,
  });
  for (const { id } of listSignOffs(workspace)) {
    claimSignOff(workspace, id, by);
    await settleSignOff(workspace, id, { reviewer: by, verdict: 'GREEN', fields: {} });
  }
  await call('sessions.resume', { session: 'verified', wait: true });

  const { ask, answers } = recorderOf(call);
  for (const { sessionId: session } of await ask('sessions.list', { children: true })) {
    await ask('sessions.get', { session });
    const entries = await call('sessions.entries', { session });
    const last = entries.findLast(({ events }) => events.some(({ type }) => type === 'model.replied'));
    if (last) await ask('debug.request', { session, seq: last.seq });
  }
  await ask('artifacts.cacheList', { history: true });
  for (const { id } of await ask('runs.list', { all: true })) await ask('runs.show', { id });
  const exported = await exportText(call, 'delegated');
  await core.close();
  forgetBuild(home);

  copyFileSync(join(root, 'sessions/.journal/journal.db'), join(fixture, 'journal.db'));
  copyFileSync(join(home, 'verification.sqlite'), join(fixture, 'verification.sqlite'));
  writeFileSync(join(fixture, 'export.json'), exported);
  writeFileSync(join(fixture, 'answers.json'), `${JSON.stringify(answers)}\n`);
}
