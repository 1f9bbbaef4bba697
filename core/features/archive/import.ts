import type { Commit } from '#core/adapters/journal/journal.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { ignoring } from '#core/domain/basics/errors.ts';
import type { Entry, SessionEvent } from '#core/domain/session/events.ts';
import { apply, fold } from '#core/domain/session/fold.ts';
import { isResumable, summaryOf } from '#core/domain/session/outcome.ts';
import { isFinished, rootOf } from '#core/domain/session/session.ts';
import { decode, sha256 } from '#core/platform/storage/files.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { parseSessionFile, type SessionFile, unreadable } from './format.ts';

/**
 * Adds an exported session to the journal as a finished record, and gives its id. The file is anyone's: it gets an id
 * of its own, asks nobody anything, adds no decision record, and writes no file. The same file is imported once.
 */
export async function importSession(workspace: Workspace, file: Uint8Array): Promise<string> {
  const { sessions, contents } = parseSessionFile(decode(file));
  const root = `import-${sha256(JSON.stringify(sessions)).slice(0, 16)}`;
  const renamed = (id: string): string => root + id.slice(rootOf(id).length);
  const ids = sessions.map(({ id }) => renamed(id));
  if (ids[0] !== root || new Set(ids).size < ids.length) throw unreadable('its sessions do not form one tree');
  const records = sessions.map(({ id, entries }) => recordOf(renamed(id), entries, renamed));
  // The root holds the contents for its whole tree, which is only ever deleted as one.
  const commits = records.map((record, index) => (index === 0 ? { ...record, blobs: verified(contents) } : record));
  await journalOf(workspace)
    .append(commits, { lease: 'take' })
    .catch(ignoring(['conflict']));
  return root;
}

/** Content under a false hash would stand in for the real thing in any later session, evidence included. */
function verified(contents: SessionFile['contents']): Map<string, Buffer> {
  return new Map(
    Object.entries(contents).map(([hash, content]) => {
      const bytes = 'text' in content ? Buffer.from(content.text) : Buffer.from(content.base64, 'base64');
      if (sha256(bytes) !== hash) throw unreadable(`the content ${hash.slice(0, 12)} does not match its hash`);
      return [hash, bytes];
    }),
  );
}

/** Its cost was paid elsewhere, so none is recorded here. */
function recordOf(id: string, written: Entry[], renamed: (id: string) => string): Commit {
  const first = written[0]?.events[0];
  if (first?.type !== 'session.created') throw unreadable('a session in it lacks its first step');
  const gap = written.findIndex(({ seq }, index) => seq !== index + 1);
  if (gap >= 0) throw unreadable(`step ${gap + 1} of a session is missing`);

  const parent = rootOf(id) === id ? undefined : id.slice(0, id.lastIndexOf('~'));
  const created = { type: 'session.created', workflow: first.workflow, origin: 'import', parent } as const;
  const adopt = (event: SessionEvent): SessionEvent[] => {
    if (event.type === 'session.created') return [{ ...created, replies: event.replies }];
    // Being forked makes a session the app's own, which this one must not become.
    if (event.type === 'session.forked') return [event, { ...created, replies: event.replies }];
    if (event.type === 'park.opened')
      return [{ ...event, park: { ...event.park, session: renamed(event.park.session) } }];
    if (event.type === 'failure.noted' || !('child' in event)) return [event];
    return [{ ...event, child: renamed(event.child) }];
  };
  const entries = written.map(({ seq, at, events }) => ({ seq, at, events: events.flatMap(adopt) }));

  const session = fold(id, entries);
  if (!isFinished(session.status) || isResumable(session.ending)) {
    const reason = session.ending?.reason ?? 'It was still open when it was exported.';
    const ended: SessionEvent = { type: 'turn.ended', status: 'failed', code: 'imported', reason };
    const closing = { seq: session.seq + 1, at: session.updatedAt, events: [ended] };
    entries.push(closing);
    apply(session, closing);
  }
  return { summary: summaryOf(session), entries };
}
