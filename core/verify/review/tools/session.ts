import { rm } from 'node:fs/promises';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { cleanOutput } from '#core/platform/process/output.ts';
import { describeEnding, runProcess } from '#core/platform/process/run.ts';
import type { Artifact } from '../../declarations/model.ts';
import { jsonInvocation, opaque } from './command.ts';
import type { ToolContext } from './context.ts';
import { TEXT_BYTES } from './output.ts';
import {
  makeSessionFolder,
  runStop,
  saveRecord,
  sessionDirIn,
  type SessionRecord,
  stepFolders,
} from './session-records.ts';

/** A harness that the bound tools of one review share. It starts on first use, and never again. */
export class ToolSession {
  readonly #context: ToolContext;
  readonly #owner: Artifact;
  readonly #name: string;
  /** Unwinds in the order that cleanup needs: `stop`, then what is left running, then the folder. */
  readonly #cleanup = new AsyncDisposableStack();
  /** Aborts, with the error for callers, when the harness is no longer alive. */
  readonly #ended = new AbortController();
  #ready?: Promise<string>;

  constructor(context: ToolContext, owner: Artifact, name: string) {
    this.#context = context;
    this.#owner = owner;
    this.#name = name;
  }

  /** Runs a bound call once the harness is ready. Its `signal` also aborts if the harness ends meanwhile. */
  async use<T>(call: (sessionDir: string, signal: AbortSignal) => Promise<T>): Promise<T> {
    const ended = this.#ended.signal;
    const sessionDir = await (this.#ready ??= this.#start());
    ended.throwIfAborted();
    return call(sessionDir, AbortSignal.any([this.#context.signal, ended])).finally(() => ended.throwIfAborted());
  }

  /** Throws `cleanup-failed` when `stop` does not succeed. The rest of the cleanup happens even then. */
  close(): Promise<void> {
    return this.#cleanup.disposeAsync();
  }

  async #start(): Promise<string> {
    const context = this.#context;
    const { root } = context.project;
    const declared = this.#owner.agentSessions[this.#name];
    if (!declared) throw new Error(`The session "${this.#name}" is not declared.`);
    const folder = makeSessionFolder(context.core);
    this.#cleanup.defer(() => rm(folder, { recursive: true, force: true }));
    const [start, stop] = [
      stepFolders(folder, 'start', root, context.env),
      stepFolders(folder, 'stop', root, context.env),
    ];
    const invocation = jsonInvocation(context, this.#owner, declared.start, start, {});
    const record: SessionRecord = {
      version: 1,
      root,
      stop: jsonInvocation(context, this.#owner, declared.stop, stop, {}),
    };
    saveRecord(context.core, folder, record);

    const { promise: ready, resolve } = Promise.withResolvers<void>();
    const end = (cause: string): void => {
      this.#ended.abort(opaque(`The tool session "${this.#name}" is not running, and is not started again.`, cause));
      resolve();
    };
    context.signal.addEventListener('abort', () => end('The review ended.'), { once: true });
    // The harness outlasts a cancelled review, until `stop` has had its turn.
    const kill = new AbortController();
    let unstarted = false;
    const harness = runProcess({
      ...invocation,
      env: start.env,
      signal: kill.signal,
      captureBytes: TEXT_BYTES,
      onOutput: (stream, chunk) => stream === 'stdout' && chunk.includes('\n') && resolve(),
    }).then(({ ending, stderr }) => {
      unstarted = ending.kind === 'unstarted';
      end(`${describeEnding(ending)}\n${cleanOutput(stderr)}`);
    });
    this.#cleanup.defer(() => {
      kill.abort();
      return harness;
    });
    this.#cleanup.defer(() => (unstarted ? undefined : this.#stop(folder, record)));
    await ready;
    return sessionDirIn(folder);
  }

  async #stop(folder: string, record: SessionRecord): Promise<void> {
    const ending = await runStop(folder, record, this.#context.env);
    if (ending.kind === 'exited' && ending.exitCode === 0) return;
    throw new SignalboxError(
      'cleanup-failed',
      `The tool session "${this.#name}" did not stop. ${describeEnding(ending)}`,
    );
  }
}
