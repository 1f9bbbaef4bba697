import { type ChildProcess, execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

/** How long a process gets between being asked to stop and being made to. */
export const GRACE_MS = 1000;
const POLL_MS = 10;

/** Stops a process that leads its own group, and whatever it started. */
export async function stopTree(child: Pick<ChildProcess, 'pid' | 'exitCode'>): Promise<void> {
  const { pid } = child;
  if (pid === undefined) return;
  if (process.platform === 'win32') {
    // Once the leader has gone, its id may belong to a stranger.
    if (child.exitCode !== null) return;
    await new Promise((done) => execFile('taskkill', ['/pid', `${pid}`, '/t', '/f'], { windowsHide: true }, done));
    return;
  }
  if (!signalGroup(pid, 'SIGTERM')) return;
  const deadline = performance.now() + GRACE_MS;
  while (performance.now() < deadline) {
    await sleep(POLL_MS);
    if (!signalGroup(pid, 0)) return;
  }
  signalGroup(pid, 'SIGKILL');
}

/** Whether the group had a member to receive the signal. */
function signalGroup(leader: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-leader, signal);
  } catch {
    return false;
  }
}
