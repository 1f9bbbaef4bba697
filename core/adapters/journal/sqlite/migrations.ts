import type { Migration } from '#core/platform/storage/database.ts';
import { chainExisting } from './history.ts';
import { indexExisting } from './index-existing.ts';
import { tallyExisting } from './tallies.ts';

/** The journal's formats, oldest first. Add to the list; never edit it. */
export const MIGRATIONS: readonly Migration[] = [
  `
  -- The record itself. Rows are only ever added, or deleted with their whole session.
  CREATE TABLE entries (
    session INTEGER NOT NULL,
    seq     INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    events  TEXT NOT NULL,
    large   TEXT,                -- where in events a long text was moved to blobs
    UNIQUE (session, seq)
  ) STRICT;

  CREATE TABLE blobs (
    id       INTEGER PRIMARY KEY,
    hash     BLOB NOT NULL UNIQUE,
    ahead_at INTEGER,            -- when it was stored ahead of a commit, which may never have come
    content  BLOB NOT NULL       -- empty when it is in chunks
  ) STRICT;
  CREATE INDEX blobs_ahead ON blobs (ahead_at) WHERE ahead_at IS NOT NULL;

  CREATE TABLE chunks (
    blob    INTEGER NOT NULL REFERENCES blobs ON DELETE CASCADE,
    start   INTEGER NOT NULL,
    content BLOB NOT NULL,
    UNIQUE (blob, start)
  ) STRICT;

  -- Which session needs which blob. Session 0 stands for the decision records, which outlive sessions.
  CREATE TABLE holdings (
    session INTEGER NOT NULL,
    blob    INTEGER NOT NULL,
    PRIMARY KEY (session, blob)
  ) STRICT, WITHOUT ROWID;

  -- The two tables below follow from the entries, and change in the same transaction.
  CREATE TABLE sessions (
    key        INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    root       TEXT NOT NULL,
    folder     TEXT NOT NULL UNIQUE COLLATE NOCASE,
    workflow   TEXT NOT NULL DEFAULT '',
    status     TEXT NOT NULL DEFAULT '',
    seq        INTEGER NOT NULL DEFAULT 0,
    owner      TEXT,             -- on a root: the process that holds the lease on it and its descendants
    updated_at INTEGER NOT NULL DEFAULT 0,
    own_cost   REAL,
    summary    TEXT NOT NULL DEFAULT '{}'
  ) STRICT;
  CREATE INDEX sessions_by_root ON sessions (root);

  CREATE TABLE requests (
    id          TEXT PRIMARY KEY,
    session     TEXT NOT NULL,   -- the root, which presents its descendants' requests
    kind        TEXT NOT NULL,
    title       TEXT,            -- the session's
    park        TEXT NOT NULL,
    answer      TEXT,
    answered_at INTEGER
  ) STRICT;
  CREATE INDEX requests_open ON requests (session) WHERE answer IS NULL;
  `,
  `
  -- Contents share their chunks. See chunks.ts.
  ALTER TABLE chunks RENAME TO unshared;
  CREATE TABLE chunks (
    id      INTEGER PRIMARY KEY,
    hash    BLOB UNIQUE,
    uses    INTEGER NOT NULL,    -- how often segments list it
    bytes   INTEGER NOT NULL,
    content BLOB NOT NULL        -- compressed, if it is shorter than bytes
  ) STRICT;

  CREATE TABLE segments (
    blob   INTEGER NOT NULL REFERENCES blobs ON DELETE CASCADE,
    start  INTEGER NOT NULL,
    bytes  INTEGER NOT NULL,
    chunks TEXT NOT NULL,        -- their ids, in order
    UNIQUE (blob, start)
  ) STRICT;
  CREATE TRIGGER release_chunks AFTER DELETE ON segments BEGIN
    UPDATE chunks SET uses = uses - listed.times
      FROM (SELECT value, count(*) AS times FROM json_each(old.chunks) GROUP BY value) AS listed
      WHERE id = listed.value;
    DELETE FROM chunks WHERE id IN (SELECT value FROM json_each(old.chunks)) AND uses = 0;
  END;

  INSERT INTO chunks SELECT rowid, NULL, 1, length(content), content FROM unshared;
  INSERT INTO segments SELECT blob, start, length(content), json_array(rowid) FROM unshared;
  DROP TABLE unshared;
  `,
  `
  -- On a root: how often its lease has changed hands.
  ALTER TABLE sessions ADD epoch INTEGER NOT NULL DEFAULT 0;
  `,
  `
  -- For search: a row's names, folded, and the words that were said in each session. See search.ts.
  ALTER TABLE sessions ADD names TEXT NOT NULL DEFAULT '';
  ALTER TABLE requests ADD names TEXT NOT NULL DEFAULT '';
  CREATE VIRTUAL TABLE said USING fts5 (tokens, tokenize = ascii, content = '', contentless_delete = 1);
  `,
  indexExisting,
  `
  -- What was spent on models. No deletion touches it.
  CREATE TABLE ledger (
    day      TEXT NOT NULL,      -- in local time
    workflow TEXT NOT NULL,
    sessions INTEGER NOT NULL,
    cost     REAL NOT NULL,
    unpriced INTEGER NOT NULL,
    PRIMARY KEY (day, workflow)
  ) STRICT, WITHOUT ROWID;
  INSERT INTO ledger
    SELECT date(updated_at / 1000, 'unixepoch', 'localtime') AS day, workflow, count(*),
      total((SELECT total(own_cost) FROM sessions WHERE root = roots.id)),
      total(iif(summary ->> 'replies' = 'provider', summary ->> '$.usage.unpriced', 0))
    FROM sessions AS roots WHERE id = root AND summary ->> 'origin' != 'import' GROUP BY day, workflow;
  `,
  `
  -- What a host looks for every second.
  CREATE INDEX sessions_by_status ON sessions (status) WHERE id = root;
  CREATE INDEX sessions_stopped ON sessions (updated_at) WHERE status = 'failed' AND summary ->> 'stop' IS NOT NULL;
  `,
  chainExisting,
  tallyExisting,
  `
  CREATE INDEX sessions_timed ON sessions (summary ->> 'resumeAt') WHERE status = 'awaiting_input';
  -- A running session's time changes at each step, which would move it in the index.
  CREATE INDEX sessions_at_rest ON sessions (updated_at) WHERE status != 'running';
  `,
];
