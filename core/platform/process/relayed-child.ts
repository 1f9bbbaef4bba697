import { spawn } from 'node:child_process';
import { EventEmitter } from 'node:events';
import type { Duplex } from 'node:stream';
import { json } from 'node:stream/consumers';
import type { Child, RunOptions } from './run.ts';

// Node.js reports death by one of Linux's real-time signals as exit code 0, which an eval would take for GREEN. Only
// `spawnSync` tells the two apart, so without the native part a small process of our own waits for the command that way.

const RELAY = `
  const { command, args, env } = JSON.parse(fs.readFileSync(3));
  let result;
  try {
    result = child_process.spawnSync(command, args, { env, stdio: 'inherit' });
  } catch (error) {
    result = { error };
  }
  const { status, signal, error } = result;
  fs.writeSync(3, JSON.stringify({ status, signal, error: error && { code: error.code, message: error.message } }));`;

interface Report {
  status?: number | null;
  signal?: string | null;
  error?: { code: string; message: string };
}

export function startRelayed({ command, args, cwd, env, stdin }: RunOptions): Child {
  const relay = spawn(process.execPath, ['-e', RELAY], {
    cwd,
    env: { ELECTRON_RUN_AS_NODE: '1' },
    stdio: [stdin === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe', 'pipe'],
    detached: true,
  });
  const { pid, stdout, stderr } = relay;
  const child = Object.assign(new EventEmitter(), { pid, stdin: relay.stdin, stdout, stderr, exitCode: null });
  const channel = relay.stdio[3] as Duplex;
  const report = json(channel.end(JSON.stringify({ command, args, env }))).catch(() => ({})) as Promise<Report>;
  relay.on('error', (error) => child.emit('error', error));
  relay.once('exit', (_, ownSignal) => {
    void report.then(({ status = null, signal, error }) => {
      if (error) child.emit('error', Object.assign(new Error(error.message), error));
      else child.emit('exit', status, signal || ownSignal || 'an unknown cause');
    });
  });
  return child;
}
