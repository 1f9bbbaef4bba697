import type { Workspace } from '#core/workspace/core.ts';
import { insertSession } from './append.ts';
import { journalFileOf } from './connection.ts';
import { unknownSession } from './read.ts';

/**
 * Runs `andThen` in a transaction in which the new session `to` holds the entries of `from` up to `upTo`.
 * It must append to `to`, which fills in that session's row.
 */
export function withCopy(
  workspace: Workspace,
  { from, to, upTo }: { from: string; to: string; upTo: number },
  andThen: () => void,
): void {
  journalFileOf(workspace).write((connection) =>
    connection.transaction(() => {
      const key = insertSession(connection, to);
      const source = '(SELECT key FROM sessions WHERE id = @from)';
      const { changes } = connection
        .sql(
          `INSERT INTO entries SELECT @key, seq, at, events, large FROM entries WHERE session = ${source} AND seq <= @upTo`,
        )
        .run({ key, from, upTo });
      // It may have been deleted since the caller read it.
      if (changes !== upTo) throw unknownSession(from);
      connection
        .sql(`INSERT INTO holdings SELECT @key, blob FROM holdings WHERE session = ${source}`)
        .run({ key, from });
      connection.sql('UPDATE sessions SET seq = ? WHERE key = ?').run(upTo, key);
      andThen();
    }),
  );
}
