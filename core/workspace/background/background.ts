import type { Worker } from 'node:worker_threads';
import { type ErrorData, SignalboxError } from '#core/domain/basics/errors.ts';
import type { Tasks } from '#core/features/background/background.worker.ts';
import type { Environment } from '#core/platform/environment.ts';
import { service } from '#core/platform/scope.ts';
import { startWorker } from '#core/platform/workers.ts';
import type { Host, Workspace } from '../core.ts';

/** About a hundred states, which are read and checked well within a stall that anyone would notice. */
const INLINE_YAML_BYTES = 32_000;

export interface Setup {
  root: string;
  kind: Host['kind'];
  env: Environment;
}

export interface Request {
  task: keyof Tasks;
  args: unknown[];
  trusted: boolean;
}

export type Reply = { result: unknown } | { error: ErrorData };

type ArgumentsOf<Task> = Task extends (workspace: Workspace, ...args: infer Args) => unknown ? Args : never;

/** Runs a task of `background.worker.ts` off the main thread. Tasks run one at a time, in order. */
export async function inBackground<Name extends keyof Tasks>(
  workspace: Workspace,
  task: Name,
  ...args: ArgumentsOf<Tasks[Name]>
): Promise<Awaited<ReturnType<Tasks[Name]>>> {
  if (workspace.closing.aborted) throw closed();
  const reply = await backgroundOf(workspace).ask({ task, args, trusted: workspace.trusted });
  if ('error' in reply) throw new SignalboxError(reply.error.code, reply.error.message);
  return reply.result as never;
}

/** Whether this much YAML is for the background. It never is when a command is all that the process serves. */
export function isLargeYaml(workspace: Workspace, bytes: number): boolean {
  return workspace.core.host.kind !== 'cli' && bytes > INLINE_YAML_BYTES;
}

function closed(): SignalboxError {
  return new SignalboxError('no-workspace', 'The workspace was closed.');
}

/** A thread with its own view of the workspace: its own parsed files and journal connection. It starts again after a failure. */
class Background implements AsyncDisposable {
  readonly #workspace: Workspace;
  readonly #waiting: PromiseWithResolvers<Reply>[] = [];
  #worker?: Worker;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  ask(request: Request): Promise<Reply> {
    const pending = Promise.withResolvers<Reply>();
    (this.#worker ??= this.#start()).postMessage(request);
    this.#waiting.push(pending);
    return pending.promise;
  }

  #start(): Worker {
    const { root, core } = this.#workspace;
    const workerData: Setup = { root, kind: core.host.kind, env: { ...core.env } };
    let fault: unknown = closed();
    return startWorker('features/background/background', { workerData })
      .on('message', (reply: Reply) => this.#waiting.shift()?.resolve(reply))
      .on('error', (error) => (fault = error))
      .on('exit', () => {
        this.#worker = undefined;
        for (const { reject } of this.#waiting.splice(0)) reject(fault);
      });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    // To end a thread inside a native call, such as SQLite's, can end the process.
    await Promise.allSettled(this.#waiting.map(({ promise }) => promise));
    await this.#worker?.terminate();
  }
}

const backgroundOf = service((workspace: Workspace) => new Background(workspace));
