/** The formats of the file, oldest first. Add to the list; never edit it. */
export const MIGRATIONS: readonly string[] = [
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
