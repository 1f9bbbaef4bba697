import { spawnSync } from 'node:child_process';
import { closeSync, constants, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { codeOf } from '../pure/errors.ts';
import { SYSTEM_ENV } from './watchdog.ts';

// What Node calls a pipe is a socket, which Linux cannot open by name: `echo no > /dev/stderr` and reading `/dev/stdin`
// would fail in a command, though they work in a terminal. These give it a real pipe and a file instead, or nothing
// where Node's own will have to do: on other systems, and without `/proc`, a temporary folder or `mkfifo`.

/** Making pipes takes a process, so they are made in batches, which grow with the demand, and used again. */
const MAX_BATCH = 32;
const MAX_SPARE = 64;
const TO_READ = constants.O_RDONLY | constants.O_NONBLOCK;
let batch = 2;
/** Nameless, empty pipes that nothing else has open. These handles only keep them in being. */
const spare: number[] = [];

export interface Pipe extends Disposable {
  reader: Socket;
  writer: number;
  /** Lets the reader end, once the command has closed its own copy too. */
  closeWriter(): void;
}

export function openPipe(): Pipe | undefined {
  if (spare.length === 0) inPassingFolder(makePipes);
  const handle = spare.pop();
  if (handle === undefined) return undefined;
  return unlessSystemRefuses(() => {
    using pending = new DisposableStack();
    let isSpent = false;
    // One that was not read to its end may still have a writer, which must never reach another command's log.
    pending.defer(() => (isSpent && spare.length < MAX_SPARE ? void spare.push(handle) : closeSync(handle)));
    const reader = new Socket({ fd: openSync(`/proc/self/fd/${handle}`, TO_READ), writable: false });
    pending.defer(() => void reader.destroy());
    reader.once('end', () => (isSpent = true));
    const writing = pending.use(new DisposableStack());
    const writer = writing.adopt(openSync(`/proc/self/fd/${handle}`, constants.O_WRONLY), closeSync);
    const open = pending.move();
    return { reader, writer, closeWriter: () => writing.dispose(), [Symbol.dispose]: () => open.dispose() };
  });
}

/** A nameless file that holds `text`, for the caller to close. */
export function openInput(text: string): number | undefined {
  return inPassingFolder((folder) => {
    writeFileSync(join(folder, 'input'), text);
    return openSync(join(folder, 'input'), 'r');
  });
}

function makePipes(folder: string): void {
  batch = Math.min(MAX_BATCH, batch * 2);
  const paths = Array.from({ length: batch }, (_, index) => join(folder, `${index}`));
  spawnSync('mkfifo', paths, { env: SYSTEM_ENV, stdio: 'ignore' });
  for (const path of paths) spare.push(openSync(path, TO_READ));
}

function inPassingFolder<T>(work: (folder: string) => T): T | undefined {
  if (process.platform !== 'linux') return undefined;
  return unlessSystemRefuses(() => {
    using cleanup = new DisposableStack();
    return work(cleanup.adopt(mkdtempSync(join(tmpdir(), 'signalbox-')), (made) => rmSync(made, { recursive: true })));
  });
}

function unlessSystemRefuses<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    return undefined;
  }
}
