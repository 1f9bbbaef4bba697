import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  deserializeMessage,
  type JSONRPCMessage,
  serializeMessage,
  type Transport,
} from '@modelcontextprotocol/client';
import { spawn } from 'cross-spawn';
import { codeOf, messageOf, orNothing } from '#core/domain/basics/errors.ts';
import type { Invocation } from '#core/platform/process/run.ts';
import { treeHolder } from '#core/platform/process/tree.ts';
import { MAX_MESSAGE_CHARS, mended, OVERSIZE } from './messages.ts';

/** How long a server gets to end by itself once its input closes, and its last output to arrive. */
const PARTING_MS = 250;
/** Installers and banners print a few lines before the first answer. Far more, and this is no MCP server. */
const MAX_LINES_BEFORE_ANSWER = 5000;
const MAX_CHARS_BEFORE_ANSWER = 4 * 2 ** 20;
const FLOOD = 'it wrote a flood of output, and no MCP answer';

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
  /** Absent once the server has answered. */
  #preamble?: { lines: number; chars: number } = { lines: 0, chars: 0 };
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
    if (lines[0].length > MAX_MESSAGE_CHARS) return this.#stopReading(OVERSIZE);
    this.#unfinishedLine = lines.pop() ?? '';
    let skipped: string | undefined;
    for (const line of lines) {
      const message = messageIn(line);
      if (message && !('method' in message)) this.#preamble = undefined;
      if (this.#preamble && ++this.#preamble.lines > MAX_LINES_BEFORE_ANSWER) return this.#stopReading(FLOOD);
      if (message) this.onmessage?.(message);
      else skipped ??= line.trim() || undefined;
    }
    if (this.#preamble && (this.#preamble.chars += piece.length) > MAX_CHARS_BEFORE_ANSWER)
      return this.#stopReading(FLOOD);
    if (skipped) this.#onStderr('[A line on standard output was not an MCP message, and was skipped.]\n');
  }

  #stopReading(ending: string): void {
    this.#running?.child.stdout?.destroy();
    this.#end(ending);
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

function messageIn(line: string): JSONRPCMessage | undefined {
  return line.trimStart().startsWith('{') ? orNothing(() => deserializeMessage(mended(line.trim()))) : undefined;
}
