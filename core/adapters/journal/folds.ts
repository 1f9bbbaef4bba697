import { Session } from '#core/domain/session/session.ts';
import type { Masks } from '#core/platform/masks.ts';
import { service } from '#core/platform/scope.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { journalOf } from './open.ts';
import { catchUp } from './read.ts';

// The folds of long sessions are kept between inputs, so that a turn does not read all the turns before it. A fold
// changes in place, so it has one user at a time: it is taken out, and handed back when that user is done with it.

/** A shorter session is read about as quickly as its fold is checked. */
const MIN_ENTRIES = 40;
const MAX_FOLDS = 500;
/** For all that a workspace keeps, by an estimate. The latest stays whatever its size. */
const MAX_BYTES = 64_000_000;
const ENTRY_BYTES = 200;

/** The longest unused first. Two who used a session at once each hand back a fold of it. */
const keptOf = service((_workspace: Workspace): Session[] => []);
/** The secrets that were known when a fold was begun. One that is added since may resolve a reference in it. */
const masksOf = new WeakMap<Session, Masks>();

/** Hands back a fold that is not ahead of the journal. The caller must not touch it again. Tells whether it was kept. */
export function keepFold(workspace: Workspace, session: Session): boolean {
  // A file that is imported again may have the same times and other content.
  if (session.seq < MIN_ENTRIES || session.origin === 'import' || workspace.closing.aborted) return false;
  if (!masksOf.has(session)) masksOf.set(session, secretsOf(workspace).masks);
  const kept = keptOf(workspace);
  kept.push(session);
  let bytes = kept.reduce((sum, each) => sum + bytesOf(each), 0);
  while (kept.length > 1 && (bytes > MAX_BYTES || kept.length > MAX_FOLDS)) bytes -= bytesOf(kept.shift()!);
  return true;
}

function bytesOf({ seq, transcriptChars }: Session): number {
  return seq * ENTRY_BYTES + transcriptChars * 2;
}

/** A fold of the session's first entries, to go on from: a kept one that `suits`, or else an empty one. */
export async function takeFold(
  workspace: Workspace,
  id: string,
  suits = (_session: Session): boolean => true,
): Promise<Session> {
  const kept = keptOf(workspace);
  const index = kept.findLastIndex((session) => session.id === id && suits(session));
  const [found] = index < 0 ? [] : kept.splice(index, 1);
  const { masks } = secretsOf(workspace);
  const session =
    found && masksOf.get(found) === masks && (await isInJournal(workspace, found)) ? found : new Session(id);
  masksOf.set(session, masks);
  return session;
}

/** The session may have been deleted and made anew, imported, or brought back from a backup. */
async function isInJournal(workspace: Workspace, { id, seq, origin, updatedAt }: Session): Promise<boolean> {
  const journal = journalOf(workspace);
  if ((await journal.session(id))?.summary.origin !== origin) return false;
  const [last] = await journal.entries(id, { after: seq - 1, upTo: seq, clip: true });
  return last?.at === updatedAt;
}

/** The session as it is now, for a caller who may hand it back. */
export async function takeSession(workspace: Workspace, id: string): Promise<Session> {
  return catchUp(workspace, await takeFold(workspace, id));
}

/** What `look` makes of the session as it is now. That must hold no part of it that a later entry changes. */
export async function lookAtSession<T>(
  workspace: Workspace,
  id: string,
  look: (session: Session) => T | Promise<T>,
): Promise<T> {
  const session = await takeSession(workspace, id);
  try {
    return await look(session);
  } finally {
    keepFold(workspace, session);
  }
}
