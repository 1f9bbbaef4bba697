import { readSession } from '#core/adapters/journal/read.ts';
import type { Workspace } from '#core/workspace/core.ts';

/** Whether a step came from an imported file. A fork of an import has such steps first, and then its own. */
export async function isImportedAt(workspace: Workspace, id: string, seq: number): Promise<boolean> {
  // The first step settles it for nearly every session, without reading the rest.
  const isImported = async (upTo: number): Promise<boolean> =>
    (await readSession(workspace, id, { upTo })).origin === 'import';
  return (await isImported(1)) && isImported(seq);
}
