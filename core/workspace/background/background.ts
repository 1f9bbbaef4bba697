import type { Environment } from '#core/platform/environment.ts';
import { service } from '#core/platform/scope.ts';
import { WorkerPool } from '#core/platform/worker-pool.ts';
import type { Host, Machine, Workspace } from '../core.ts';

/** About a hundred states, which are read and checked well within a stall that anyone would notice. */
const INLINE_YAML_BYTES = 32_000;

export interface Setup {
  root: string;
  kind: Host['kind'];
  env: Environment;
  machine?: Machine;
}

export interface Request {
  task: keyof Tasks;
  args: unknown[];
  trusted: boolean;
}

/** The tasks by name. The worker that serves them fills this in. */
export interface Tasks {}

type ArgumentsOf<Task> = Task extends (workspace: Workspace, ...args: infer Args) => unknown ? Args : never;

/** Runs a task of `background.worker.ts` off the main thread. Tasks run one at a time, in order. */
export async function inBackground<Name extends keyof Tasks>(
  workspace: Workspace,
  task: Name,
  ...args: ArgumentsOf<Tasks[Name]>
): Promise<Awaited<ReturnType<Tasks[Name]>>> {
  return (await backgroundOf(workspace).run({ task, args, trusted: workspace.trusted })) as never;
}

/** Whether this much YAML is for the background. It never is when a command is all that the process serves. */
export function isLargeYaml(workspace: Workspace, bytes: number): boolean {
  return workspace.core.host.kind !== 'cli' && bytes > INLINE_YAML_BYTES;
}

/** A thread with its own view of the workspace: its own parsed files and journal connection. */
const backgroundOf = service(({ root, core, machine }: Workspace) => {
  const workerData: Setup = { root, kind: core.host.kind, env: { ...core.env }, machine };
  return new WorkerPool<Request, unknown>('features/background/background', { keepsState: true, workerData });
});
