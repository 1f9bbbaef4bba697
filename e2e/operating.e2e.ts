import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { startMockModel } from '#core/adapters/models/testing/mock-model.ts';
import { expect, test } from './support/app.ts';
import { screenshots } from './support/looks.ts';

const WORKFLOW = `states:
  review:
    type: human
    instructions: Send it?
    triggers: { manual: }
    transitions: [{ to: send, description: Send }]
  send:
`;

test('stopped sessions are resumed together, a cleaned journal comes back, and a copy is adopted', async ({
  launch,
}) => {
  let isMended = false;
  await using stack = new AsyncDisposableStack();
  const model = await startMockModel(() => (isMended ? 'Sent.' : { status: 401, message: 'The key has expired.' }));
  stack.defer(() => model.close());
  const app = await launch({ files: { 'workflows/mail/workflow.yaml': WORKFLOW }, env: model.env, route: '/inbox' });
  const { page } = app;
  const button = (name) => page.getByRole('button', { name });
  for (const id of ['order-1', 'order-2']) {
    await app.cli('run', 'mail', 'Go.', '--session', id);
    await app.cli('decide', id, '--to', 'send');
  }
  await page.getByText('2 sessions stopped on an error').first().click();
  await expect(page.getByRole('alert')).toContainText('The key has expired');
  await screenshots(page, 'inbox-stopped');
  isMended = true;
  await button('Resume all').click();
  await expect(page.getByText('no longer stopped')).toBeVisible();
  await expect
    .poll(async () => (await app.cli('sessions', '--status', 'completed')).stdout)
    .toMatch(/order.*\n.*order/);

  await app.goto('/sessions');
  // Windows lets nobody delete a file that is open.
  if (process.platform !== 'win32') {
    rmSync(join(app.root, 'sessions'), { recursive: true });
    await expect(page.getByText('has been put back whole')).toBeVisible();
    await screenshots(page, 'journal-restored');
    await button('Dismiss').click();
    await expect(page.getByText('has been put back whole')).toBeHidden();
  }

  app.allowErrors(/WebSocket connection|ERR_CONNECTION_/);
  await app.stop();
  cpSync(app.root, `${app.root} copy`, { recursive: true });
  app.root += ' copy';
  await app.reopen('/sessions');
  await app.page.getByRole('button', { name: 'Make it the live one…' }).click();
  await screenshots(app.page, 'copy');
  await app.page.getByRole('button', { name: 'Make it live' }).click();
  await expect(app.page.getByText('This folder is a copy.')).toBeHidden();
});
