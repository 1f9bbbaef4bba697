import { basename, sep } from 'node:path';
import { Database } from '#core/platform/storage/database.ts';
import type { Passage } from './passages.ts';
import { indexable, phrasesOf } from './words.ts';

const SCHEMA = `
  CREATE TABLE folders (real TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE files (id INTEGER PRIMARY KEY, real TEXT NOT NULL UNIQUE, stamp TEXT NOT NULL, problem TEXT);
  CREATE INDEX files_with_problems ON files (real) WHERE problem IS NOT NULL;
  CREATE TABLE passages (
    id INTEGER PRIMARY KEY, file INTEGER NOT NULL, line INTEGER NOT NULL, section TEXT, text TEXT NOT NULL
  );
  CREATE INDEX passages_by_file ON passages (file);
  CREATE VIRTUAL TABLE words USING fts5 (
    text, name, content = '', contentless_delete = 1, tokenize = "porter unicode61 categories 'L* N* Co M*'"
  );
  CREATE TRIGGER file_removed AFTER DELETE ON files BEGIN
    DELETE FROM words WHERE rowid IN (SELECT id FROM passages WHERE file = old.id);
    DELETE FROM passages WHERE file = old.id;
  END;`;

/** A word in more passages than this says little, and ranking them all takes most of a query's time. */
const COMMON = 2000;

/** What one version of a file holds, or why that is not known. */
export interface Entry {
  real: string;
  stamp: string;
  passages: Passage[];
  /** It goes on from the file's name. */
  problem?: string;
}

/** The passages of files, by real path. It can always be built again from them. */
export class PassageIndex {
  readonly #db: Database;

  constructor(path: string) {
    this.#db = new Database(path, [SCHEMA]);
    this.#db.exec('PRAGMA secure_delete = FAST');
  }

  /** The files and folders that have been searched. */
  roots(): string[] {
    return this.#db.sql<string>('SELECT real FROM folders').pluck().all();
  }

  addRoot(real: string): void {
    this.#db.sql('INSERT OR IGNORE INTO folders VALUES (?)').run(real);
  }

  dropRoot(real: string): void {
    this.update([], [...this.stampsIn(real).keys()]);
    this.#db.sql('DELETE FROM folders WHERE real = ?').run(real);
  }

  stampsIn(root: string): Map<string, string> {
    const query = 'SELECT real, stamp FROM files WHERE real = :root OR real > :from AND real < :from || char(1114111)';
    const select = this.#db.sql<[string, string]>(query).raw();
    return new Map(select.all({ root, from: root.endsWith(sep) ? root : root + sep }));
  }

  problems(): { real: string; problem: string }[] {
    return this.#db.sql('SELECT real, problem FROM files WHERE problem IS NOT NULL').all() as never;
  }

  update(entries: Entry[], gone: string[] = []): void {
    if (entries.length + gone.length > 0) this.#db.write(() => this.#write(entries, gone));
  }

  /** Runs `read` with these files in the index too, and keeps nothing of them. */
  including<T>(entries: Entry[], read: () => T): T {
    this.#db.exec(entries.length > 0 ? 'BEGIN IMMEDIATE' : 'BEGIN');
    try {
      this.#write(entries, []);
      return read();
    } finally {
      if (this.#db.inTransaction) this.#db.exec('ROLLBACK');
    }
  }

  /** The best passages first: those with every word, then those with every rarer word, and then those with any. */
  *matches(query: string): Generator<Passage & { real: string }> {
    const phrases = phrasesOf(query);
    const count = this.#db.sql('SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT ?)').pluck();
    const rare = phrases.filter((phrase) => (count.get(phrase, COMMON) as number) < COMMON);
    const seen = new Set<unknown>();
    for (const match of new Set([phrases.join(' '), rare.join(' '), rare.join(' OR '), phrases.join(' OR ')])) {
      if (match === '') continue;
      // The first few are nearly always enough, and SQLite finds them without sorting the rest.
      for (const limit of [200, -1]) {
        const ranked = 'SELECT rowid FROM words WHERE words MATCH ? ORDER BY bm25(words, 1, 2) LIMIT ?';
        const ids = this.#db.sql(ranked).pluck().all(match, limit);
        for (const id of ids.filter((id) => !seen.has(id))) {
          seen.add(id);
          yield this.#db
            .sql('SELECT real, line, section, text FROM passages JOIN files ON files.id = file WHERE passages.id = ?')
            .get(id) as never;
        }
        if (ids.length < limit) break;
      }
    }
  }

  #write(entries: Entry[], gone: string[]): void {
    for (const real of [...gone, ...entries.map(({ real }) => real)])
      this.#db.sql('DELETE FROM files WHERE real = ?').run(real);
    for (const { real, stamp, problem, passages } of entries) {
      const file = this.#db
        .sql('INSERT INTO files VALUES (NULL, ?, ?, ?)')
        .run(real, stamp, problem ?? null).lastInsertRowid;
      for (const [index, { line, section, text }] of passages.entries()) {
        const id = this.#db
          .sql('INSERT INTO passages VALUES (NULL, ?, ?, ?, ?)')
          .run(file, line, section, text).lastInsertRowid;
        const name = index === 0 ? indexable(basename(real).replace(/\.\w+$/, '')) : '';
        this.#db.sql('INSERT INTO words (rowid, text, name) VALUES (?, ?, ?)').run(id, indexable(text), name);
      }
    }
  }
}
