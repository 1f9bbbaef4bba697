import { type BenchOptions, median, type Row } from './harness.ts';
import { type Contender, ON_SQLITE, onPostgres, rivalsIn } from './throughput/contenders.ts';
import { type Cost, FAST, type Load, setUp } from './throughput/load.ts';

const SLOW: Load = { sessions: 500, atOnce: 500, modelMs: 2000 };

/** A webhook starts a session, which calls a model three times and writes two files. */
export async function measure({ peers, repeats }: BenchOptions): Promise<Row[]> {
  const rivals = peers ? rivalsIn(peers) : [];
  const [quickest, oneWorker] = [rivals.slice(0, 1), onPostgres(1, 500)];
  const samples: { contender: Contender; load: Load; cost: Cost }[] = [];
  // Contenders take turns, so that a slow spell of the machine falls on all of them.
  for (let round = 0; round < repeats; round++) {
    for (const contender of [ON_SQLITE, oneWorker, ...rivals]) {
      await using rig = await setUp(contender);
      for (const load of [ON_SQLITE, ...quickest].includes(contender) ? [FAST, SLOW] : [FAST])
        samples.push({ contender, load, cost: await rig.offer(load) });
    }
  }

  function row(work: string, [own, ...others]: Contender[], load: Load, figure: keyof Cost): Row {
    const of = (contender?: Contender): number =>
      median(samples.flatMap((one) => (one.contender === contender && one.load === load ? one.cost[figure] : [])));
    return {
      work,
      unit: 'ms',
      signalbox: of(own),
      peers: Object.fromEntries(others.map((one) => [one.name, of(one)])),
    };
  }
  return [
    row('500 sessions, 32 at once, on an instant model', [ON_SQLITE, ...rivals], FAST, 'wallMs'),
    row('Processor time for each', [ON_SQLITE, ...rivals], FAST, 'cpuMs'),
    row('500 at once, on a model that takes 2 s', [ON_SQLITE, ...quickest], SLOW, 'wallMs'),
    row('On Postgres, with one worker: 500 sessions, 32 at once', [oneWorker, ...rivals], FAST, 'wallMs'),
    row('On Postgres: processor time for each', [oneWorker, ...rivals], FAST, 'cpuMs'),
  ];
}
