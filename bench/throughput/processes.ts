import { spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { QUIET_ENV } from '../harness.ts';

/** Linux counts processor time in hundredths of a second. */
const TICK_MS = 10;

export interface Started extends AsyncDisposable {
  pid: number;
  /** Throws, with all that it has said, if it has ended. */
  check(): void;
}

/** A Node.js process that runs until it is disposed of. */
export function startNode(args: string[], { cwd, env }: SpawnOptions): Started {
  const child = spawn(process.execPath, args, { cwd, env: { ...QUIET_ENV, ...env } });
  const closed = once(child, 'close');
  let said = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (said = (said + text).slice(-4000)));
  return {
    pid: child.pid!,
    check() {
      if (child.exitCode !== null || child.signalCode) throw new Error(`${args.join(' ')} has ended:\n${said}`);
    },
    async [Symbol.asyncDispose]() {
      child.kill();
      await closed;
    },
  };
}

/** The processor time so far of these processes and their children, ended ones included. Linux only. */
export function cpuMsOf(pids: readonly number[]): number {
  let ticks = 0;
  for (const pid of readdirSync('/proc').filter(Number)) {
    const fields = statusOf(pid);
    if (!pids.includes(Number(pid)) && !pids.includes(Number(fields[1]))) continue;
    for (const field of fields.slice(11, 15)) ticks += Number(field);
  }
  return ticks * TICK_MS;
}

function statusOf(pid: string): string[] {
  try {
    return readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)!.split(' ');
  } catch {
    // It ended after it was listed.
    return [];
  }
}
