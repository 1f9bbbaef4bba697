import { setTimeout as sleep } from 'node:timers/promises';
import { orNothing } from '#core/domain/basics/errors.ts';
import { stopOnExit } from './watchdog.ts';

/** How long a process gets between being asked to stop and being made to. */
export const GRACE_MS = 1000;
const POLL_MS = 10;

/** A child and whatever it started. Until it is disposed of, it ends when this process does, even if that is killed. */
export interface Tree extends Disposable {
  isAlive(): boolean;
  interrupt(): void;
  kill(): void;
}

/** Takes hold of a child that has just started, and gives the way to stop its tree. Call that once. */
export type HoldTree = (pid: number | undefined) => () => Promise<void>;

/** Get this before the child starts: on Windows, what a child starts before it is held stays outside its tree. */
export async function treeHolder(): Promise<HoldTree> {
  const treeOf = process.platform === 'win32' ? (await import('./windows-job.ts')).jobFor : groupOf;
  return (pid) => {
    const tree = pid === undefined ? undefined : treeOf(pid);
    return async () => tree && stop(tree);
  };
}

async function stop(held: Tree): Promise<void> {
  using tree = held;
  if (!tree.isAlive()) return;
  tree.interrupt();
  const deadline = performance.now() + GRACE_MS;
  while (performance.now() < deadline) {
    await sleep(POLL_MS);
    if (!tree.isAlive()) return;
  }
  tree.kill();
}

/** On Unix, the child leads a process group of its own. */
function groupOf(leader: number): Tree {
  const signal = (name: NodeJS.Signals | 0): boolean => orNothing(() => process.kill(-leader, name)) ?? false;
  return {
    ...stopOnExit(leader),
    isAlive: () => signal(0),
    interrupt: () => signal('SIGTERM'),
    kill: () => signal('SIGKILL'),
  };
}
