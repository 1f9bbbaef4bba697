import { loadSession } from '#core/adapters/journal/read.ts';
import type { Workspace } from '#core/workspace/core.ts';

/** Whether a step came from an imported file. A fork of an import has such steps first, and then its own. */
export function isImportedAt(workspace: Workspace, id: string, seq: number): boolean {
  // The first step settles it for nearly every session, without reading the rest.
  return [1, seq].every((upTo) => loadSession(workspace, id, upTo).origin === 'import');
}
