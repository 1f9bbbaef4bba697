import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { trustOf } from '#core/features/trust/trust.ts';
import { Core, type Workspace } from '#core/workspace/core.ts';
import { type BenchOptions, LAUNCHER, median, QUIET_ENV, repeat, type Row, scratch } from './harness.ts';

const DECLARATION =
  'name = "a"\n[evals.t]\ntitle = "T"\nprofile = { kind = "runtime", command = "node", args = ["t.js"] }\n';
const TRUST_CHECKS = 1000;

/** 200 Artifacts of 100 files each. */
function largeTree(): Record<string, string> {
  const files = Array.from({ length: 20_000 }, (_, n) => [`${n % 200}/${n < 200 ? 'index.artf' : n}`, DECLARATION]);
  return Object.fromEntries(files);
}

async function timeServe(root: string, home: string): Promise<number> {
  const began = performance.now();
  const server = spawn(process.execPath, [LAUNCHER, 'serve', '--port', '0'], {
    cwd: root,
    env: { ...QUIET_ENV, SIGNALBOX_HOME: home },
  });
  await once(server.stdout, 'data');
  const ms = performance.now() - began;
  server.kill();
  await once(server, 'close');
  return ms;
}

async function timeChange({ core, root }: Workspace): Promise<number> {
  const seen = Promise.withResolvers<void>();
  const unsubscribe = core.events.subscribe(
    (event) => event.type === 'changed' && event.key === '7/207' && seen.resolve(),
  );
  const began = performance.now();
  writeFileSync(join(root, '7/207'), String(began));
  await seen.promise;
  unsubscribe();
  return performance.now() - began;
}

export async function measure({ repeats }: BenchOptions): Promise<Row[]> {
  using home = scratch();
  using empty = scratch();
  using large = scratch(largeTree());
  const row = (work: string, signalbox: number): Row => ({ work, unit: 'ms', signalbox });
  const rows = [
    row('serve, to its address', median(await repeat(repeats, () => timeServe(empty.path, home.path)))),
    row('serve on 20,000 files, to its address', median(await repeat(repeats, () => timeServe(large.path, home.path)))),
  ];

  const core = new Core({ kind: 'desktop', trusts: () => false }, { SIGNALBOX_HOME: home.path });
  const workspace = core.open(large.path);
  const stalls = monitorEventLoopDelay({ resolution: 1 });
  stalls.enable();
  const opening = performance.now();
  const trust = trustOf(workspace);
  await trust.ready;
  rows.push(row('watch 20,000 files and read their 200 declarations', performance.now() - opening));
  rows.push(row('longest main-thread stall meanwhile', stalls.max / 1e6));
  stalls.disable();
  rows.push(row('a saved file among 20,000, to its event', median(await repeat(repeats, () => timeChange(workspace)))));

  await trust.grant();
  const checking = performance.now();
  for (let done = 0; done < TRUST_CHECKS; done++) if (!trust.holds) throw new Error('The folder lost its trust.');
  rows.push(row('1,000 trust checks', performance.now() - checking));
  await core.close();
  return rows;
}
