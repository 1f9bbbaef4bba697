import { join } from 'node:path';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Entry, SessionEvent } from '#core/domain/session/events.ts';
import { apply, fold } from '#core/domain/session/fold.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import { Session, type Status } from '#core/domain/session/session.ts';
import { pace } from '#core/platform/pace.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { restoreLargeTexts } from './blobs.ts';
import { journalFileOf } from './connection.ts';

const PAGE = 500;

export interface EntryRange {
  after?: number;
  upTo?: number;
  /** Leaves each long text as its beginning, and marks the entries that have one. For display. */
  clip?: boolean;
}

export type ShownEntry = Entry & { clipped?: boolean };

/** A session's entries, in order. A gap or an unreadable entry is an error: nothing is ever skipped. */
export function readEntries(workspace: Workspace, id: string, range: EntryRange = {}): ShownEntry[] {
  const { after = 0, upTo = Number.MAX_SAFE_INTEGER, clip } = range;
  const file = journalFileOf(workspace);
  const { last, rows } = file.read((connection) => {
    const session = connection.sql<{ key: number; seq: number }>('SELECT key, seq FROM sessions WHERE id = ?').get(id);
    if (!session) throw unknownSession(id);
    const end = Math.min(upTo, session.seq);
    const select = connection.sql<{ seq: number; at: number; events: string; large: string | null }>(
      'SELECT seq, at, events, large FROM entries WHERE session = ? AND seq > ? AND seq <= ? ORDER BY seq',
    );
    return { last: end, rows: select.all(session.key, after, end) };
  });

  const entries: ShownEntry[] = [];
  for (let seq = after + 1; seq <= last; seq++) {
    const row = rows[entries.length];
    const events = row?.seq === seq ? parseEvents(row.events) : undefined;
    if (!row || !events) {
      throw new SignalboxError(
        'storage',
        `${file.path} is damaged: step ${seq} of session ${id} cannot be read. The steps before it are intact, and can be forked.`,
      );
    }
    if (row.large && !clip) restoreLargeTexts(workspace, events, JSON.parse(row.large));
    entries.push({ seq, at: row.at, events, ...(row.large && clip && { clipped: true }) });
  }
  return entries;
}

function parseEvents(json: string): SessionEvent[] | undefined {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** The session as it is now, or as it was after the entry `upTo`. */
export function loadSession(workspace: Workspace, id: string, upTo?: number): Session {
  return fold(id, readEntries(workspace, id, { upTo }));
}

/** `loadSession` for one that may be long: other work goes on between its pages. `as` is the id that it gets. */
export async function readSession(
  workspace: Workspace,
  id: string,
  { upTo = Infinity, as = id } = {},
): Promise<Session> {
  const session = new Session(as);
  for (;;) {
    const page = readEntries(workspace, id, { after: session.seq, upTo: Math.min(upTo, session.seq + PAGE) });
    for (const entry of page) apply(session, entry);
    if (page.length < PAGE) return session;
    await pace();
    workspace.closing.throwIfAborted();
  }
}

/** The number of a session's last entry, or 0 when there is no such session. */
export function lastSeq(workspace: Workspace, id: string): number {
  return (
    journalFileOf(workspace).read(({ sql }) => sql<number>('SELECT seq FROM sessions WHERE id = ?').pluck().get(id)) ??
    0
  );
}

export function unknownSession(id: string): SignalboxError {
  return new SignalboxError('unknown-session', `There is no session "${id}" in this workspace.`);
}

/** Where a session's files are. */
export function sessionFolder(workspace: Workspace, id: string): string {
  const file = journalFileOf(workspace);
  const row = file.read((connection) =>
    connection.sql<{ folder: string }>('SELECT folder FROM sessions WHERE id = ?').get(id),
  );
  if (!row) throw unknownSession(id);
  return join(file.sessionsFolder, row.folder);
}

export function findSummary(workspace: Workspace, id: string): Summary | undefined {
  const row = journalFileOf(workspace).read((connection) =>
    connection.sql<{ summary: string }>('SELECT summary FROM sessions WHERE id = ?').get(id),
  );
  return row && JSON.parse(row.summary);
}

export interface SessionFilter {
  workflow?: string;
  statuses?: Status[];
  /** Part of the id, title or workflow. */
  search?: string;
  /** Sub-workflow sessions and those of cases are left out unless asked for. */
  children?: boolean;
  cases?: boolean;
  limit?: number;
}

/** Most recently changed first. */
export function listSessions(workspace: Workspace, filter: SessionFilter = {}): Summary[] {
  const { workflow, statuses, search, children = false, cases = false, limit = Infinity } = filter;
  const sought = search?.toLocaleLowerCase();
  const found: Summary[] = [];
  journalFileOf(workspace).read((connection) => {
    const select = connection.sql<{ summary: string }>(
      `SELECT summary FROM sessions
       WHERE (@workflow IS NULL OR workflow = @workflow) AND (@children OR id = root)
         AND (@statuses IS NULL OR status IN (SELECT value FROM json_each(@statuses)))
       ORDER BY updated_at DESC, key DESC`,
    );
    for (const row of select.iterate({ workflow, children: Number(children), statuses: JSON.stringify(statuses) })) {
      if (found.length >= limit) break;
      const summary: Summary = JSON.parse(row.summary);
      const names = [summary.sessionId, summary.title, summary.workflow];
      if (sought && !names.some((name) => name?.toLocaleLowerCase().includes(sought))) continue;
      if (cases || summary.origin !== 'case') found.push(summary);
    }
  });
  return found;
}

/** The root sessions that the journal shows as running though no live process holds their lease. */
export function interruptedSessions(workspace: Workspace): string[] {
  return journalFileOf(workspace).read((connection) =>
    connection
      .sql<{ id: string; owner: string | null }>(
        "SELECT id, owner FROM sessions WHERE status = 'running' AND id = root",
      )
      .all()
      .filter(({ owner }) => owner === null || !connection.owner.isAlive(owner))
      .map(({ id }) => id),
  );
}

/** No one is left to check a case's session, and an imported one is another machine's work. */
export function mayResumeUnasked(workspace: Workspace, id: string): boolean {
  const origin = findSummary(workspace, id)?.origin;
  return origin !== 'case' && origin !== 'import';
}

/** What a root session and all its descendants have cost so far, in US dollars. */
export function costOfTree(workspace: Workspace, root: string): number {
  return journalFileOf(workspace).read(
    (connection) =>
      connection.sql<{ cost: number }>('SELECT total(own_cost) AS cost FROM sessions WHERE root = ?').get(root)?.cost ??
      0,
  );
}
