import * as z from 'zod';
import type { Workspace } from '../core.ts';
import { loadBlob } from '../journal/ahead.ts';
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

/** `size` is the whole file's. */
export const uploadPart = z.object({
  id: z.uuid(),
  size: z
    .int()
    .min(0)
    .max(MAX_FILE_BYTES, `a file may have at most ${MAX_FILE_BYTES / 2 ** 20} MiB`),
  offset: z.int().min(0),
  base64: z.string(),
});

interface Upload {
  content: Buffer;
  received: number;
  expiry: NodeJS.Timeout;
}

const uploadsOf = service((_workspace: Workspace) => new Map<string, Upload>());

/** Takes the next part of a file. A large one in a single message would hold up the thread that parses it. */
export function receivePart(workspace: Workspace, { id, size, offset, base64 }: z.output<typeof uploadPart>): void {
  const uploads = uploadsOf(workspace);
  const upload = uploads.get(id) ?? {
    content: Buffer.alloc(size),
    received: 0,
    expiry: setTimeout(() => uploads.delete(id), ABANDONED_MS).unref(),
  };
  uploads.set(id, upload);
  if (upload.received !== offset) throw lost();
  upload.received += upload.content.write(base64, offset, 'base64');
  upload.expiry.refresh();
}

export async function filesOf(
  workspace: Workspace,
  files: Record<string, z.output<typeof attachment>> = {},
): Promise<Firing['files']> {
  const contentOf = (file: z.output<typeof attachment>): Buffer | Promise<Buffer> => {
    if ('base64' in file) return Buffer.from(file.base64, 'base64');
    if ('hash' in file) return loadBlob(workspace, file.hash);
    const upload = uploadsOf(workspace).get(file.upload);
    if (!upload || upload.received < upload.content.length) throw lost();
    uploadsOf(workspace).delete(file.upload);
    return upload.content;
  };
  const entries = Object.entries(files).map(async ([variable, file]) => [
    variable,
    { name: file.name, content: await contentOf(file) },
  ]);
  return Object.fromEntries(await Promise.all(entries));
}

function lost(): SignalboxError {
  return new SignalboxError('upload-lost', 'Part of the file did not arrive. Attach it again.');
}
