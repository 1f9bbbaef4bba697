import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Worker } from 'node:worker_threads';
import type { Environment, Host, Workspace } from '../core.ts';
import { type ErrorData, SignalboxError } from '../pure/errors.ts';
import { service } from '../scope.ts';
import { startWorker } from '../workers.ts';
import { workflowFile } from '../workflow/spec.ts';
import { summariseWorkflows, type WorkflowSummary } from './summaries.ts';
import { validateInWorkspace, type Validation } from './validation.ts';
import { workflowSlugs } from './workflows.ts';

/** About a hundred states, which are read and checked well within a stall that anyone would notice. */
const INLINE_BYTES = 32_000;

type Check = { name: 'list' } | { name: 'validate'; workflow: string; text?: string };
type Result<C extends Check> = C extends { name: 'list' } ? WorkflowSummary[] : Validation;

export interface CheckerSetup {
  root: string;
  kind: Host['kind'];
  env: Environment;
}

export interface CheckRequest {
  check: Check;
  trusted: boolean;
}

export type CheckReply = { result: Result<Check> } | { error: ErrorData };

/** Lists or validates workflows: in a worker when they are large, unless a command is all that this process serves. */
export function checkWorkflows<C extends Check>(workspace: Workspace, check: C): Promise<Result<C>> {
  const inline = workspace.core.host.kind === 'cli' || bytesToRead(workspace, check) <= INLINE_BYTES;
  return (inline ? runCheck(workspace, check) : checkerOf(workspace).run(check)) as Promise<Result<C>>;
}

export function runCheck(workspace: Workspace, check: Check): Promise<Result<Check>> {
  if (check.name === 'list') return summariseWorkflows(workspace);
  return validateInWorkspace(workspace, check.workflow, check.text);
}

/** Every workflow counts, since one is checked against those that it calls. */
function bytesToRead(workspace: Workspace, check: Check): number {
  const sizeOf = (slug: string): number =>
    statSync(join(workspace.root, workflowFile(slug)), { throwIfNoEntry: false })?.size ?? 0;
  const unsaved = (check.name === 'validate' && check.text?.length) || 0;
  return workflowSlugs(workspace).reduce((total, slug) => total + sizeOf(slug), unsaved);
}

/** A thread with its own view of the workspace, and so its own parsed files. It starts again after a failure. */
class Checker implements AsyncDisposable {
  readonly #workspace: Workspace;
  readonly #waiting: PromiseWithResolvers<CheckReply>[] = [];
  #worker?: Worker;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  async run(check: Check): Promise<Result<Check>> {
    const pending = Promise.withResolvers<CheckReply>();
    (this.#worker ??= this.#start()).postMessage({ check, trusted: this.#workspace.trusted } satisfies CheckRequest);
    this.#waiting.push(pending);
    const reply = await pending.promise;
    if ('error' in reply) throw new SignalboxError(reply.error.code, reply.error.message);
    return reply.result;
  }

  #start(): Worker {
    const { root, core } = this.#workspace;
    const workerData: CheckerSetup = { root, kind: core.host.kind, env: { ...core.env } };
    let fault: unknown = new SignalboxError('no-workspace', 'The workspace was closed.');
    return startWorker('workspace/checks', { workerData })
      .on('message', (reply: CheckReply) => this.#waiting.shift()?.resolve(reply))
      .on('error', (error) => (fault = error))
      .on('exit', () => {
        this.#worker = undefined;
        for (const { reject } of this.#waiting.splice(0)) reject(fault);
      });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#worker?.terminate();
  }
}

const checkerOf = service((workspace: Workspace) => new Checker(workspace));
