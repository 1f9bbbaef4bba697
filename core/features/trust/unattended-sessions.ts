import { interruptedSessions, mayResumeUnasked } from '#core/adapters/journal/read.ts';
import { openRequests } from '#core/adapters/journal/requests.ts';
import { codeOf } from '#core/domain/basics/errors.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { pendingTimers } from '../automation/timers.ts';

/** The sessions that go on with nobody asking once a folder is trusted: interrupted, or waiting for a time or a sign-off. */
export function unattendedSessions(workspace: Workspace): string[] {
  try {
    return [
      ...interruptedSessions(workspace),
      ...pendingTimers(workspace).map(({ session }) => session),
      ...openRequests(workspace).flatMap(({ session, park }) => (park.kind === 'sign-off' ? session : [])),
    ].filter((id) => mayResumeUnasked(workspace, id));
  } catch (error) {
    // A journal that cannot be read resumes nothing, and must not keep the question from being asked.
    if (codeOf(error) === undefined) throw error;
    return [];
  }
}
