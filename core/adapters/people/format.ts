import type { StoreFormat } from '#core/workspace/stores.ts';

const sqlite = [
  `
  CREATE TABLE people (
    key TEXT PRIMARY KEY, name TEXT NOT NULL, role TEXT NOT NULL, email TEXT UNIQUE, groups TEXT NOT NULL,
    oidc_subject TEXT
  ) STRICT;
  CREATE TABLE credentials (
    hash TEXT PRIMARY KEY, kind TEXT NOT NULL, person TEXT REFERENCES people ON DELETE CASCADE, role TEXT,
    label TEXT UNIQUE, method TEXT NOT NULL, scopes TEXT, created_at INTEGER NOT NULL, expires_at INTEGER
  ) STRICT;
  CREATE TABLE passkeys (
    id TEXT PRIMARY KEY, person TEXT NOT NULL REFERENCES people ON DELETE CASCADE, public_key BLOB NOT NULL,
    counter INTEGER NOT NULL
  ) STRICT;
  CREATE TABLE inbox_drafts (
    person TEXT NOT NULL REFERENCES people ON DELETE CASCADE, request TEXT NOT NULL, text TEXT NOT NULL,
    PRIMARY KEY (person, request)
  ) STRICT;
  -- Sign-ins that have begun. One may end on another server.
  CREATE TABLE attempts (hash TEXT PRIMARY KEY, value TEXT NOT NULL, expires_at INTEGER NOT NULL) STRICT;
  CREATE INDEX attempts_by_expiry ON attempts (expires_at);
  CREATE TABLE team_settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
  `,
];

const postgres = [
  `
  CREATE TABLE people (
    key text COLLATE "C" PRIMARY KEY, name text NOT NULL, role text NOT NULL, email text UNIQUE, groups text NOT NULL,
    oidc_subject text
  );
  CREATE TABLE credentials (
    hash text PRIMARY KEY, kind text NOT NULL, person text COLLATE "C" REFERENCES people ON DELETE CASCADE, role text,
    label text COLLATE "C" UNIQUE, method text NOT NULL, scopes text, created_at bigint NOT NULL, expires_at bigint
  );
  CREATE TABLE passkeys (
    id text PRIMARY KEY, person text COLLATE "C" NOT NULL REFERENCES people ON DELETE CASCADE,
    public_key bytea NOT NULL, counter bigint NOT NULL
  );
  CREATE TABLE inbox_drafts (
    person text COLLATE "C" NOT NULL REFERENCES people ON DELETE CASCADE, request text NOT NULL, text text NOT NULL,
    PRIMARY KEY (person, request)
  );
  CREATE TABLE attempts (hash text PRIMARY KEY, value text NOT NULL, expires_at bigint NOT NULL);
  CREATE INDEX attempts_by_expiry ON attempts (expires_at);
  CREATE TABLE team_settings (name text PRIMARY KEY, value text NOT NULL);
  `,
];

export const PEOPLE: StoreFormat = {
  name: 'people',
  file: 'people.sqlite',
  tables: ['people', 'credentials', 'passkeys', 'inbox_drafts', 'attempts', 'team_settings'],
  sqlite,
  postgres,
};
