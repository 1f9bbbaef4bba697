import { expect, it } from 'vitest';
import { scenario, START } from '#core/engine/testing/scenario.ts';
import { upload } from '#core/testing/transfers.ts';

it("attaches none of the workspace's files to the row of an uploaded table", async () => {
  const work = { triggers: { manual: { requires: [{ name: 'paper', type: 'file' }] } }, instructions: 'Read it.' };
  const s = await scenario({ runtime: { engine: 'archmax-harness', version: '3' }, states: { work } }, ['Read.'], {
    files: { 'salaries.txt': 'Private.' },
  });
  const table = await upload(s.call, Buffer.from('paper\nsalaries.txt\n'));
  await s.call('batches.open', { workflow: 'main', name: 'rows.csv', upload: table });
  const [{ id: batch }] = await s.call('batches.list', {});
  await s.call('batches.run', { batch, wait: true });
  expect((await s.call('batches.get', { batch, limit: 1 })).page).toMatchObject([{ status: 'failed' }]);
  expect(s.model.requests).toEqual([]);
});

it('runs no row again once its workflow is renamed, and can retry one that failed', async () => {
  const s = await scenario({ states: { work: START } }, ['Done.', { status: 400 }, 'Done.']);
  async function run(workflow, options) {
    await s.call('batches.open', {
      workflow,
      name: 'rows.csv',
      upload: await upload(s.call, Buffer.from('message\na\nb\n')),
    });
    const [{ id: batch }, ...others] = await s.call('batches.list', {});
    await s.call('batches.run', { batch, parallel: 1, wait: true, ...options });
    const { page } = await s.call('batches.get', { batch, limit: 2 });
    return [others.length, ...page.map(({ status }) => status)];
  }
  expect(await run('main')).toEqual([0, 'completed', 'failed']);
  await s.call('authoring.rename', { workflow: 'main', to: 'other' });
  expect(await run('other', { retryFailed: true })).toEqual([0, 'completed', 'completed']);
  expect(s.model.requests).toHaveLength(3);
});
