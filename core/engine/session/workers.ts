import type { Disposition, Outcome } from '#core/domain/session/outcome.ts';
import type { Session } from '#core/domain/session/session.ts';
import { service } from '#core/platform/scope.ts';
import type { Need, Workspace } from '#core/workspace/core.ts';
import type { Runner } from './runner.ts';

/** What sessions need to know of the workers, where a workspace is on several machines. */
export interface Workers {
  /** The root sessions that no living worker could take, each with how to start one that can. */
  readonly unserved: ReadonlyMap<string, string>;
  /** Where this process caches a session's files. */
  folderOf(session: Session): string;
  /** Whether the caller is doing this root session's job. An input from anyone else leaves the session to a worker. */
  isJobOf(root: string): boolean;
  /** How a session that was left to them next parks or finishes. */
  outcomeOf(root: string, disposition: Disposition): Promise<Outcome>;
  isAtWork(root: string): Promise<boolean>;
  anyHas(need: Need): Promise<boolean>;
  /** Throws `elsewhere` if this worker lacks something that the session needs, or the mount of any of `evidence`. */
  admit(runner: Runner, evidence?: readonly string[]): void;
  /** Throws unless the runner's job is still its own: the process may have been frozen since it last committed. */
  confirmJob(runner: Runner): Promise<void>;
}

const slotOf = service((_workspace: Workspace): { workers?: Workers } => ({}));

export function provideWorkers(workspace: Workspace, workers: Workers): void {
  slotOf(workspace).workers = workers;
}

export function workersOf(workspace: Workspace): Workers | undefined {
  return workspace.machine && slotOf(workspace).workers;
}
