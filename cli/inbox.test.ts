import { join } from 'node:path';
import { expect, it } from 'vitest';
import { startPostReceiver } from '#core/adapters/notify/testing/receivers.ts';
import { copySamples } from '#core/features/samples/samples.ts';
import { tempFolder } from '#core/testing/folders.ts';
import { signalbox } from './testing/signalbox.ts';

it('lists what waits with the command that answers it, and then who decided', async () => {
  const options = { root: tempFolder(), home: tempFolder() };
  const run = (...args) => signalbox(args, options);
  copySamples(options.root);
  expect(await run('inbox')).toMatchObject({ exitCode: 0, stdout: '', stderr: 'Nothing is waiting.' });
  await run('run', 'approve-invoice', 'Check INV-20417.', '--replay', 'demo');

  const { stdout } = await run('inbox');
  expect(stdout).toMatch(/^Approve the payment: INV-20417[^]*schedule-payment +Approve the payment/);
  const command = /signalbox (.*)/.exec(stdout)[1].replace('<choice>', 'return-invoice').split(' ');
  expect((await run(...command, '--by', 'Auditor', '--comment', '=1+1')).exitCode).toBe(0);

  expect(JSON.parse((await run('inbox', '--json')).stdout)).toEqual([]);
  expect((await run('inbox', '--history')).stdout).toContain('Auditor · Reject the invoice');
  expect((await run('inbox', '--history', '--csv')).stdout).toMatch(/"'=1\+1","scratchpad\/review.md sha256:\w{64}/);
  const [lastHash] = /\w{64}/.exec((await run('inbox', '--history', '--verify')).stdout);
  const exported = (await run('inbox', '--history', '--json')).stdout;
  const folder = tempFolder({
    saved: `\uFEFF${exported.replaceAll('\n', '\r\n')}`,
    forged: exported.replace('Auditor', 'Intern'),
  });
  const verify = (name) => run('inbox', '--history', '--verify', join(folder, name), '--last-hash', lastHash);
  expect(await verify('saved')).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('1 record is intact') });
  expect(await verify('forged')).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('was changed') });
  expect(await run('inbox', '--csv')).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('Add --history') });
});

it('tells people from a command, with no app running, and takes corrections', async () => {
  const hook = await startPostReceiver();
  const workflow = `runtime: { version: '3' }
states:
  check: { type: human, instructions: Pay?, triggers: { manual: }, transitions: [{ to: pay, description: Pay }] }
  pay: { type: code, script: scripts/pay.js }`;
  const root = tempFolder({
    'workflows/bill/workflow.yaml': workflow,
    'workflows/bill/scripts/pay.js': 'export default async () => {}',
    '.env': 'HOOK=a-secret-for-signing',
    'note.txt': 'Grüße\n',
    'signalbox.toml': `[notify.erp]\nwebhook = "${hook.url}"\nsecret_env = "HOOK"\n[decisions."bill.check"]\neditable = ["sum", "note"]`,
  });
  const home = tempFolder();
  const run = (...args) => signalbox(args, { root, home });
  await run('run', 'bill', 'Go.', '--session', 'b', '--variables', '{"sum":7200}');
  expect(hook.posts).toMatchObject([{ json: { type: 'waiting', data: { session: 'b' } } }]);
  const { stdout } = await run(
    'decide',
    'b',
    '--to',
    'pay',
    '--set',
    'sum=7000',
    '--set',
    `note=@${join(root, 'note.txt')}`,
    '--json',
  );
  expect(JSON.parse(stdout).variables).toMatchObject({
    sum: { value: 7000, locked: true },
    note: { value: 'Grüße\n' },
  });
});
