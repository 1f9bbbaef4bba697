import { orNothing } from '#core/domain/basics/errors.ts';
import { sessionsOf } from '#core/engine/inputs/sessions.ts';
import { storeOf } from '#core/verify/store/verification-store.ts';
import type { Core } from '#core/workspace/core.ts';

/** What quitting now would interrupt, as a sentence for each workspace that has any. */
export function workUnderWay(core: Core): string[] {
  return core.workspaces.flatMap((workspace) => {
    // No Run can start without the store, and its fault must not keep the app from quitting.
    const verification = orNothing(() => storeOf(core).countOwnRuns(workspace.root)) ?? 0;
    const counts = { session: sessionsOf(workspace).running.length, verification };
    const parts = Object.entries(counts)
      .filter(([, count]) => count > 0)
      .map(([noun, count]) => `${count} ${noun}${count > 1 ? 's' : ''}`);
    return parts.length > 0 ? `${workspace.name}: ${parts.join(' and ')} running.` : [];
  });
}
