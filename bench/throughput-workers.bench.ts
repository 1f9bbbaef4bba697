import { type BenchOptions, median, repeat, type Row } from './harness.ts';
import { onPostgres } from './throughput/contenders.ts';
import { setUp } from './throughput/load.ts';

/** The job of `throughput` on Postgres, where the model and each worker's 32 slots bind. The floors are 12 s and 6 s. */
export async function measure({ repeats }: BenchOptions): Promise<Row[]> {
  const rows: Row[] = [];
  for (const workers of [1, 2]) {
    await using rig = await setUp(onPostgres(workers, 32));
    const costs = await repeat(repeats, () => rig.offer({ sessions: 128, atOnce: 128, modelMs: 1000 }));
    const work = `128 sessions at once, on a model that takes 1 s: ${workers === 1 ? 'one worker' : 'two workers'}`;
    rows.push({ work, unit: 'ms', signalbox: median(costs.map(({ wallMs }) => wallMs)) });
  }
  return rows;
}
