import { type BenchOptions, median, type Row } from './harness.ts';
import { ON_SQLITE } from './throughput/contenders.ts';
import { type Cost, FAST, setUp } from './throughput/load.ts';

/** The job of `throughput`, in a new workspace and in one that has done it 21,000 times. Both get new processes. */
export async function measure({ repeats }: BenchOptions): Promise<Row[]> {
  await using old = await setUp(ON_SQLITE);
  await old.offer({ ...FAST, sessions: 21_000 });
  const samples: [Cost, Cost][] = [];
  while (samples.length < repeats) {
    await using fresh = await setUp(ON_SQLITE);
    const first = await fresh.offer(FAST);
    await old.restart();
    samples.push([first, await old.offer(FAST)]);
  }
  return ['in a new workspace', 'with 21,000 stored'].map((where, at) => ({
    work: `Processor time for a webhook's session, ${where}`,
    unit: 'ms',
    signalbox: median(samples.map((pair) => pair[at]!.cpuMs)),
  }));
}
