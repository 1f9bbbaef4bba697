import { setTimeout as sleep } from 'node:timers/promises';
import { isOutage } from '#core/domain/basics/errors.ts';

const RETRY_MS = 500;

/**
 * Statements name their values `$1`, `$2` and so on.
 * An undefined value is NULL, a list is for `= ANY($1)`, and `is_alive(owner)` is `isAlive`.
 */
export interface Statements {
  all<Row>(query: string, values?: readonly unknown[]): Promise<Row[]>;
  first<Row>(query: string, values?: readonly unknown[]): Promise<Row | undefined>;
  /** Gives how many rows it changed. */
  run(statement: string, values?: readonly unknown[]): Promise<number>;
}

export interface Transaction extends Statements {
  /** Waits for any other transaction that has locked this name. Lock before reading what a write depends on. */
  lock(name: string): Promise<void>;
}

/** A database that is SQLite or PostgreSQL, for a store whose statements both accept. */
export interface Sql extends Statements {
  /**
   * All or nothing. `work` must wait for nothing but its own statements. With `sync`, the commit survives a power cut
   * once this resolves.
   */
  transaction<T>(work: (tx: Transaction) => Promise<T>, options?: { sync?: boolean }): Promise<T>;
  /** This process's name, to store with a claim. */
  claim(): string;
  /** Whether the process of that name still runs. */
  isAlive(owner: string): Promise<boolean>;
}

/** Does `work` again for as long as the database is away. Once `until` aborts, it throws why. */
export async function outlastingOutage<T>(work: () => Promise<T>, until: AbortSignal): Promise<T> {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!isOutage(error) || !(await sleep(RETRY_MS, true, { signal: until }).catch(() => false))) throw error;
    }
  }
}

/** For words from elsewhere, such as an error's: PostgreSQL refuses text with a NUL in it. */
export function asText(text?: string): string | undefined {
  return text?.replaceAll('\0', '\uFFFD');
}
