import type { Entry } from '#core/domain/session/events.ts';
import type { Database } from '#core/platform/storage/database.ts';
import type { Search } from '../journal.ts';
import type { RequestRow } from '../rows.ts';
import { namesOfDecision, termsOf, tokensSaidIn } from '../search.ts';

// A row of `said` is numbered by its session's key, shifted by this many bits, and the last entry that it covers.
const SEQ_BITS = 24;

/** Makes a decision record findable, once it has its answer. */
export function indexDecision(db: Database, id: string): void {
  const row = db.sql<RequestRow>('SELECT * FROM requests WHERE id = ?').get(id);
  if (row?.answer) db.sql('UPDATE requests SET names = ? WHERE id = ?').run(namesOfDecision(row), id);
}

/** Adds what people and the agent said in these entries to the full-text index. */
export function indexSpeech(db: Database, key: number, entries: readonly Entry[]): void {
  const tokens = tokensSaidIn(entries.flatMap(({ events }) => events));
  if (tokens) indexTokens(db, key, entries.at(-1)!.seq, tokens);
}

export function indexTokens(db: Database, key: number, seq: number, tokens: string): void {
  db.sql(`INSERT INTO said (rowid, tokens) VALUES (? << ${SEQ_BITS} | ?, ?)`).run(key, seq, tokens);
}

export function forgetSpeech(db: Database, key: number): void {
  db.sql(`DELETE FROM said WHERE rowid > @key << ${SEQ_BITS} AND rowid < (@key + 1) << ${SEQ_BITS}`).run({ key });
}

/** The conditions on a row with a `names` column. `workflow` and `key` are the SQL for its workflow and its session's key. */
export function matching(
  search: Search,
  { workflow, key }: { workflow: string; key: string },
): { conditions: string; values: string[] } {
  const terms = termsOf(search);
  const condition = `AND (instr(names, ?) OR ${workflow} IN (SELECT value FROM json_each(?))
    OR ${key} IN (SELECT rowid >> ${SEQ_BITS} FROM said WHERE said MATCH ?))`;
  const values = terms.flatMap(({ word, slugs, tokens }) => [word, JSON.stringify(slugs), `"${tokens}" *`]);
  return { conditions: condition.repeat(terms.length), values };
}
