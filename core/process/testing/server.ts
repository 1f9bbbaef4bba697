import { expectManyCommands } from '../fork-server.ts';
import { runProcess } from '../run.ts';

export async function parentOfCommands() {
  const { stdout } = await runProcess({ command: '/bin/sh', args: ['-c', 'echo $PPID'], cwd: '/', env: {} });
  return Number(stdout);
}

/** Resolves with the fork server's process id, once commands go through it. */
export async function reachServer() {
  expectManyCommands();
  let parent = process.pid;
  while (parent === process.pid) parent = await parentOfCommands();
  return parent;
}
