import { type BenchOptions, median, repeat, type Row, scratch, timeSignalbox } from './harness.ts';

/** A chain in which every second state also leads back, each with a position and a guarded grant. */
function chainOf(states: number): string {
  const edge = (to: number, when: string): string => `      - to: step-${to}\n        description: ${when}\n`;
  const steps = Array.from({ length: states - 1 }, (_, n) =>
    [
      `  step-${n}:\n    title: Step ${n}\n`,
      `    instructions: Check part ${n} of the order, and write down what you found.\n`,
      n === 0 ? '    triggers: { manual: }\n' : '',
      `    metadata: { x: ${(n % 40) * 280}, y: ${Math.floor(n / 40) * 160} }\n`,
      `    tools:\n      allow:\n        - { tool: write_file, paths: ["reports/part-${n}/**"] }\n`,
      `    transitions:\n${edge(n + 1, 'The part is in order.')}`,
      n % 2 === 1 ? edge(n - 1, 'The part before needs another look.') : '',
    ].join(''),
  );
  return `instructions: Check each part of the order.\nstates:\n${steps.join('')}  step-${states - 1}:\n`;
}

export async function measure({ repeats }: BenchOptions): Promise<Row[]> {
  const rows: Row[] = [];
  for (const states of [10, 1000, 10_000]) {
    using folder = scratch({ 'workflows/chain/workflow.yaml': chainOf(states) });
    const times = await repeat(repeats, async () => (await timeSignalbox(['validate'], { cwd: folder.path })).wallMs);
    rows.push({ work: `Validate ${states.toLocaleString('en')} states`, unit: 'ms', signalbox: median(times) });
  }
  return rows;
}
