import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Connection, journalFileOf } from '#core/adapters/journal/connection.ts';
import { service } from '#core/platform/scope.ts';
import { type Database, explainStorageError, openDatabase } from '#core/platform/storage/database.ts';
import type { Owner } from '#core/platform/storage/owner.ts';
import type { Workspace } from '#core/workspace/core.ts';

/** The formats of the file, oldest first. Add to the list; never edit it. */
const MIGRATIONS = [
  `
  -- A firing is stored before its session starts, in the transaction that finds it due.
  CREATE TABLE firings (
    id      TEXT PRIMARY KEY,       -- follows from what fired, so a second process cannot add it again
    kind    TEXT NOT NULL,
    name    TEXT NOT NULL,
    detail  TEXT,
    due_at  INTEGER NOT NULL,
    late    INTEGER NOT NULL,
    digest  TEXT,                   -- of a webhook's body
    session TEXT NOT NULL,
    state   TEXT NOT NULL,          -- waiting, started or failed
    error   TEXT,
    -- The rest matters only while it waits.
    request TEXT,
    content BLOB,
    owner   TEXT,                   -- the process that is starting it
    seq     INTEGER                 -- where the session's journal ended before it did
  ) STRICT;
  CREATE INDEX firings_by_binding ON firings (kind, name, due_at);
  CREATE INDEX firings_waiting ON firings (due_at) WHERE state = 'waiting';

  CREATE TABLE schedules (name TEXT PRIMARY KEY, rule TEXT NOT NULL, set_at INTEGER NOT NULL, due_at INTEGER) STRICT;

  CREATE TABLE watches (name TEXT PRIMARY KEY, rule TEXT NOT NULL, since INTEGER NOT NULL) STRICT;
  CREATE TABLE watched_files (
    watch TEXT NOT NULL REFERENCES watches ON DELETE CASCADE,
    path  TEXT NOT NULL,
    stamp TEXT NOT NULL,
    hash  TEXT NOT NULL,
    PRIMARY KEY (watch, path)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE tokens (name TEXT PRIMARY KEY, hash TEXT NOT NULL) STRICT;
  CREATE TABLE listener (id INTEGER PRIMARY KEY CHECK (id = 1), owner TEXT, port INTEGER) STRICT;
  `,
];

/** What automation remembers, beside the journal. Only writing creates the file. */
class Store implements Disposable {
  readonly #journal: ReturnType<typeof journalFileOf>;
  readonly #path: string;
  #open?: { db: Database; beside: Connection };

  constructor(workspace: Workspace) {
    this.#journal = journalFileOf(workspace);
    this.#path = join(this.#journal.path, '..', 'automation.db');
  }

  /** Gives `undefined` when nothing was ever stored. `owner` is this process. */
  read<T>(query: (db: Database, owner: Owner) => T): T | undefined {
    return existsSync(this.#path) ? this.#use(query) : undefined;
  }

  /** Runs `work` under the write lock, so that what it reads stays true until it commits. */
  write<T>(work: (db: Database, owner: Owner) => T): T {
    return this.#use((db, owner) => db.transaction(() => work(db, owner)).immediate());
  }

  #use<T>(work: (db: Database, owner: Owner) => T): T {
    // The journal makes the folder, and reconnects when that was replaced.
    const journal = this.#journal.write((connection) => connection);
    try {
      if (this.#open?.beside !== journal) {
        this[Symbol.dispose]();
        this.#open = { db: openDatabase(this.#path, MIGRATIONS), beside: journal };
        // A webhook is told that its firing is safe, so that must outlast a power cut.
        this.#open.db.pragma('synchronous = FULL');
      }
      return work(this.#open.db, journal.owner);
    } catch (error) {
      throw explainStorageError(error, this.#path);
    }
  }

  [Symbol.dispose](): void {
    this.#open?.db.close();
    this.#open = undefined;
  }
}

export const storeOf = service((workspace: Workspace) => new Store(workspace));
