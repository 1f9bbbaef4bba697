import { keepFold, takeFold } from '#core/adapters/journal/folds.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { isOutage } from '#core/domain/basics/errors.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import { apply } from '#core/domain/session/fold.ts';
import type { Outcome } from '#core/domain/session/outcome.ts';
import { isFinished, type Session } from '#core/domain/session/session.ts';
import { outlastingOutage } from '#core/platform/storage/sql.ts';
import { changesTo } from '#core/workspace/changes.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { outcomeNow } from '../session/parking.ts';
import { sessionsOf } from './sessions.ts';

const INPUTS = new Set<SessionEvent['type']>(['turn.opened', 'event.delivered', 'firing.received']);

interface Awaiting {
  signal: AbortSignal;
  /** Asks for the outcome of this input, which may be yet to arrive, and never of a later one. */
  firing?: string;
  passesParks?: boolean;
}

/**
 * Follows a session in the journal, whichever process runs it, until it parks or finishes.
 * Gives nothing if `signal` aborts first. With one that has aborted already, it looks once.
 */
export async function awaitOutcome(workspace: Workspace, id: string, awaiting: Awaiting): Promise<Outcome | undefined> {
  const look = (): Promise<Outcome | undefined> => follow(workspace, id, awaiting);
  if (awaiting.signal.aborted) return look();
  // The session outlasts the database's outage, and whoever was told of a failure would send their input again.
  return outlastingOutage(look, AbortSignal.any([awaiting.signal, workspace.closing])).catch((error: unknown) =>
    isOutage(error) ? undefined : Promise.reject(error),
  );
}

async function follow(workspace: Workspace, id: string, awaiting: Awaiting): Promise<Outcome | undefined> {
  const { firing } = awaiting;
  // A fold that has had the input may be past its outcome.
  const session = await takeFold(workspace, id, ({ firings }) => firing === undefined || !firings.has(firing));
  const outcome = (await settles(workspace, session, awaiting)) ? outcomeNow(session, session.disposition) : undefined;
  keepFold(workspace, session);
  return outcome;
}

async function settles(workspace: Workspace, session: Session, awaiting: Awaiting): Promise<boolean> {
  const { signal, firing, passesParks } = awaiting;
  const { id } = session;
  const journal = journalOf(workspace);
  const hasSettled = (): boolean =>
    session.seq > 0 &&
    (passesParks ? isFinished(session.status) : session.status !== 'running') &&
    (firing === undefined || session.firings.has(firing));

  for await (const _ of changesTo(workspace, 'sessions', id, signal)) {
    // Asked first: a park is committed before the agent's message about it.
    const isBusy = await sessionsOf(workspace).isAtWork(id);
    if (!(await journal.session(id))) continue;
    for (const entry of await journal.entries(id, { after: session.seq })) {
      if (firing !== undefined && entry.events.some(({ type }) => INPUTS.has(type)) && hasSettled()) return true;
      apply(session, entry);
    }
    if (hasSettled() && !(isBusy && session.park && session.owesReply)) return true;
  }
  return hasSettled();
}
