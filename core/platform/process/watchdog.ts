import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';

/** Finds the system's own programs, whatever the user's `PATH`. The last is where NixOS keeps them. */
const SYSTEM_ENV = { PATH: '/usr/bin:/bin:/run/current-system/sw/bin' };

/**
 * Reads to the end of a pipe that only this process holds, then stops the groups on the last line. That line's last
 * word is dropped, so that an id which was cut short is never taken for another.
 */
const SCRIPT = `line=" $(tail -n 1)"; set -- \${line% *}; [ $# = 0 ] && exit
kill -s TERM -- "$@"; sleep 1; kill -s KILL -- "$@"`;

// One for the whole process, however many cores it holds: it is the process's death that it waits for.
const groups = new Set<number>();
let pipe: Socket | undefined;
let dueReport: NodeJS.Immediate | undefined;

/**
 * Has the group that `leader` leads stopped when this process ends, even if that is killed outright. Dispose of it once
 * the group has gone.
 */
export function stopOnExit(leader: number): Disposable {
  groups.add(leader);
  report();
  return {
    [Symbol.dispose]() {
      groups.delete(leader);
      // In a Run, the next start usually comes first and says it too.
      dueReport ??= setImmediate(report);
    },
  };
}

function report(): void {
  clearImmediate(dueReport);
  dueReport = undefined;
  pipe ??= startWatchdog();
  pipe?.write(`${[...groups].map((leader) => `-${leader} `).join('')}.\n`);
}

function startWatchdog(): Socket | undefined {
  const forget = (): void => (pipe = undefined);
  const watchdog = spawn('/bin/sh', ['-c', SCRIPT], {
    cwd: '/',
    env: SYSTEM_ENV,
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  watchdog.on('error', forget).on('exit', forget).unref();
  // There is no pipe when the system is out of handles.
  return (watchdog.stdin as Socket | undefined)?.on('error', () => {}).unref();
}
