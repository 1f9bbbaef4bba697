import { type ChildProcess, fork } from 'node:child_process';
import type { Handover } from '#core/verify/run/drive.ts';
import { storeOf } from '#core/verify/store/verification-store.ts';
import type { CommandLine } from '../command-line.ts';

/** A detached process that stands by to carry on a Run of this one's, and so lets the Run outlive it. */
export class Successor implements Disposable {
  /** Resolves when it has left, as it does at the Run's end. */
  readonly gone: Promise<unknown>;
  readonly #line: CommandLine;
  readonly #process: ChildProcess;

  /** `hashing` tells it that it will have a whole project to read. */
  constructor(line: CommandLine, { hashing = false }: { hashing?: boolean } = {}) {
    const { core, workspace } = (this.#line = line);
    const args = ['runs', 'carry', '--repo', workspace.root, ...(hashing ? ['--hashing'] : [])];
    this.#process = fork(process.argv[1] ?? '', args, {
      env: { ...core.env, SIGNALBOX_HOME: core.home },
      // A Run is mostly system calls. V8's top compiler and its four threads take more from a small machine than they give.
      execArgv: ['--no-opt', '--v8-pool-size=0'],
      serialization: 'advanced',
      stdio: 'ignore',
      detached: true,
    });
    this.gone = new Promise((resolve) => this.#process.on('error', resolve).on('disconnect', resolve));
  }

  /** Resolves once it has taken the Run, or else the Run has been ended: a Run is never ownerless. */
  async takeOver(handover: Omit<Handover, 'owner'>): Promise<void> {
    const store = storeOf(this.#line.core);
    const taken = new Promise<true>((resolve) => this.#process.once('message', () => resolve(true)));
    this.#process.send({ ...handover, owner: store.owner.id } satisfies Handover);
    if (!(await Promise.race([taken, this.gone.then(() => false)])))
      store.abandonRun(handover.id, 'OWNER_DIED', 'The background process ended before it had taken the Run.');
  }

  /** One that was given no Run leaves. */
  [Symbol.dispose](): void {
    if (this.#process.connected) this.#process.disconnect();
    this.#process.unref();
  }
}
