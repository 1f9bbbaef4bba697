import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { lstat, readdir, readlink } from 'node:fs/promises';
import { join } from 'node:path';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { inspect } from '../../project/scope.ts';
import { MIB } from './output.ts';

/**
 * The SHA-256 of a file, or of a folder's names and digests, as a record of what a tool was made of.
 * A link inside a folder counts as its text, and is not followed.
 */
export async function hashExecutionPath(root: string, path: string, signal: AbortSignal): Promise<string> {
  const refusal = (cause: string): Error => new SignalboxError('bad-path', `The execution path "${path}" ${cause}.`);
  let files = 0;
  let bytes = 0;

  async function digest(absolute: string): Promise<string> {
    signal.throwIfAborted();
    const stats = await lstat(absolute);
    const hash = createHash('sha256');
    if (stats.isDirectory()) {
      for (const name of (await readdir(absolute)).sort())
        hash.update(`${name}\0${await digest(join(absolute, name))}`);
      return hash.digest('hex');
    }
    if (++files > 10_000) throw refusal('holds more than 10,000 files');
    if (stats.isSymbolicLink()) return sha256(`link\0${await readlink(absolute)}`);
    if (!stats.isFile()) throw refusal('holds a special file');
    if ((bytes += stats.size) > 1024 * MIB) throw refusal('is larger than 1 GiB');
    for await (const chunk of createReadStream(absolute, { signal })) hash.update(chunk);
    return hash.digest('hex');
  }

  inspect(root, path);
  return digest(join(root, path));
}
