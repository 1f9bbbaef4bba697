import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { deserializeMessage, serializeMessage } from '@modelcontextprotocol/sdk/shared/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import { spawn } from 'cross-spawn';
import { codeOf, messageOf } from '#core/domain/basics/errors.ts';
import type { Invocation } from '#core/platform/process/run.ts';
import { treeHolder } from '#core/platform/process/tree.ts';
import { withResultText } from './exact-results.ts';

/** How long a server gets to end by itself once its input closes, and its last output to arrive. */
const PARTING_MS = 250;
const MAX_MESSAGE_CHARS = 10 * 2 ** 20;

/** The SDK's stdio transport stops only the process that it started, which is often just `npx` or a shell. */
export class ProcessTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** Why the process ended, once it has. */
  ending?: string;
  readonly #invocation: Invocation;
  readonly #onStderr: (text: string) => void;
  #unfinishedLine = '';
  #running?: { child: ChildProcess; stopTree: () => Promise<void>; closed: Promise<unknown> };
  #closing?: Promise<void>;

  constructor(invocation: Invocation, onStderr: (text: string) => void) {
    this.#invocation = invocation;
    this.#onStderr = onStderr;
  }

  async start(): Promise<void> {
    const { command, args, cwd, env } = this.#invocation;
    if (!existsSync(cwd)) throw new Error(`its folder, ${cwd}, is missing`);
    const hold = await treeHolder();
    if (this.#closing) throw new Error('it was stopped');
    const child = spawn(command, args, { cwd, env, detached: process.platform !== 'win32', windowsHide: true });
    const stopTree = hold(child.pid);
    this.#running = { child, stopTree, closed: new Promise((resolve) => child.once('close', resolve)) };

    child.stdin.on('error', (error) => this.onerror?.(error));
    child.stdout.setEncoding('utf8').on('data', (piece: string) => this.#receive(piece));
    child.stderr.setEncoding('utf8').on('data', this.#onStderr);
    child.once('exit', (code, signal) =>
      this.#end(code === null ? `it was ended by ${signal}` : `it exited with code ${code}`),
    );
    child.on('error', (error) =>
      this.#end(codeOf(error) === 'ENOENT' ? `there is no program "${command}"` : messageOf(error)),
    );
    await once(child, 'spawn');
  }

  send(message: JSONRPCMessage): Promise<void> {
    this.#running?.child.stdin?.write(serializeMessage(message));
    return Promise.resolve();
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#stop());
  }

  #end(ending: string): void {
    if (!this.#closing) this.ending = ending;
    void this.close();
  }

  #receive(piece: string): void {
    const lines = piece.split('\n');
    lines[0] = this.#unfinishedLine + lines[0];
    if (lines[0].length > MAX_MESSAGE_CHARS) return this.#end('it sent a message of over 10 MB');
    this.#unfinishedLine = lines.pop() ?? '';
    for (const line of lines) {
      try {
        this.onmessage?.(deserializeMessage(withResultText(line)));
      } catch {
        this.#onStderr('[A line on standard output was not an MCP message, and was skipped.]\n');
      }
    }
  }

  async #stop(): Promise<void> {
    if (this.#running) {
      const { child, stopTree, closed } = this.#running;
      child.stdin?.end();
      await Promise.race([closed, sleep(PARTING_MS, undefined, { ref: false })]);
      await stopTree();
      child.stdout?.destroy();
      child.stderr?.destroy();
    }
    this.onclose?.();
  }
}
