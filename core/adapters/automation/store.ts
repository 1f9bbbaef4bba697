import { service } from '#core/platform/scope.ts';
import { asText, type Sql, type Statements, type Transaction } from '#core/platform/storage/sql.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { openStore } from '#core/workspace/stores.ts';
import { AUTOMATION } from './format.ts';

export type FiringKind = 'schedule' | 'watch' | 'webhook' | 'timer';

export interface Firing {
  id: string;
  kind: FiringKind;
  /** The binding's name or, for a timer, the session's id. */
  name: string;
  /** The file that arrived. */
  detail?: string;
  dueAt: number;
  late: boolean;
  session: string;
  state: 'waiting' | 'started' | 'failed';
  error?: string;
}

export interface NewFiring extends Omit<Firing, 'state' | 'late'> {
  late?: boolean;
  /** As JSON. */
  request?: string;
  content?: Uint8Array;
  /** Of a webhook's body. */
  digest?: string;
}

export type Waiting = Pick<Firing, 'id' | 'kind' | 'name' | 'session'>;

export interface Claimed extends Waiting {
  request: string | null;
  content: Uint8Array | null;
  /** Only on a firing that release 0.1.0 took up: where the session's journal ended then. */
  seq: number | null;
}

export interface StoredSchedule {
  name: string;
  rule: string;
  setAt: number;
  dueAt: number | null;
}

interface KnownFiring {
  session: string;
  digest: string | null;
}

interface Watch {
  name: string;
  rule: string;
}

/** A webhook is told that its firing is safe. */
const SYNC = { sync: true };

/** What automation remembers, beside the journal. */
class AutomationStore {
  readonly sql: Sql;
  /** Adds its own statements to the transaction that stores a firing which is to start. */
  onFiring?: (tx: Transaction, firing: NewFiring) => Promise<void>;

  constructor(workspace: Workspace) {
    this.sql = openStore(workspace, AUTOMATION);
  }

  /** Passes over each whose id is known. One with an `error` is only a record. */
  addFirings(firings: readonly NewFiring[]): Promise<void> {
    return this.sql.transaction(async (tx) => {
      for (const firing of firings) await this.#add(tx, firing);
    }, SYNC);
  }

