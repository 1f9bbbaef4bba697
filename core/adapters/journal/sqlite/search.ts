import { folded, tokensOf, wordsOf } from '#core/domain/basics/search.ts';
import { chosenBy } from '#core/domain/session/choices.ts';
import type { Entry } from '#core/domain/session/events.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import { type Answer, type Park, titleOf } from '#core/domain/session/parks.ts';
import { speechOf } from '#core/domain/session/transcript.ts';
import type { Database } from '#core/platform/storage/database.ts';
import type { Search } from '../journal.ts';

// A row of `said` is numbered by its session's key, shifted by this many bits, and the last entry that it covers.
const SEQ_BITS = 24;
const MAX_INDEXED_CHARS = 100_000;

export function namesOfSession({ sessionId, title, about, workflow }: Summary): string {
  return folded([sessionId, title, about, workflow].join('\n'));
}

/** Makes a decision record findable, once it has its answer. */
export function indexDecision(db: Database, id: string): void {
  const row = db.sql<Record<string, string>>('SELECT session, title, park, answer FROM requests WHERE id = ?').get(id);
  if (!row?.park || !row.answer) return;
  const [park, answer]: [Park, Answer] = [JSON.parse(row.park), JSON.parse(row.answer)];
  const asked = [row.session, row.title, park.workflow, titleOf(park), 'transitions' in park ? park.instructions : ''];
  const texts = [...asked, chosenBy(park, answer).description, answer.by, answer.comment];
  db.sql('UPDATE requests SET names = ? WHERE id = ?').run(folded(texts.join('\n')), id);
}

/** Adds what people and the agent said in these entries to the full-text index. */
export function indexSpeech(db: Database, key: number, entries: readonly Entry[]): void {
  const texts = entries.flatMap(({ events }) => events.flatMap((event) => speechOf(event)?.text ?? []));
  if (texts.length === 0) return;
  const tokens = texts.map((text) => tokensOf(folded(text.slice(0, MAX_INDEXED_CHARS)))).join(' ');
  db.sql(`INSERT INTO said (rowid, tokens) VALUES (? << ${SEQ_BITS} | ?, ?)`).run(key, entries.at(-1)?.seq, tokens);
}

export function forgetSpeech(db: Database, key: number): void {
  db.sql(`DELETE FROM said WHERE rowid > @key << ${SEQ_BITS} AND rowid < (@key + 1) << ${SEQ_BITS}`).run({ key });
}

/**
 * The conditions on a row with a `names` column. Each word is part of those or of its workflow's title, or begins a
 * word that was said in its session. `workflow` and `key` are the SQL for the row's workflow and its session's key.
 */
export function matching(
  { search = '', workflowTitles = {} }: Search,
  { workflow, key }: { workflow: string; key: string },
): { conditions: string; values: string[] } {
  const words = wordsOf(search);
  const condition = `AND (instr(names, ?) OR ${workflow} IN (SELECT value FROM json_each(?))
    OR ${key} IN (SELECT rowid >> ${SEQ_BITS} FROM said WHERE said MATCH ?))`;
  const values = words.flatMap((word) => {
    const slugs = Object.entries(workflowTitles).flatMap(([slug, title]) => (folded(title).includes(word) ? slug : []));
    // Tokens hold no quotes, so nothing that is typed is read as query syntax.
    return [word, JSON.stringify(slugs), `"${tokensOf(word)}" *`];
  });
  return { conditions: condition.repeat(words.length), values };
}
