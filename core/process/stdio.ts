import { spawnSync } from 'node:child_process';
import { constants, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { codeOf } from '../pure/errors.ts';
import { SYSTEM_ENV } from './watchdog.ts';

// What Node calls a pipe is a socket, which Linux cannot open by name: `echo no > /dev/stderr` and reading `/dev/stdin`
// would fail in a command, though they work in a terminal. These give it a real pipe and a file instead, or nothing
// where Node's own will have to do: on other systems, and without a temporary folder or `mkfifo`.

/** Making pipes takes a process, so they are made in batches, which grow with the demand. */
const MAX_BATCH = 64;
let batch = 2;
const spare: { reader: number; writer: number }[] = [];

/** The caller closes `writer` once a command has it. */
export function openPipe(): { reader: Socket; writer: number } | undefined {
  if (spare.length === 0) inPassingFolder(makePipes);
  const pipe = spare.pop();
  return pipe && { reader: new Socket({ fd: pipe.reader, writable: false }), writer: pipe.writer };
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
  for (const path of paths) {
    const reader = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    spare.push({ reader, writer: openSync(path, constants.O_WRONLY) });
  }
}

function inPassingFolder<T>(work: (folder: string) => T): T | undefined {
  if (process.platform !== 'linux') return undefined;
  try {
    using cleanup = new DisposableStack();
    return work(cleanup.adopt(mkdtempSync(join(tmpdir(), 'signalbox-')), (made) => rmSync(made, { recursive: true })));
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    return undefined;
  }
}
