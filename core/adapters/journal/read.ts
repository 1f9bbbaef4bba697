import { join } from 'node:path';
import type { Entry } from '#core/domain/session/events.ts';
import { apply } from '#core/domain/session/fold.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import { Session } from '#core/domain/session/session.ts';
import { pace } from '#core/platform/pace.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { sessionsFolderOf } from '#core/workspace/sessions-folder.ts';
import { unknownSession } from './journal.ts';
import { journalOf } from './open.ts';

const PAGE = 500;

/** The session as it is now, or as it was after the entry `upTo`. `as` is the id that it gets. */
export function readSession(workspace: Workspace, id: string, { upTo = Infinity, as = id } = {}): Promise<Session> {
  return catchUp(workspace, new Session(as), { upTo, id });
}

/** Applies the entries of the session `id` that a fold does not have yet. */
export async function catchUp(
  workspace: Workspace,
  session: Session,
  { upTo = Infinity, id = session.id } = {},
): Promise<Session> {
  for (;;) {
    const page = await journalOf(workspace).entries(id, {
      after: session.seq,
      upTo: Math.min(upTo, session.seq + PAGE),
    });
    for (const entry of page) apply(session, entry);
    if (page.length < PAGE) return session;
    await pace();
  }
}

/** The entries of a session and its descendants, by id, each caller first. */
export async function readTree(workspace: Workspace, id: string): Promise<Map<string, Entry[]>> {
  const journal = journalOf(workspace);
  const entries = await journal.entries(id);
  const tree = new Map([[id, entries]]);
  for (const event of entries.flatMap(({ events }) => events)) {
    // A mocked child has no session. A fork's earlier children are those of its original, which may be gone.
    if (event.type !== 'child.started' || !(await journal.session(event.child))) continue;
    for (const below of await readTree(workspace, event.child)) tree.set(...below);
  }
  return tree;
}

export async function readBlobText(workspace: Workspace, hash: string): Promise<string> {
  return (await journalOf(workspace).blob(hash)).toString();
}

/** Where a session's files are. */
export async function sessionFolder(workspace: Workspace, id: string): Promise<string> {
  const stored = await journalOf(workspace).session(id);
  if (!stored) throw unknownSession(id);
  return join(sessionsFolderOf(workspace), stored.folder);
}

export async function findSummary(workspace: Workspace, id: string): Promise<Summary | undefined> {
  return (await journalOf(workspace).session(id))?.summary;
}

/** Of `ids`, those that may go on unasked. No one is left to check a case's session, and an imported one is another machine's work. */
export async function resumableUnasked(workspace: Workspace, ids: readonly string[]): Promise<string[]> {
  const summaries = await Promise.all(ids.map((id) => findSummary(workspace, id)));
  return ids.filter((_, index) => !['case', 'import'].includes(summaries[index]?.origin ?? ''));
}
