import { journalOf } from '#core/adapters/journal/open.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import { apply } from '#core/domain/session/fold.ts';
import { type Disposition, type Outcome } from '#core/domain/session/outcome.ts';
import { isFinished, Session } from '#core/domain/session/session.ts';
import { changesTo } from '#core/workspace/changes.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { outcomeNow } from '../session/parking.ts';
import { sessionsOf } from './sessions.ts';

const DISPOSITIONS: Partial<Record<SessionEvent['type'], Disposition>> = {
  'turn.opened': 'turn',
  'event.delivered': 'deliver',
  'session.resumed': 'resume',
};

interface Awaiting {
  signal: AbortSignal;
  /** Asks for the outcome of this input, which may be yet to arrive, and never of a later one. */
  firing?: string;
  passesParks?: boolean;
}

/**
 * Follows a session in the journal, whichever process runs it, until it parks or finishes.
 * Gives nothing if `signal` aborts first.
 */
export async function awaitOutcome(
  workspace: Workspace,
  id: string,
  { signal, firing, passesParks }: Awaiting,
): Promise<Outcome | undefined> {
  const journal = journalOf(workspace);
  const session = new Session(id);
  let disposition: Disposition = 'turn';
  const hasSettled = (): boolean =>
    session.seq > 0 &&
    (passesParks ? isFinished(session.status) : session.status !== 'running') &&
    (firing === undefined || session.firings.has(firing));
  const outcome = (): Outcome => outcomeNow(session, disposition);

  for await (const _ of changesTo(workspace, 'sessions', id, signal)) {
    // Asked first: a park is committed before the agent's message about it.
    const isBusy = await sessionsOf(workspace).isAtWork(id);
    if (!(await journal.session(id))) continue;
    for (const entry of await journal.entries(id, { after: session.seq })) {
      const kind = entry.events.map(({ type }) => DISPOSITIONS[type]).find(Boolean);
      const isFiring = entry.events.some(({ type }) => type === 'firing.received');
      if (firing !== undefined && (isFiring || kind === 'turn' || kind === 'deliver') && hasSettled()) return outcome();
      disposition = kind ?? (isFiring && session.park ? 'reply' : disposition);
      apply(session, entry);
    }
    if (hasSettled() && !(isBusy && session.park && session.owesReply)) return outcome();
  }
  return hasSettled() ? outcome() : undefined;
}
