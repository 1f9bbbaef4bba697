import type { Search } from '../journal.ts';
import { termsOf } from '../search.ts';
import { plain, type Values } from './values.ts';

/** The conditions on a row with `names` and `workflow` columns. `key` is the SQL for its session's key. */
export function matching(search: Search, key: string, { add }: Values): string[] {
  return termsOf(search).map(({ word, slugs, tokens }) => {
    // The index finds the entries that have all the tokens, and `strpos` those that have them in a row.
    const query = tokens && `'${tokens.replaceAll(' ', "' & '")}':*`;
    const said = `SELECT session FROM entries
      WHERE said IS NOT NULL AND array_to_tsvector(string_to_array(said, ' ')) @@ ${add(query || null)}::tsquery
        AND strpos(' ' || said, ${add(` ${tokens}`)}) > 0`;
    return `(strpos(names, ${add(word)}) > 0 OR workflow = ANY (${add(slugs.map(plain))}) OR ${key} IN (${said}))`;
  });
}
