import { service } from '#core/platform/scope.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { Transaction } from '#core/platform/storage/sql.ts';
import type { Core } from '#core/workspace/core.ts';
import { openStore, type Store } from '#core/workspace/stores.ts';
import { VERDICTS } from './format.ts';

const LIMITS = { records: 100_000, bytes: 4 * 1024 ** 3 };

interface Verdict {
  key: string;
  execution: string;
  completedAt: number;
  publisher: string;
  /** As JSON. */
  record: string;
}

/** The verdicts that a team has published. */
class VerdictStore {
  readonly #sql: Store;

  constructor(core: Core) {
    this.#sql = openStore(core, VERDICTS);
  }

  /** Says whether it is new. Past the limits, the least recently used keys go. */
  add({ key, execution, completedAt, publisher, record }: Verdict, limits: typeof LIMITS = LIMITS): Promise<boolean> {
    const insert = `INSERT INTO verdicts (key, execution, completed_at, publisher, record) VALUES ($1, $2, $3, $4, $5)
      ON CONFLICT DO NOTHING`;
    const isOver = 'SELECT 1 FROM verdict_totals WHERE records > $1 OR bytes > $2';
    return this.#alone(async (tx) => {
      if ((await tx.run(insert, [key, sha256(execution), completedAt, publisher, record])) === 0) return false;
      await recount(tx, key);
      while (await tx.first(isOver, [limits.records, limits.bytes])) {
        // A key goes whole, or a verdict that was overruled would hold again.
        const oldest = await tx.first<{ key: string }>('SELECT key FROM verdict_keys ORDER BY used_at LIMIT 1');
        await tx.run('DELETE FROM verdicts WHERE key = $1', [oldest!.key]);
        await recount(tx, oldest!.key);
      }
      return true;
    });
  }

  /** The record that completed last under each key, read one at a time since each may be large. */
  async *latest(keys: readonly string[]): AsyncGenerator<string> {
    const use = 'UPDATE verdict_keys SET used_at = $2 WHERE key = ANY($1) RETURNING key';
    const latest = `SELECT record FROM verdicts
      WHERE id = (SELECT id FROM verdicts WHERE key = $1 ORDER BY completed_at DESC, id DESC LIMIT 1)`;
    const known = keysOf(await this.#alone((tx) => tx.all(use, [keys, Date.now()])));
    for (const key of keys.filter((each) => known.delete(each))) {
      const row = await this.#sql.first<{ record: string }>(latest, [key]);
      if (row) yield row.record;
    }
  }

  /** Removes what a token has published, and says how much that was. */
  purge(publisher: string): Promise<number> {
    return this.#alone(
      async (tx) => {
        const gone = await tx.all<{ key: string }>('DELETE FROM verdicts WHERE publisher = $1 RETURNING key', [
          publisher,
        ]);
        for (const key of keysOf(gone)) await recount(tx, key);
        return gone.length;
      },
      { sync: true },
    );
  }

  #alone<T>(work: (tx: Transaction) => Promise<T>, options?: { sync: boolean }): Promise<T> {
    return this.#sql.transaction((tx) => tx.lock('verdicts').then(() => work(tx)), options);
  }
}

function keysOf(rows: { key: string }[]): Set<string> {
  return new Set(rows.map(({ key }) => key));
}

async function recount(tx: Transaction, key: string): Promise<void> {
  const addToTotals = `INSERT INTO verdict_totals SELECT 1, $2 * records, $2 * bytes FROM verdict_keys WHERE key = $1
    ON CONFLICT (id) DO UPDATE SET records = verdict_totals.records + excluded.records, bytes = verdict_totals.bytes + excluded.bytes`;
  const count = `INSERT INTO verdict_keys SELECT key, CAST($2 AS bigint), count(*), sum(octet_length(record)) FROM verdicts
    WHERE key = $1 GROUP BY key`;
  await tx.run(addToTotals, [key, -1]);
  await tx.run('DELETE FROM verdict_keys WHERE key = $1', [key]);
  await tx.run(count, [key, Date.now()]);
  await tx.run(addToTotals, [key, 1]);
}

export const verdictStoreOf: (core: Core) => VerdictStore = service((core: Core) => new VerdictStore(core));