  /** Adds a firing unless `limit` of its binding wait already. If its id is known, gives the one that has it. */
  admitFiring(firing: NewFiring, limit: number): Promise<'added' | 'full' | KnownFiring> {
    const { id, kind, name } = firing;
    return this.sql.transaction(async (tx) => {
      let waiting = await this.countWaiting(kind, name, tx);
      // With more room than there are connections, senders need not queue for each other's commits.
      if (limit - waiting < 500) {
        await tx.lock(`${kind} ${name}`);
        waiting = await this.countWaiting(kind, name, tx);
      }
      if (waiting < limit && (await this.#add(tx, firing))) return 'added';
      return (await this.findFiring(id, tx)) ?? 'full';
    }, SYNC);
  }

  findFiring(id: string, on: Statements = this.sql): Promise<KnownFiring | undefined> {
    return on.first('SELECT session, digest FROM firings WHERE id = $1', [id]);
  }

  /** Soonest first. */
  waitingFirings(): Promise<Waiting[]> {
    return this.sql.all("SELECT id, kind, name, session FROM firings WHERE state = 'waiting' ORDER BY due_at, rowid");
  }

  /** In the order in which they were stored, since the clocks of several machines may differ. */
  nextWaiting(session: string): Promise<Waiting | undefined> {
    const query =
      "SELECT id, kind, name, session FROM firings WHERE state = 'waiting' AND session = $1 ORDER BY rowid LIMIT 1";
    return this.sql.first(query, [session]);
  }

  async countWaiting(kind: FiringKind, name: string, on: Statements = this.sql): Promise<number> {
    const query = "SELECT count(*) AS count FROM firings WHERE state = 'waiting' AND kind = $1 AND name = $2";
    return (await on.first<{ count: number }>(query, [kind, name]))!.count;
  }

  /** The latest firings of one binding or, with no name, of a kind. Newest first. */
  async recentFirings(kind: FiringKind, name: string | undefined, limit: number): Promise<Firing[]> {
    const names = name === undefined ? [] : [name];
    const query = `SELECT id, kind, name, detail, due_at AS "dueAt", late, session, state, error FROM firings
      WHERE kind = $1 ${name === undefined ? '' : 'AND name = $3'} ORDER BY due_at DESC, rowid DESC LIMIT $2`;
    return (await this.sql.all<Firing>(query, [kind, limit, ...names])).map((row) => ({
      ...row,
      detail: row.detail ?? undefined,
      error: row.error ?? undefined,
      late: Boolean(row.late),
    }));
  }

  readFiring(id: string): Promise<Claimed | undefined> {
    const query =
      "SELECT id, kind, name, session, request, content, seq FROM firings WHERE id = $1 AND state = 'waiting'";
    return this.sql.first(query, [id]);
  }

  /** Takes a waiting firing for this process to start, unless a live one has. A claim lasts no longer than its process. */
  async claimFiring(id: string): Promise<Claimed | undefined> {
    const claim = `UPDATE firings SET owner = $2 WHERE id = $1 AND state = 'waiting' AND (owner = $2 OR NOT is_alive(owner))
      RETURNING id, kind, name, session, request, content, seq`;
    return this.sql.first(claim, [id, this.sql.claim()]);
  }

  /** Not synced: were this lost, the journal would show that the firing has arrived. */
  async settleFiring(id: string, state: 'started' | 'failed', error?: string): Promise<void> {
    const update =
      'UPDATE firings SET state = $2, error = $3, request = NULL, content = NULL, owner = NULL WHERE id = $1';
    await this.sql.run(update, [id, state, asText(error)]);
  }

  /**
   * Has schedules and watches start from now, and fails the firings that wait. Gives the sessions of those. A timer
   * follows from its session, and so is only forgotten.
   */
  async forgetWhatWasDue(error: string): Promise<string[]> {
    const waiting = (await this.waitingFirings()).filter(({ kind }) => kind !== 'timer');
    await Promise.all(waiting.map(({ id }) => this.settleFiring(id, 'failed', error)));
    await this.sql.run("DELETE FROM firings WHERE state = 'waiting'");
    await this.keepOnly('schedules', []);
    await this.keepOnly('watches', []);
    return waiting.map(({ session }) => session);
  }

  async dropFiring(id: string): Promise<void> {
    await this.sql.run('DELETE FROM firings WHERE id = $1', [id]);
  }

  /** Keeps the last firing of each binding, which a yearly schedule still shows. */
  async pruneFirings(before: number): Promise<void> {
    const prune = `DELETE FROM firings AS gone WHERE state != 'waiting' AND due_at < $1 AND (kind = 'timer' OR
      EXISTS (SELECT 1 FROM firings WHERE kind = gone.kind AND name = gone.name AND due_at > gone.due_at))`;
    await this.sql.run(prune, [before]);
  }

  schedules(): Promise<StoredSchedule[]> {
    return this.sql.all('SELECT name, rule, set_at AS "setAt", due_at AS "dueAt" FROM schedules');
  }

  /** Moves a schedule on and stores what was due, unless another process has moved it since it was read as `before`. */
  moveSchedule(before: StoredSchedule | undefined, next: StoredSchedule, due?: NewFiring): Promise<void> {
    const { name, rule, setAt, dueAt } = next;
    const move = `INSERT INTO schedules VALUES ($1, $2, $3, $4)
      ON CONFLICT (name) DO UPDATE SET rule = $2, set_at = $3, due_at = $4 WHERE schedules.set_at = $5`;
    return this.sql.transaction(async (tx) => {
      const hasMoved = (await tx.run(move, [name, rule, setAt, dueAt, before?.setAt])) > 0;
      // While one firing still waits its turn, more would only pile up behind it.
      if (hasMoved && due && (await this.countWaiting('schedule', name, tx)) === 0) await this.#add(tx, due);
    }, SYNC);
  }

  /** Forgets the schedules, or the watches with their files, that are not named. */
  async keepOnly(table: 'schedules' | 'watches', names: string[]): Promise<void> {
    await this.sql.run(`DELETE FROM ${table} WHERE NOT (name = ANY($1))`, [names]);
  }

  /** Gives the time from which its files are new. A watch whose rule has changed starts afresh. */
  registerWatch(watch: Watch, addedAt: number): Promise<number> {
    return this.sql.transaction((tx) => register(tx, watch, addedAt), SYNC);
  }

  async setWatchSince(name: string, since: number): Promise<void> {
    await this.sql.run('UPDATE watches SET since = $2 WHERE name = $1', [name, since]);
  }

  watchedFiles(watch: string): Promise<{ path: string; stamp: string }[]> {
    return this.sql.all('SELECT path, stamp FROM watched_files WHERE watch = $1', [watch]);
  }

  /** Records a file together with its firing, if it has one. `firingOf` gets the hash that the file had before. */
  noteFile(
    watch: Watch,
    { path, stamp, hash }: { path: string; stamp: string; hash: string },
    firingOf: (knownHash?: string) => NewFiring | undefined,
  ): Promise<void> {
    const find = 'SELECT hash FROM watched_files WHERE watch = $1 AND path = $2';
    const note =
      'INSERT INTO watched_files VALUES ($1, $2, $3, $4) ON CONFLICT (watch, path) DO UPDATE SET stamp = $3, hash = $4';
    return this.sql.transaction(async (tx) => {
      // The store is new if sessions/ was deleted meanwhile.
      await register(tx, watch, Date.now());
      const firing = firingOf((await tx.first<{ hash: string }>(find, [watch.name, path]))?.hash);
      await tx.run(note, [watch.name, path, stamp, hash]);
      if (firing) await this.#add(tx, firing);
    }, SYNC);
  }

  async tokenHash(name: string): Promise<string | undefined> {
    return (await this.sql.first<{ hash: string }>('SELECT hash FROM tokens WHERE name = $1', [name]))?.hash;
  }

  async setTokenHash(name: string, hash: string): Promise<void> {
    const upsert = 'INSERT INTO tokens VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET hash = $2';
    await this.sql.transaction((tx) => tx.run(upsert, [name, hash]), SYNC);
  }

  async dropToken(name: string): Promise<void> {
    await this.sql.run('DELETE FROM tokens WHERE name = $1', [name]);
  }

  /** The port on which some live process takes the webhooks. */
  async listeningPort(): Promise<number | undefined> {
    return (
      (await this.sql.first<{ port: number }>('SELECT port FROM listener WHERE is_alive(owner)'))?.port ?? undefined
    );
  }

  /** Takes on the webhooks, unless another live process has. Gives their last port, which is 0 at first. */
  async takeListener(): Promise<number | undefined> {
    const take = `INSERT INTO listener VALUES (1, $1, NULL) ON CONFLICT (id) DO UPDATE SET owner = $1
      WHERE listener.owner = $1 OR NOT is_alive(listener.owner) RETURNING coalesce(port, 0) AS port`;
    return (await this.sql.first<{ port: number }>(take, [this.sql.claim()]))?.port;
  }

  async setListenerPort(port: number): Promise<void> {
    await this.sql.run('UPDATE listener SET port = $1', [port]);
  }

  async releaseListener(): Promise<void> {
    await this.sql.run('UPDATE listener SET owner = NULL WHERE owner = $1', [this.sql.claim()]);
  }

  async #add(tx: Transaction, firing: NewFiring): Promise<boolean> {
    const { id, kind, name, detail, dueAt, late, digest, session, error, request, content } = firing;
    const state = error ? 'failed' : 'waiting';
    const added = await tx.run(
      `INSERT INTO firings (id, kind, name, detail, due_at, late, digest, session, state, error, request, content)
       VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) ON CONFLICT DO NOTHING`,
      [id, kind, name, detail, dueAt, late ? 1 : 0, digest, session, state, error, request, content],
    );
    if (added > 0 && !error) await this.onFiring?.(tx, firing);
    return added > 0;
  }
}

/** Also keeps other processes from the watch and its files until the transaction ends. */
async function register(tx: Transaction, { name, rule }: Watch, addedAt: number): Promise<number> {
  await tx.lock(`watch ${name}`);
  await tx.run('DELETE FROM watches WHERE name = $1 AND rule != $2', [name, rule]);
  await tx.run('INSERT INTO watches VALUES ($1, $2, $3) ON CONFLICT DO NOTHING', [name, rule, addedAt]);
  return (await tx.first<{ since: number }>('SELECT since FROM watches WHERE name = $1', [name]))?.since ?? addedAt;
}

export const storeOf = service((workspace: Workspace) => new AutomationStore(workspace));
