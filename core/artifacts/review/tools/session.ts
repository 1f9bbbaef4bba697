import { rm } from 'node:fs/promises';
import { spawn } from 'cross-spawn';
import type { Core } from '../../../core.ts';
import { Capture, cleanOutput } from '../../../process/output.ts';
import { describeEnding } from '../../../process/run.ts';
import { stopTree } from '../../../process/tree.ts';
import { SignalboxError } from '../../../pure/errors.ts';
import type { Artifact } from '../../model.ts';
import { jsonInvocation, opaque } from './command.ts';
import type { ToolContext } from './context.ts';
import { TEXT_BYTES } from './output.ts';
import {
  makeSessionFolder,
  runStop,
  saveRecord,
  sessionDirIn,
  type SessionRecord,
  startTimeOf,
  stepFolders,
} from './session-records.ts';

/** A harness that the bound tools of one review share. It starts on first use, and never again. */
export class ToolSession {
  readonly #core: Core;
  readonly #context: ToolContext;
  readonly #owner: Artifact;
  readonly #name: string;
  /** Unwinds in the order that cleanup needs: `stop`, then what is left running, then the folder. */
  readonly #cleanup = new AsyncDisposableStack();
  /** Aborts, with the error for callers, when the harness is no longer alive. */
  readonly #ended = new AbortController();
  #ready?: Promise<string>;

  constructor(core: Core, context: ToolContext, owner: Artifact, name: string) {
    this.#core = core;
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
    const folder = makeSessionFolder(this.#core);
    this.#cleanup.defer(() => rm(folder, { recursive: true, force: true }));
    const [start, stop] = [
      stepFolders(folder, 'start', root, context.env),
      stepFolders(folder, 'stop', root, context.env),
    ];
    const { command, args, cwd, stdin } = jsonInvocation(context, this.#owner, declared.start, start, {});
    const record: SessionRecord = {
      version: 1,
      root,
      stop: jsonInvocation(context, this.#owner, declared.stop, stop, {}),
    };
    saveRecord(this.#core, folder, record);

    const child = spawn(command, args, {
      cwd,
      env: start.env,
      detached: process.platform !== 'win32',
      windowsHide: true,
    });
    const { promise: ready, resolve } = Promise.withResolvers<void>();
    const stderr = new Capture(TEXT_BYTES);
    const end = (cause: string): void => {
      const message = `The tool session "${this.#name}" is not running, and is not started again.`;
      this.#ended.abort(opaque(message, `${cause}\n${cleanOutput(stderr.bytes)}`));
      resolve();
    };
    child.on('error', (error) => end(error.message));
    child.on('exit', (code, signal) => end(`Its start command ended with ${signal ?? `code ${code}`}.`));
    child.stdout?.on('data', (chunk: Buffer) => chunk.includes('\n') && resolve());
    child.stderr?.on('data', (chunk: Buffer) => stderr.add(chunk));
    child.stdin?.on('error', () => {}).end(stdin);
    context.signal.addEventListener('abort', () => end('The review ended.'), { once: true });

    if (child.pid !== undefined) {
      this.#cleanup.defer(async () => {
        await stopTree(child);
        for (const stream of child.stdio) stream?.destroy();
      });
      this.#cleanup.defer(() => this.#stop(folder, record));
      saveRecord(this.#core, folder, {
        ...record,
        leader: { pid: child.pid, startedAt: await startTimeOf(child.pid) },
      });
    }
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
