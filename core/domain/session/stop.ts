import type { Origin } from './events.ts';
import type { Session } from './session.ts';

const FIRST_WAIT_MS = 2000;
const LONGEST_WAIT_MS = 30_000;
const PATIENCE_MS = 24 * 3_600_000;

/** Someone started these, and was shown how they ended. They may have started the same work afresh. */
const WATCHED: Origin[] = ['app', 'cli'];

/** An error has ended a turn that can go on, and nobody was there to see it. */
export interface Stop {
  reason: string;
  /** When it first failed so, in epoch milliseconds. */
  since: number;
  /** When it goes on by itself. Absent when that takes a person. */
  retryAt?: number;
}

/** For a session whose ending is a fault, or that runs to see whether an outage is over. */
export function stopOf({ origin, parent, wasWoken, outage, ending, stoppedAt }: Session): Stop | undefined {
  if (parent || origin === 'case' || origin === 'import' || (WATCHED.includes(origin) && !wasWoken)) return undefined;
  if (!outage || stoppedAt - outage.since > PATIENCE_MS)
    return ending && { reason: ending.reason ?? '', since: stoppedAt };
  const { reason, since, retries } = outage;
  return { reason, since, retryAt: stoppedAt + Math.min(FIRST_WAIT_MS * 2 ** retries, LONGEST_WAIT_MS) };
}
