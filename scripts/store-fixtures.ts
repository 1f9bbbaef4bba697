import { copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { ApiCaller } from '#core/api/contract.ts';
import { callerOf } from '#core/api/dispatcher.ts';
// node scripts/store-fixtures.ts <name>: stores what this version writes under core/platform/storage/fixtures/<name>, with the
// answers that it gives from that. Run it once for each release that changes a stored format, and keep the earlier ones.
import { createCore } from '#core/features/hosting/create-core.ts';
import { copySamples } from '#core/features/samples/samples.ts';
import { exportText } from '#core/testing/transfers.ts';
import { claimSignOff, listSignOffs, settleSignOff } from '#core/verify/sign-off/sign-offs.ts';

const name = process.argv[2];
if (!name) throw new Error('Name the fixture, such as 0.2.0.');
const fixture = join(import.meta.dirname, '../core/platform/storage/fixtures', name);
const scratch = join(tmpdir(), 'signalbox-fixture');
const [root, home] = [join(scratch, 'project'), join(scratch, 'state')];
rmSync(scratch, { recursive: true, force: true });
mkdirSync(root, { recursive: true });
mkdirSync(fixture);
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

const answers: { method: string; input: unknown; output: unknown }[] = [];
const ask: ApiCaller = async (method, input) => {
  const output = await call(method, input);
  answers.push({ method, input, output });
  return output;
};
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

copyFileSync(join(root, 'sessions/.journal/journal.db'), join(fixture, 'journal.db'));
copyFileSync(join(home, 'verification.sqlite'), join(fixture, 'verification.sqlite'));
writeFileSync(join(fixture, 'export.json'), exported);
writeFileSync(join(fixture, 'answers.json'), `${JSON.stringify(answers)}\n`);
rmSync(scratch, { recursive: true });
