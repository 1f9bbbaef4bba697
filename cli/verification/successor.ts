import { type ChildProcess, spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { abandonRun, controlOf } from '#core/artifacts/store/runs.ts';
import { storeOf } from '#core/artifacts/store/store.ts';
import type { CommandLine } from '../command-line.ts';

const PATIENCE_MS = 60_000;

/** A detached process that stands by to carry on a Run of this one's. Given none, it leaves. */
export class Successor implements Disposable {
  readonly #line: CommandLine;
  readonly #process: ChildProcess;
  #hasLeft = false;

  constructor(line: CommandLine) {
    const { core, workspace } = (this.#line = line);
    const args = [...process.argv.slice(1, 2), 'runs', 'adopt', storeOf(core).owner.id, '--repo', workspace.root];
    const env = { ...core.env, SIGNALBOX_HOME: core.home };
    const leave = (): void => void (this.#hasLeft = true);
    this.#process = spawn(process.execPath, args, { env, stdio: ['pipe', 'ignore', 'ignore'], detached: true });
    this.#process.on('error', leave).on('exit', leave).unref();
    this.#process.stdin?.on('error', leave);
  }

  /** Resolves once it has taken the Run, or the Run has been ended: a Run is never ownerless. */
  async takeOver(runId: string): Promise<void> {
    const store = storeOf(this.#line.core);
    const deadline = performance.now() + PATIENCE_MS;
    this.#process.stdin?.end(runId);
    while (controlOf(store, runId)?.owner === store.owner.id) {
      if (this.#hasLeft || performance.now() > deadline)
        return abandonRun(store, runId, 'OWNER_DIED', 'No background process took the Run over.');
      await sleep(10);
    }
  }

  [Symbol.dispose](): void {
    this.#process.stdin?.end();
  }
}
