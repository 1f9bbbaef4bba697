import { codeOf, messageOf } from '#core/domain/basics/errors.ts';
import { service } from '#core/platform/scope.ts';
import { WorkerPool } from '#core/platform/worker-pool.ts';
import type { Core } from '#core/workspace/core.ts';
import { fileError } from './agent-files.ts';
import type { scans } from './scans.ts';

type Scans = typeof scans;

const TIMEOUT_MS = 30_000;

const poolOf = service<Core, WorkerPool<unknown, unknown>>(() => new WorkerPool('adapters/tools/files/scans'));

/** Runs one of `scans` in a worker. */
export async function scan<Name extends keyof Scans>(
  core: Core,
  name: Name,
  input: Parameters<Scans[Name]>[0],
  signal: AbortSignal,
): Promise<Awaited<ReturnType<Scans[Name]>>> {
  try {
    const output = await poolOf(core).run({ name, input }, { timeoutMs: TIMEOUT_MS, signal });
    return output as never;
  } catch (error) {
    signal.throwIfAborted();
    if (codeOf(error) !== 'timeout') throw codeOf(error) === undefined ? fileError(messageOf(error)) : error;
    throw fileError(`Gave up after ${TIMEOUT_MS / 1000} s. Give a narrower path or a simpler pattern.`);
  }
}
