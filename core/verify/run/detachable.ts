import { type ChildProcess, fork } from 'node:child_process';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { service } from '#core/platform/scope.ts';
import { workerFile } from '#core/platform/workers.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { RunOptions, RunRecord } from '../store/records.ts';
import { checkStateDirectory, storeOf } from '../store/verification-store.ts';
import { driveRun, endWhenWritable, type Handover } from './drive.ts';
import { type OwnedRun, submitRun } from './submit.ts';

// A command's Run outlives the command, and so needs a process of its own. To start one takes almost as long as a whole
// Run that has little to do, so the command itself goes on for as long as an interruption would cost nothing.

/** For each Run that may still be this process's: what makes it leave, and resolves once it has. */
const departuresOf = service((_workspace: Workspace) => new Map<string, () => Promise<void>>());

/** Accepts a Run that goes on after this process has ended, provided that `detachRun` was called. */
export async function startDetachableRun(workspace: Workspace, options: RunOptions): Promise<RunRecord> {
  if (workspace.core.host.kind !== 'cli')
    throw new SignalboxError('usage', 'Only the command line can leave a Run in the background.');
  checkStateDirectory(workspace);
  using unused = new DisposableStack();
  // A folder's first Run knows no eval to be brief, so its process starts while the declarations are read.
  const isFirst = storeOf(workspace.core).readRuns(workspace.root, 1, 0).length === 0;
  const early = isFirst ? unused.use(new BackgroundProcess(workspace, options.fingerprintJobs !== 1)) : undefined;
  const submitted = await submitRun(workspace, options);
  const run = structuredClone(submitted.run);
  if (!submitted.plan) return run;

  unused.move();
  const leaving = new AbortController();
  const handedOver = (
    early
      ? early.takeOver({ id: run.id, read: readingOf(submitted) })
      : driveWhileBrief(workspace, submitted, leaving.signal)
  ).catch((error) => endWhenWritable(workspace, run.id, error));
  departuresOf(workspace).set(run.id, () => (leaving.abort(), handedOver));
  return run;
}

/** Resolves once the Run has ended, or no longer needs this process. */
export async function detachRun(workspace: Workspace, id: string): Promise<void> {
  await departuresOf(workspace).get(id)?.();
}

async function driveWhileBrief(workspace: Workspace, owned: OwnedRun, leaving: AbortSignal): Promise<void> {
  if ((await driveRun(workspace, owned, { leaving })) === 'paused')
    await new BackgroundProcess(workspace).takeOver({ id: owned.run.id });
}

/** Without the checks of the stamps, which are in memory that only this process has. */
function readingOf({ plan, hints = new Map() }: OwnedRun): Handover['read'] {
  return { plan, hints: new Map(hints.entries().map(([key, { listings }]) => [key, { listings }])) };
}

/** A detached process that stands by to carry on a Run of this one's. */
class BackgroundProcess implements Disposable {
  readonly #workspace: Workspace;
  readonly #process: ChildProcess;
  readonly #gone: Promise<unknown>;

  /** `hashing` tells it that it will have a whole project to read. */
  constructor(workspace: Workspace, hashing = false) {
    const { core, root } = (this.#workspace = workspace);
    this.#process = fork(workerFile('verify/run/background-run'), [root, ...(hashing ? ['hashing'] : [])], {
      env: { ...core.env, SIGNALBOX_HOME: core.home },
      // A Run is mostly system calls. V8's top compiler and its four threads take more from a small machine than they give.
      execArgv: ['--no-opt', '--v8-pool-size=0'],
      serialization: 'advanced',
      stdio: 'ignore',
      detached: true,
    });
    this.#gone = new Promise((resolve) => this.#process.on('error', resolve).on('disconnect', resolve));
  }

  /** Resolves once it has taken the Run, or else the Run has been ended: a Run is never ownerless. */
  async takeOver(handover: Omit<Handover, 'owner'>): Promise<void> {
    const store = storeOf(this.#workspace.core);
    const taken = new Promise<true>((resolve) => this.#process.once('message', () => resolve(true)));
    this.#process.send({ ...handover, owner: store.owner.id } satisfies Handover);
    if (!(await Promise.race([taken, this.#gone.then(() => false)])))
      store.abandonRun(handover.id, 'OWNER_DIED', 'The background process ended before it had taken the Run.');
    this[Symbol.dispose]();
  }

  /** One that was given no Run leaves. */
  [Symbol.dispose](): void {
    if (this.#process.connected) this.#process.disconnect();
    this.#process.unref();
  }
}
