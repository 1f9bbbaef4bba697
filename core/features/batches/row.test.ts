import { expect, it } from 'vitest';
import { scenario } from '#core/engine/testing/scenario.ts';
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
