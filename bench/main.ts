// npm run bench -- [topic...] [--no-peers] [--repeats N]
import { globSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { type Benchmark, installPeers, type Row } from './harness.ts';

const { values, positionals } = parseArgs({
  options: { peers: { type: 'boolean', default: true }, repeats: { type: 'string', default: '5' } },
  allowPositionals: true,
  allowNegative: true,
});
const available = globSync('*.bench.ts', { cwd: import.meta.dirname }).map((file) => file.replace('.bench.ts', ''));
const options = { peers: values.peers ? installPeers() : undefined, repeats: Number(values.repeats) };

function amount(value: number, unit: Row['unit']): string {
  const digits = value.toLocaleString('en-US', { maximumFractionDigits: value < 10 ? 2 : 0 });
  return unit === 'count' ? digits : `${digits} ${unit}`;
}

function format({ work, unit, signalbox, peers = {} }: Row): string {
  const compared = Object.entries(peers).map(
    ([name, value]) => `${name} ${amount(value, unit)} (${(value / signalbox).toFixed(1)}×)`,
  );
  return `| ${work} | ${amount(signalbox, unit)} | ${compared.join('; ')} |`;
}

for (const topic of positionals.length > 0 ? positionals : available.sort()) {
  const benchmark: Benchmark = await import(`./${topic}.bench.ts`);
  const rows = await benchmark.measure(options);
  console.log(`\n### ${topic}\n\n| Work | Signalbox | Peers (ratio) |\n|---|--:|---|\n${rows.map(format).join('\n')}`);
}
