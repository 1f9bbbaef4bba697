import { service } from '#core/platform/scope.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { WorkspaceDatabase } from '#core/workspace/sessions-folder.ts';

/** The formats of the file, oldest first. Add to the list; never edit it. */
const MIGRATIONS = [
  `
  CREATE TABLE messages (
    id        TEXT PRIMARY KEY,     -- follows from what happened, so a second process cannot add it again
    channel   TEXT NOT NULL,
    recipient TEXT NOT NULL,
    content   TEXT NOT NULL,
    request   TEXT,                 -- the request that it is about, if it is
    added_at  INTEGER NOT NULL,
    due_at    INTEGER,              -- absent once it is sent, dropped or given up
    attempts  INTEGER NOT NULL DEFAULT 0,
    owner     TEXT,                 -- the process that is sending it
    sent_at   INTEGER,
    error     TEXT
  ) STRICT;
  CREATE INDEX messages_due ON messages (due_at) WHERE due_at IS NOT NULL;
  CREATE INDEX messages_sent ON messages (channel, recipient, sent_at);
  CREATE INDEX messages_failed ON messages (added_at) WHERE error IS NOT NULL;

  -- Since when each channel has been there. What failed before that is no news to it.
  CREATE TABLE channels (name TEXT PRIMARY KEY, since INTEGER NOT NULL) STRICT;
  `,
  `
  -- The callbacks of turns that have not ended yet.
  CREATE TABLE expected (firing TEXT PRIMARY KEY, session TEXT NOT NULL, url TEXT NOT NULL, added_at INTEGER NOT NULL) STRICT;
  `,
];

/** Where messages go: a `[notify.<name>]` and, for mail, one address. */
export interface Route {
  channel: string;
  recipient: string;
}

export interface NewMessage extends Route {
  id: string;
  /** As JSON. */
  content: string;
  request?: string;
}

export interface Message extends Omit<NewMessage, 'request'> {
  request: string | null;
  addedAt: number;
  attempts: number;
}

/** With no `dueAt`, nothing more is tried. */
interface Settlement {
  sentAt?: number;
  dueAt?: number;
  error?: string;
}

export interface Expected {
  firing: string;
  session: string;
  url: string;
  addedAt: number;
}

const AMONG = 'IN (SELECT value FROM json_each(?))';

/** The messages that are to go out, and those that went. The file is made by the first. */
class OutboxStore implements Disposable {
  readonly #file: WorkspaceDatabase;

  constructor(workspace: Workspace) {
    this.#file = new WorkspaceDatabase(workspace, 'outbox.db', MIGRATIONS);
  }

  /** Passes over each whose id is known. */
  add(messages: readonly NewMessage[], now: number): void {
    const fresh = this.#file.read((db) =>
      messages.filter(({ id }) => !db.sql('SELECT 1 FROM messages WHERE id = ?').get(id)),
    );
    if (fresh.length === 0) return;
    const insert = `INSERT OR IGNORE INTO messages (id, channel, recipient, content, request, added_at, due_at)
      VALUES (@id, @channel, @recipient, @content, @request, @now, @now)`;
    this.#file.write((db) => fresh.forEach((message) => db.sql(insert).run({ request: null, ...message, now })), {
      sync: true,
    });
  }

  expect(callback: Expected): void {
    const insert = 'REPLACE INTO expected VALUES (@firing, @session, @url, @addedAt)';
    this.#file.write((db) => db.sql(insert).run(callback), { sync: true });
  }

  expected(): Expected[] {
    return this.#file.read((db) =>
      db.sql<Expected>('SELECT firing, session, url, added_at AS addedAt FROM expected').all(),
    );
  }

  forgetExpected(firing: string): void {
    this.#file.write((db) => db.sql('DELETE FROM expected WHERE firing = ?').run(firing));
  }

  dueRoutes(now: number): Route[] {
    const query = 'SELECT DISTINCT channel, recipient FROM messages INDEXED BY messages_due WHERE due_at <= ?';
    return this.#file.read((db) => db.sql<Route>(query).all(now));
  }

  /** When something last went along a route, newest first. A digest counts once. */
  lastSent({ channel, recipient }: Route, count: number): number[] {
    const query = `SELECT DISTINCT sent_at FROM messages WHERE channel = ? AND recipient = ? AND sent_at IS NOT NULL
      ORDER BY sent_at DESC LIMIT ?`;
    return this.#file.read((db) => db.sql<number>(query).pluck().all(channel, recipient, count));
  }

  /** Takes a route's due messages for this process to send, oldest first, unless a live one has. */
  claim({ channel, recipient }: Route, now: number, limit: number): Message[] {
    const query = `SELECT id, channel, recipient, content, request, added_at AS addedAt, attempts, owner FROM messages
      INDEXED BY messages_due WHERE due_at <= ? AND channel = ? AND recipient = ? ORDER BY due_at, rowid LIMIT ?`;
    return this.#file.write((db) => {
      const due = db.sql<Message & { owner: string | null }>(query).all(now, channel, recipient, limit);
      if (due.some(({ owner }) => owner && owner !== db.owner.id && db.owner.isAlive(owner))) return [];
      db.sql(`UPDATE messages SET owner = ? WHERE id ${AMONG}`).run(db.owner.claim(), idsOf(due));
      return due;
    });
  }

  settle(messages: readonly Message[], { sentAt, dueAt, error }: Settlement): void {
    const update = `UPDATE messages SET sent_at = ?, due_at = ?, error = ?, attempts = attempts + 1, owner = NULL WHERE id ${AMONG}`;
    if (messages.length > 0) this.#file.write((db) => db.sql(update).run(sentAt, dueAt, error, idsOf(messages)));
  }

  /** Each route's latest failure, unless something newer has gone along it. */
  failures(since: number): (Route & { error: string; dueAt: number | null })[] {
    const query = `SELECT channel, recipient, error, due_at AS dueAt, max(added_at) FROM messages AS failed
      WHERE error IS NOT NULL AND added_at >= ? AND (due_at IS NOT NULL OR NOT EXISTS (SELECT 1 FROM messages
        WHERE channel = failed.channel AND recipient = failed.recipient AND sent_at > failed.added_at))
      GROUP BY channel, recipient`;
    return this.#file.read((db) => db.sql<Route & { error: string; dueAt: number | null }>(query).all(since));
  }

  /** When a channel was first seen, which is `now` for a new one. */
  sinceOf(name: string, now: number): number {
    const known = this.#file.read((db) =>
      db.sql<number>('SELECT since FROM channels WHERE name = ?').pluck().get(name),
    );
    if (known === undefined)
      this.#file.write((db) => db.sql('INSERT OR IGNORE INTO channels VALUES (?, ?)').run(name, now));
    return known ?? now;
  }

  /** Those of a request that is still open stay, or they would be sent again. */
  prune(before: number, openRequests: readonly string[]): void {
    const prune = `DELETE FROM messages WHERE due_at IS NULL AND added_at < ? AND (request IS NULL OR request NOT ${AMONG})`;
    this.#file.read((db) => db.sql(prune).run(before, JSON.stringify(openRequests)));
  }

  [Symbol.dispose](): void {
    this.#file[Symbol.dispose]();
  }
}

function idsOf(messages: readonly Message[]): string {
  return JSON.stringify(messages.map(({ id }) => id));
}

export const outboxStoreOf: (workspace: Workspace) => OutboxStore = service(
  (workspace: Workspace) => new OutboxStore(workspace),
);
