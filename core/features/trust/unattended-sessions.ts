import { journalOf } from '#core/adapters/journal/open.ts';
import { resumableUnasked } from '#core/adapters/journal/read.ts';
import { ignoring } from '#core/domain/basics/errors.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { pendingTimers } from '../automation/timers.ts';

/** The sessions that go on with nobody asking once a folder is trusted: interrupted, or waiting for a time or a sign-off. */
export async function unattendedSessions(workspace: Workspace): Promise<string[]> {
  const journal = journalOf(workspace);
  const list = async (): Promise<string[]> =>
    resumableUnasked(workspace, [
      ...(await journal.interrupted()),
      ...(await pendingTimers(workspace)).map(({ session }) => session),
      ...(await journal.openRequests()).flatMap(({ session, park }) => (park.kind === 'sign-off' ? session : [])),
    ]);
  // A journal that cannot be read resumes nothing, and must not keep the question from being asked.
  return (await list().catch(ignoring())) ?? [];
}
