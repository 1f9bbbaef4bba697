import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { codeOf } from '#core/domain/basics/errors.ts';

/**
 * A name under which this process holds leases. It is backed by a file lock, which the system releases the
 * moment the process dies: unlike a heartbeat or a process id, it survives sleep, clock jumps and id reuse.
 */
export class Owner implements Disposable {
  readonly id: string = `${process.pid}-${Math.random().toString(36).slice(2)}`;
  readonly #folder: string;
  #lock?: Sqlite.Database;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** The id to store with a lease. The lock is taken on first use, so that readers leave no trace. */
  claim(): string {
    // Its file may have been cleaned away, and others would take this process for dead.
    if (!this.#lock || !existsSync(join(this.#folder, this.id))) {
      this.#lock?.close();
      mkdirSync(this.#folder, { recursive: true });
      this.#lock = lock(join(this.#folder, this.id));
    }
    return this.id;
  }

  isAlive(id: string): boolean {
    if (id === this.id) return true;
    const path = join(this.#folder, id);
    if (!existsSync(path)) return false;
    try {
      // Only a read, so that two processes probing a dead owner never take each other for it.
      const probe = new Sqlite(path, { timeout: 0, readonly: true });
      try {
        probe.pragma('user_version');
      } finally {
        probe.close();
      }
    } catch (error) {
      if (codeOf(error) === 'SQLITE_BUSY') return true;
      if (existsSync(path)) throw error;
    }
    rmSync(path, { force: true });
    return false;
  }

  [Symbol.dispose](): void {
    if (!this.#lock) return;
    this.#lock.close();
    this.#lock = undefined;
    rmSync(join(this.#folder, this.id), { force: true });
  }
}

function lock(path: string): Sqlite.Database {
  const db = new Sqlite(path, { timeout: 0 });
  db.pragma('journal_mode = MEMORY');
  return db.exec('BEGIN EXCLUSIVE');
}
