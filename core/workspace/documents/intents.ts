import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { codeOf } from '#core/domain/basics/errors.ts';
import { namesIn, sha256 } from '#core/platform/storage/files.ts';
import { savePrivately } from '#core/platform/storage/private-file.ts';
import { rename, replaceFile } from '#core/platform/storage/renames.ts';
import type { Workspace } from '../core.ts';

/** A change to several files. Paths are relative to the workspace, and `replaces` is the version that each has before. */
interface Intent<Content> {
  /** A folder that is moved before the files are written. */
  move?: { from: string; to: string };
  files: { path: string; content: Content; replaces: string | null }[];
}

const folderOf = ({ core, id }: Workspace): string => join(core.home, 'saves', id);

/** Puts a change on record until the result is disposed of, so that a crash cannot leave half of it. */
export function recordIntent(workspace: Workspace, { move, files }: Intent<string | Buffer>): Disposable {
  // Nothing is awaited during a change, so a process has one at a time.
  const file = join(folderOf(workspace), `${process.pid}.json`);
  const encoded = files.map(({ path, content, replaces }) => ({
    path,
    replaces,
    content: Buffer.from(content).toString('base64'),
  }));
  savePrivately(file, JSON.stringify({ move, files: encoded }));
  return { [Symbol.dispose]: () => rmSync(file, { force: true }) };
}

/** Completes each change that a crash cut short. A file that was edited since is left as it is. */
export function completeInterruptedSaves(workspace: Workspace): void {
  const folder = folderOf(workspace);
  for (const name of namesIn(folder)) {
    if (!/^\d+\.json$/.test(name) || isAnotherRunning(Number.parseInt(name))) continue;
    try {
      complete(workspace, JSON.parse(readFileSync(join(folder, name), 'utf8')) as Intent<string>);
      rmSync(join(folder, name), { force: true });
    } catch (error) {
      // The folder still opens, and the next start tries again.
      void import('../logging/log.ts').then(({ log }) => log(workspace.core, 'error', error));
    }
  }
}

function complete({ root }: Workspace, { move, files }: Intent<string>): void {
  if (move && existsSync(join(root, move.from))) {
    // The move never happened, and its place has been taken since.
    if (existsSync(join(root, move.to))) return;
    rename(join(root, move.from), join(root, move.to));
  }
  for (const { path, content, replaces } of files) {
    const file = join(root, path);
    if ((existsSync(file) ? sha256(readFileSync(file)) : null) !== replaces) continue;
    mkdirSync(dirname(file), { recursive: true });
    replaceFile(file, Buffer.from(content, 'base64'));
  }
}

function isAnotherRunning(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}
