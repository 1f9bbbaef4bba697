import { join } from 'node:path';
import { stringify } from 'yaml';
import { startMockModel } from '#core/adapters/models/testing/mock-model.ts';
import { type Row, scratch, timeSignalbox } from './harness.ts';

const WORKFLOW = { states: { answer: { triggers: { manual: { requires: [{ name: 'amount', type: 'number' }] } } } } };
/** A heap this small could not hold the sessions of a large batch, so the run fails if they are kept. */
const NODE_OPTIONS = `--max-old-space-size=96 --require ${JSON.stringify(join(import.meta.dirname, 'agent', 'peak-memory.cjs'))}`;

/** Each row makes one call to a model on loopback that answers at once. */
export async function measure(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const count of [1000, 10_000]) {
    await using model = await startMockModel(() => 'It is refunded. '.repeat(60));
    const lines = Array.from({ length: count }, (_, n) => `A-${n},${n}.50,Refund order ${n}.\n`);
    using folder = scratch({
      'workflows/refunds/workflow.yaml': stringify(WORKFLOW),
      'rows.csv': `order,amount,message\n${lines.join('')}`,
    });
    const { wallMs, stderr } = await timeSignalbox(['batch', 'refunds', 'rows.csv', '--out', 'results.csv'], {
      cwd: folder.path,
      env: { ...model.env, NODE_OPTIONS, SIGNALBOX_HOME: join(folder.path, 'home'), SIGNALBOX_KEYCHAIN: 'off' },
    });
    if (model.requests.length !== count) throw new Error(`${count} rows made ${model.requests.length} model calls.`);
    const work = `A batch of ${count.toLocaleString('en')} rows`;
    rows.push(
      { work, unit: 'ms', signalbox: wallMs },
      { work: `${work}: peak memory`, unit: 'MB', signalbox: Number(/peak-kb (\d+)/.exec(stderr)?.[1]) / 1024 },
    );
  }
  return rows;
}
