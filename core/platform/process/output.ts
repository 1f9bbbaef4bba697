import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';

export const STREAMS = ['stdout', 'stderr'] as const;
export type Stream = (typeof STREAMS)[number];

export function logsIn(folder: string): Record<Stream, string> {
  return { stdout: join(folder, 'stdout.log'), stderr: join(folder, 'stderr.log') };
}

/** Keeps the start of a stream, up to a limit. */
export class Capture {
  truncated = false;
  readonly #chunks: Buffer[] = [];
  #room: number;

  constructor(limitBytes: number) {
    this.#room = limitBytes;
  }

  get bytes(): Buffer {
    return Buffer.concat(this.#chunks);
  }

  add(chunk: Buffer): void {
    this.truncated ||= chunk.length > this.#room;
    if (this.#room > 0) this.#chunks.push(chunk.subarray(0, this.#room));
    this.#room = Math.max(0, this.#room - chunk.length);
  }
}

/** Up to `length` bytes of a file from `offset`, and the file's size. A missing file is empty. */
export function readRange(path: string, offset: number, length: number): { bytes: Buffer; size: number } {
  const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  const bytes = Buffer.alloc(Math.max(0, Math.min(length, size - offset)));
  if (bytes.length === 0) return { bytes, size };
  const file = openSync(path, 'r');
  try {
    return { bytes: bytes.subarray(0, readSync(file, bytes, { position: offset })), size };
  } finally {
    closeSync(file);
  }
}

// oxlint-disable-next-line no-control-regex -- finding controls is its purpose
const TERMINAL_CONTROLS = /\x1b\[[0-?]*[ -/]*[@-~]|[\0-\x08\x0b\x0c\x0e-\x1f]/g;

/** Output as text, without ANSI control sequences or C0 controls other than tab, LF and CR. */
export function cleanOutput(bytes: Buffer): string {
  return bytes.toString().replace(TERMINAL_CONTROLS, '');
}
