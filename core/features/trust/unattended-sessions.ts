import { journalOf } from '#core/adapters/journal/open.ts';
import { resumableUnasked } from '#core/adapters/journal/read.ts';
import { codeOf } from '#core/domain/basics/errors.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { pendingTimers } from '../automation/timers.ts';

/** The sessions that go on with nobody asking once a folder is trusted: interrupted, or waiting for a time or a sign-off. */
export async function unattendedSessions(workspace: Workspace): Promise<string[]> {
  try {
    const journal = journalOf(workspace);
    return await resumableUnasked(workspace, [
      ...(await journal.interrupted()),
      ...(await pendingTimers(workspace)).map(({ session }) => session),
      ...(await journal.openRequests()).flatMap(({ session, park }) => (park.kind === 'sign-off' ? session : [])),
    ]);
  } catch (error) {
    // A journal that cannot be read resumes nothing, and must not keep the question from being asked.
    if (codeOf(error) === undefined) throw error;
    return [];
  }
}
