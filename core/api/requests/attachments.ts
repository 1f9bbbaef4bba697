import * as z from 'zod';
import { journalOf } from '#core/adapters/journal/open.ts';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { Firing } from '#core/engine/session/firing.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { takeUpload } from './transfers.ts';

const name = z.string();

/** A file in the request itself, one that was uploaded ahead of it, or one that the journal holds already. */
export const attachment = z.union([
  z.object({ name, base64: z.string() }),
  z.object({ name, upload: z.string() }),
  z.object({ name, hash: z.string() }),
]);

export async function filesOf(
  workspace: Workspace,
  files: Record<string, z.output<typeof attachment>> = {},
): Promise<Firing['files']> {
  const contentOf = (file: z.output<typeof attachment>): Buffer | Promise<Buffer> => {
    if ('base64' in file) return Buffer.from(file.base64, 'base64');
    if ('upload' in file) return takeUpload(workspace, file.upload);
    return journalOf(workspace)
      .blob(file.hash)
      .catch((cause: unknown) => {
        if (!messageOf(cause).includes(file.hash)) throw cause;
        throw new SignalboxError(
          'usage',
          `${file.name} was deleted with the session that had it. Choose the file again.`,
        );
      });
  };
  const entries = Object.entries(files).map(async ([variable, file]) => [
    variable,
    { name: file.name, content: await contentOf(file) },
  ]);
  return Object.fromEntries(await Promise.all(entries));
}
