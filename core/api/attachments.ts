import * as z from 'zod';
import type { Workspace } from '../core.ts';
import { readBlob } from '../journal/blobs.ts';
import { SignalboxError } from '../pure/errors.ts';
import type { Firing } from '../runtime/firing.ts';
import { service } from '../scope.ts';
import { MAX_FILE_BYTES } from '../session/limits.ts';

const ABANDONED_MS = 60_000;

const name = z.string();

/** A file in the request itself, one that was uploaded ahead of it, or one that the journal holds already. */
export const attachment = z.union([
  z.object({ name, base64: z.string() }),
  z.object({ name, upload: z.string() }),
  z.object({ name, hash: z.string() }),
]);

const uploadsOf = service((_workspace: Workspace) => new Map<string, { parts: Buffer[]; expiry: NodeJS.Timeout }>());

/** Takes the next part of a file. A large one in a single message would hold up the thread that parses it. */
export function receivePart(workspace: Workspace, id: string, offset: number, part: Buffer): void {
  const uploads = uploadsOf(workspace);
  const upload = uploads.get(id) ?? { parts: [], expiry: setTimeout(() => uploads.delete(id), ABANDONED_MS).unref() };
  if (upload.parts.reduce((bytes, { length }) => bytes + length, 0) !== offset) throw lost();
  if (offset + part.length > MAX_FILE_BYTES) {
    throw new SignalboxError('usage', `The file is larger than the limit of ${MAX_FILE_BYTES / 2 ** 20} MiB.`);
  }
  upload.parts.push(part);
  upload.expiry.refresh();
  uploads.set(id, upload);
}

export function filesOf(
  workspace: Workspace,
  files: Record<string, z.output<typeof attachment>> = {},
): Firing['files'] {
  const contentOf = (file: z.output<typeof attachment>): Buffer => {
    if ('base64' in file) return Buffer.from(file.base64, 'base64');
    if ('hash' in file) return readBlob(workspace, file.hash);
    const upload = uploadsOf(workspace).get(file.upload);
    if (!upload) throw lost();
    uploadsOf(workspace).delete(file.upload);
    return Buffer.concat(upload.parts);
  };
  return Object.fromEntries(
    Object.entries(files).map(([variable, file]) => [variable, { name: file.name, content: contentOf(file) }]),
  );
}

function lost(): SignalboxError {
  return new SignalboxError('upload-lost', 'Part of the file did not arrive. Attach it again.');
}
