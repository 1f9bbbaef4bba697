import { type BenchOptions, median, type Row } from './harness.ts';
import { type Contender, ON_SQLITE, rivalsIn } from './throughput/contenders.ts';
import { type Cost, FAST, type Load, setUp } from './throughput/load.ts';

const SLOW: Load = { sessions: 500, atOnce: 500, modelMs: 2000 };

/** A webhook starts a session, which calls a model three times and writes two files. */
export async function measure({ peers, repeats }: BenchOptions): Promise<Row[]> {
  const rivals = peers ? rivalsIn(peers) : [];
  const samples = new Map<Contender, Record<'fast' | 'slow', Cost>[]>([ON_SQLITE, ...rivals].map((one) => [one, []]));
  // Contenders take turns, so that a slow spell of the machine falls on all of them.
  for (let round = 0; round < repeats; round++) {
    for (const [contender, taken] of samples) {
      await using rig = await setUp(contender);
      taken.push({ fast: await rig.offer(FAST), slow: await rig.offer(SLOW) });
    }
  }

  const row = (work: string, load: 'fast' | 'slow', figure: keyof Cost): Row => {
    const of = (contender: Contender): number => median(samples.get(contender)!.map((one) => one[load][figure]));
    const compared = Object.fromEntries(rivals.map((rival) => [rival.name, of(rival)]));
    return { work, unit: 'ms', signalbox: of(ON_SQLITE), peers: compared };
  };
  return [
    row('500 sessions, 32 at once, on an instant model', 'fast', 'wallMs'),
    row('Processor time for each', 'fast', 'cpuMs'),
    row('500 at once, on a model that takes 2 s', 'slow', 'wallMs'),
  ];
}
