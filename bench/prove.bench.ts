import { guaranteeTable } from '#core/domain/guarantees/table.ts';
import type { World } from '#core/domain/proof/model.ts';
import { prove } from '#core/domain/proof/prove.ts';
import { effectsOf } from '#core/domain/proof/safety.ts';
import { parseWorkflow } from '#core/domain/workflow/parse.ts';
import { type BenchOptions, median, repeat, type Row, scratch, timeSignalbox } from './harness.ts';

const CONFIG = `[mounts.ledger]\npath = "."\nwritable = true\n
[[guarantees]]\nworkflow = "chain"\ntool = "bank__pay"\nafter = "approval"\n`;

const GUARANTEES = {
  after: { tool: 'bank__pay', after: 'approval' },
  'after, for writes': { writes: 'ledger/**', after: 'approval' },
  after_reading: { tool: 'bank__pay', after_reading: 'scratchpad/**' },
};

/** The worst case: each state has grants of its own, and the guarantee holds, so all of them must be looked at. */
function chainOf(states: number): string {
  const edge = (to: string, type = 'none'): object => ({ to, type, description: `On to ${to}.` });
  const steps = Array.from({ length: states - 2 }, (_, n) => [
    `step-${n}`,
    {
      ...(n === 0 && { triggers: { manual: null } }),
      on_error: `step-${Math.floor(n / 2)}`,
      tools: { allow: [{ tool: 'write_file', paths: [`reports/part-${n}/**`] }] },
      transitions: [edge(n === states - 3 ? 'approval' : `step-${n + 1}`), edge(`step-${Math.floor(n / 3)}`)],
    },
  ]);
  const approval = {
    type: 'human',
    instructions: 'Decide.',
    transitions: [edge('pay', 'approve'), edge('step-0', 'reject')],
  };
  const pay = { tools: { allow: ['bank__pay'] }, mounts: { allow: [{ mount: 'ledger', access: 'read_write' }] } };
  return JSON.stringify({ states: { ...Object.fromEntries(steps), approval, pay } }, null, 1);
}

export async function measure({ repeats }: BenchOptions): Promise<Row[]> {
  const rows: Row[] = [];
  const ledger = {
    name: 'ledger',
    source: '/',
    kind: 'folder',
    writable: true,
    governed: true,
    searchable: true,
  } as const;
  const catalog = { skills: [], mounts: [ledger], toolPaths: {}, mcpServers: ['bank'], limits: { delegationDepth: 3 } };
  const world: World = { catalog, decisions: {}, workflow: () => undefined, script: () => undefined };
  for (const states of [1000, 10_000]) {
    const text = chainOf(states);
    const size = `${states.toLocaleString('en')} states`;
    const workflow = parseWorkflow(text, 'chain').workflow!;
    const time = async (work: string, act: () => unknown): Promise<void> => {
      const times = await repeat(repeats, async () => {
        const before = process.threadCpuUsage();
        act();
        const { user, system } = process.threadCpuUsage(before);
        return (user + system) / 1000;
      });
      rows.push({ work: `${work} (CPU)`, unit: 'ms', signalbox: median(times) });
    };
    for (const [kind, table] of Object.entries(GUARANTEES)) {
      const guarantee = guaranteeTable.parse({ workflow: 'chain', ...table });
      await time(`Prove ${size}: ${kind}`, () => prove(world, workflow, [guarantee]));
    }
    await time(`List the effects of ${size}`, () => effectsOf(world, workflow));
    using folder = scratch({ 'workflows/chain/workflow.yaml': text, 'signalbox.toml': CONFIG });
    const times = await repeat(repeats, async () => (await timeSignalbox(['prove'], { cwd: folder.path })).wallMs);
    rows.push({ work: `signalbox prove, ${size}`, unit: 'ms', signalbox: median(times) });
  }
  return rows;
}
