import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { type Row, scratch, timeSignalbox } from './harness.ts';

const WORKFLOW = { states: { answer: { triggers: { manual: { requires: [{ name: 'amount', type: 'number' }] } } } } };
const REPLY = JSON.stringify({
  choices: [{ message: { role: 'assistant', content: 'It is refunded. '.repeat(60) }, finish_reason: 'stop' }],
  usage: { prompt_tokens: 10, completion_tokens: 5 },
});
/** A heap this small could not hold the sessions of a large batch, so the run fails if they are kept. */
const NODE_OPTIONS = `--max-old-space-size=96 --require ${JSON.stringify(join(import.meta.dirname, 'agent', 'peak-memory.cjs'))}`;

/** Each row makes one call to a model on loopback that answers at once. */
export async function measure(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const count of [1000, 10_000]) {
    let calls = 0;
    await using model = createServer((request, response) => {
      calls++;
      request.resume().on('end', () => response.writeHead(200, { 'content-type': 'application/json' }).end(REPLY));
    });
    await once(model.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${(model.address() as AddressInfo).port}/v1`;
    const lines = Array.from({ length: count }, (_, n) => `A-${n},${n}.50,Refund order ${n}.\n`);
    using folder = scratch({
      'workflows/refunds/workflow.yaml': stringify(WORKFLOW),
      'rows.csv': `order,amount,message\n${lines.join('')}`,
    });
    const { wallMs, stderr } = await timeSignalbox(['batch', 'refunds', 'rows.csv', '--out', 'results.csv'], {
      cwd: folder.path,
      env: {
        ARCHMAX_API_BASE_URL: url,
        ARCHMAX_API_KEY: 'none',
        ARCHMAX_MODEL: 'mock',
        NODE_OPTIONS,
        SIGNALBOX_HOME: join(folder.path, 'home'),
        SIGNALBOX_KEYCHAIN: 'off',
      },
    });
    if (calls !== count) throw new Error(`${count} rows made ${calls} model calls.`);
    const work = `A batch of ${count.toLocaleString('en')} rows`;
    rows.push(
      { work, unit: 'ms', signalbox: wallMs },
      { work: `${work}: peak memory`, unit: 'MB', signalbox: Number(/peak-kb (\d+)/.exec(stderr)?.[1]) / 1024 },
    );
  }
  return rows;
}
