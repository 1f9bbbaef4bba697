import { spawnSync } from 'node:child_process';
import { constants, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SYSTEM_ENV } from './watchdog.ts';

// What Node calls a pipe is a socket, which Linux cannot open by name: `echo no > /dev/stderr` and reading `/dev/stdin`
// would fail in a command, though they work in a terminal. These give it a real pipe and a file instead.

/** Making pipes takes a process, so they are made many at a time. */
const BATCH = 24;
const spare: { reader: number; writer: number }[] = [];

/** The caller closes `writer` once a command has it. */
export function openPipe(): { reader: Socket; writer: number } {
  const { reader, writer } = spare.pop() ?? makePipes();
  return { reader: new Socket({ fd: reader, writable: false }), writer };
}

/** A nameless file that holds `text`, for the caller to close. */
export function openInput(text: string): number {
  return inPassingFolder((folder) => {
    writeFileSync(join(folder, 'input'), text);
    return openSync(join(folder, 'input'), 'r');
  });
}

function makePipes(): (typeof spare)[number] {
  return inPassingFolder((folder) => {
    const others = Array.from({ length: BATCH - 1 }, (_, index) => `${index}`);
    const { status } = spawnSync('mkfifo', ['first', ...others], { cwd: folder, env: SYSTEM_ENV, stdio: 'ignore' });
    if (status !== 0) throw new Error(`mkfifo could not make its pipes in ${folder}`);
    const open = (name: string): (typeof spare)[number] => ({
      reader: openSync(join(folder, name), constants.O_RDONLY | constants.O_NONBLOCK),
      writer: openSync(join(folder, name), constants.O_WRONLY),
    });
    for (const name of others) spare.push(open(name));
    return open('first');
  });
}

function inPassingFolder<T>(work: (folder: string) => T): T {
  const folder = mkdtempSync(join(tmpdir(), 'signalbox-'));
  try {
    return work(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
