import { service } from '#core/platform/scope.ts';
import { asText } from '#core/platform/storage/sql.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { openStore, type Store } from '#core/workspace/stores.ts';
import { OUTBOX } from './format.ts';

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

/** The messages that are to go out, and those that went. */
class OutboxStore {
  readonly #sql: Store;

  constructor(workspace: Workspace) {
    this.#sql = openStore(workspace, OUTBOX);
  }

  /** Passes over each whose id is known. */
  async add(messages: readonly NewMessage[], now: number): Promise<void> {
    if (messages.length === 0) return;
    const find = 'SELECT id FROM messages WHERE id = ANY($1)';
    const known = new Set(idsOf(await this.#sql.all(find, [idsOf(messages)])));
    const fresh = messages.filter(({ id }) => !known.has(id));
    if (fresh.length === 0) return;
    const insert = `INSERT INTO messages (id, channel, recipient, content, request, added_at, due_at)
      VALUES ($1, $2, $3, $4, $5, $6, $6) ON CONFLICT DO NOTHING`;
    await this.#sql.transaction(
      async (tx) => {
        // Two processes that add the same messages in different orders would else wait for each other.
        await tx.lock('outbox');
        for (const { id, channel, recipient, content, request } of fresh)
          await tx.run(insert, [id, channel, recipient, content, request, now]);
      },
      { sync: true },
    );
  }

  async expect({ firing, session, url, addedAt }: Expected): Promise<void> {
    const upsert = `INSERT INTO expected VALUES ($1, $2, $3, $4)
      ON CONFLICT (firing) DO UPDATE SET session = $2, url = $3, added_at = $4`;
    await this.#sql.transaction((tx) => tx.run(upsert, [firing, session, url, addedAt]), { sync: true });
  }

  expected(): Promise<Expected[]> {
    return this.#sql.all('SELECT firing, session, url, added_at AS "addedAt" FROM expected');
  }

  async forgetExpected(firing: string): Promise<void> {
    await this.#sql.run('DELETE FROM expected WHERE firing = $1', [firing]);
  }

  dueRoutes(now: number): Promise<Route[]> {
    return this.#sql.all('SELECT DISTINCT channel, recipient FROM messages WHERE due_at <= $1', [now]);
  }

  /** When something last went along a route, newest first. A digest counts once. */
  async lastSent({ channel, recipient }: Route, count: number): Promise<number[]> {
    const query = `SELECT DISTINCT sent_at AS at FROM messages WHERE channel = $1 AND recipient = $2 AND sent_at IS NOT NULL
      ORDER BY sent_at DESC LIMIT $3`;
    return (await this.#sql.all<{ at: number }>(query, [channel, recipient, count])).map(({ at }) => at);
  }

  /** Takes a route's due messages for this process to send, oldest first, unless a live one has. */
  claim({ channel, recipient }: Route, now: number, limit: number = Number.MAX_SAFE_INTEGER): Promise<Message[]> {
    const query = `SELECT id, channel, recipient, content, request, added_at AS "addedAt", attempts FROM messages
      WHERE due_at <= $1 AND channel = $2 AND recipient = $3 ORDER BY due_at, rowid LIMIT $4`;
    const take = 'UPDATE messages SET owner = $2 WHERE id = ANY($1)';
    const taken = 'SELECT 1 FROM messages WHERE id = ANY($1) AND owner != $2 AND is_alive(owner)';
    return this.#sql.transaction(async (tx) => {
      await tx.lock('outbox');
      const due = await tx.all<Message>(query, [now, channel, recipient, limit]);
      const values = [idsOf(due), this.#sql.claim()];
      if (due.length === 0 || (await tx.first(taken, values))) return [];
      await tx.run(take, values);
      return due;
    });
  }

  async settle(messages: readonly Message[], { sentAt, dueAt, error }: Settlement): Promise<void> {
    if (messages.length === 0) return;
    const update =
      'UPDATE messages SET sent_at = $2, due_at = $3, error = $4, attempts = attempts + 1, owner = NULL WHERE id = ANY($1)';
    await this.#sql.transaction(async (tx) => {
      // A claim must not read a message as due, and then as nobody's.
      await tx.lock('outbox');
      await tx.run(update, [idsOf(messages), sentAt, dueAt, asText(error)]);
    });
  }

  /** Each route's latest failure, unless something newer has gone along it. */
  failures(since: number): Promise<(Route & { error: string; dueAt: number | null })[]> {
    const query = `SELECT channel, recipient, error, due_at AS "dueAt" FROM (
        SELECT *, row_number() OVER (PARTITION BY channel, recipient ORDER BY added_at DESC) AS place FROM messages AS failed
        WHERE error IS NOT NULL AND added_at >= $1 AND (due_at IS NOT NULL OR NOT EXISTS (SELECT 1 FROM messages
          WHERE channel = failed.channel AND recipient = failed.recipient AND sent_at > failed.added_at))
      ) AS placed WHERE place = 1 ORDER BY channel, recipient`;
    return this.#sql.all(query, [since]);
  }

  /** When a channel was first seen, which is `now` for a new one. */
  async sinceOf(name: string, now: number): Promise<number> {
    const add = 'INSERT INTO channels VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET name = $1 RETURNING since';
    const known = await this.#sql.first<{ since: number }>('SELECT since FROM channels WHERE name = $1', [name]);
    return (known ?? (await this.#sql.first<{ since: number }>(add, [name, now])))!.since;
  }

  /** Those of a request that is still open stay, or they would be sent again. */
  async prune(before: number, openRequests: readonly string[]): Promise<void> {
    const prune =
      'DELETE FROM messages WHERE due_at IS NULL AND added_at < $1 AND (request IS NULL OR NOT (request = ANY($2)))';
    await this.#sql.run(prune, [before, openRequests]);
  }
}

function idsOf(messages: readonly { id: string }[]): string[] {
  return messages.map(({ id }) => id);
}

export const outboxStoreOf = service((workspace: Workspace) => new OutboxStore(workspace));
