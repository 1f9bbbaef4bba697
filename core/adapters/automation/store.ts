import { service } from '#core/platform/scope.ts';
import type { Owner } from '#core/platform/storage/owner.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { WorkspaceDatabase } from '#core/workspace/sessions-folder.ts';
import { MIGRATIONS } from './migrations.ts';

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

/** What automation remembers, beside the journal. Only `transaction` creates the file, and whatever adds a row is called in one. */
class AutomationStore implements Disposable {
  readonly file: WorkspaceDatabase;

  constructor(workspace: Workspace) {
    this.file = new WorkspaceDatabase(workspace, 'automation.db', MIGRATIONS);
  }

  /** All or nothing, and on the disk when it returns: a webhook is told that its firing is safe. */
  transaction<T>(work: (owner: Owner) => T): T {
    return this.file.write(({ owner }) => work(owner), { sync: true });
  }

  /** Does nothing if its id is known. One with an `error` is only a record. */
  addFiring({ id, kind, name, detail, dueAt, late, digest, session, error, request, content }: NewFiring): void {
    this.#run(
      `INSERT OR IGNORE INTO firings (id, kind, name, detail, due_at, late, digest, session, state, error, request, content)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      [
        id,
        kind,
        name,
        detail,
        dueAt,
        late ? 1 : 0,
        digest,
        session,
        error ? 'failed' : 'waiting',
        error,
        request,
        content,
      ],
    );
  }

  findFiring(id: string): { session: string; digest: string; owner: string | null } | undefined {
    return this.#first('SELECT session, digest, owner FROM firings WHERE id = ?', [id]);
  }

  /** Soonest first. */
  waitingFirings(): Waiting[] {
    return this.#all("SELECT id, kind, name, session FROM firings WHERE state = 'waiting' ORDER BY due_at, rowid");
  }

  countWaiting(kind: FiringKind, name: string): number {
    const query =
      "SELECT count(*) AS count FROM firings INDEXED BY firings_waiting WHERE state = 'waiting' AND kind = ? AND name = ?";
    return this.#first<{ count: number }>(query, [kind, name])?.count ?? 0;
  }

  /** The latest firings of one binding or, with no name, of a kind. Newest first. */
  recentFirings(kind: FiringKind, name: string | undefined, limit: number): Firing[] {
    const query = `SELECT id, kind, name, detail, due_at AS dueAt, late, session, state, error FROM firings
      WHERE kind = @kind ${name === undefined ? '' : 'AND name = @name'} ORDER BY due_at DESC LIMIT @limit`;
    const rows = this.#all<Firing>(query, [{ kind, name, limit }]);
    return rows.map((row) => ({
      ...row,
      detail: row.detail ?? undefined,
      error: row.error ?? undefined,
      late: Boolean(row.late),
    }));
  }

  /** Takes a waiting firing for this process to start, unless a live one has. */
  claimFiring(id: string): Claimed | undefined {
    // Not synced: a claim lasts no longer than its process.
    return this.file.write(({ owner: me }) => {
      const owner = this.findFiring(id)?.owner;
      if (owner && owner !== me.id && me.isAlive(owner)) return undefined;
      return this.#first("UPDATE firings SET owner = ? WHERE id = ? AND state = 'waiting' RETURNING *", [
        me.claim(),
        id,
      ]);
    });
  }

  settleFiring(id: string, state: 'started' | 'failed', error?: string): void {
    const update = 'UPDATE firings SET state = ?, error = ?, request = NULL, content = NULL, owner = NULL WHERE id = ?';
    // Not synced: were this lost, the journal would show that the firing has arrived.
    this.#run(update, [state, error, id]);
  }

  /**
   * Has schedules and watches start from now, and fails the firings that wait. Gives the sessions of those. A timer
   * follows from its session, and so is only forgotten.
   */
  forgetWhatWasDue(error: string): string[] {
    const waiting = this.waitingFirings().filter(({ kind }) => kind !== 'timer');
    for (const { id } of waiting) this.settleFiring(id, 'failed', error);
    this.#run("DELETE FROM firings WHERE state = 'waiting'", []);
    this.keepOnly('schedules', []);
    this.keepOnly('watches', []);
    return waiting.map(({ session }) => session);
  }

  dropFiring(id: string): void {
    this.#run('DELETE FROM firings WHERE id = ?', [id]);
  }

  /** Keeps the last firing of each binding, which a yearly schedule still shows. */
  pruneFirings(before: number): void {
    const prune = `DELETE FROM firings AS old WHERE state != 'waiting' AND due_at < ? AND (kind = 'timer' OR
      EXISTS (SELECT 1 FROM firings WHERE kind = old.kind AND name = old.name AND due_at > old.due_at))`;
    this.#run(prune, [before]);
  }

  schedules(): StoredSchedule[] {
    return this.#all('SELECT name, rule, set_at AS setAt, due_at AS dueAt FROM schedules');
  }

  setSchedule({ name, rule, setAt, dueAt }: StoredSchedule): void {
    this.#run('REPLACE INTO schedules VALUES (?, ?, ?, ?)', [name, rule, setAt, dueAt]);
  }

  /** Forgets the schedules, or the watches with their files, that are not named. */
  keepOnly(table: 'schedules' | 'watches', names: string[]): void {
    this.#run(`DELETE FROM ${table} WHERE name NOT IN (SELECT value FROM json_each(?))`, [JSON.stringify(names)]);
  }

  /** Gives the time from which its files are new. A watch whose rule has changed starts afresh. */
  registerWatch(name: string, rule: string, addedAt: number): number {
    this.#run('DELETE FROM watches WHERE name = ? AND rule != ?', [name, rule]);
    this.#run('INSERT OR IGNORE INTO watches VALUES (?, ?, ?)', [name, rule, addedAt]);
    return this.#first<{ since: number }>('SELECT since FROM watches WHERE name = ?', [name])?.since ?? addedAt;
  }

  setWatchSince(name: string, since: number): void {
    this.#run('UPDATE watches SET since = ? WHERE name = ?', [since, name]);
  }

  watchedFiles(watch: string): { path: string; stamp: string }[] {
    return this.#all('SELECT path, stamp FROM watched_files WHERE watch = ?', [watch]);
  }

  /** Gives the hash that the file had before. */
  noteFile(watch: string, path: string, stamp: string, hash: string): string | undefined {
    const known = this.#first<{ hash: string }>('SELECT hash FROM watched_files WHERE watch = ? AND path = ?', [
      watch,
      path,
    ]);
    this.#run('REPLACE INTO watched_files VALUES (?, ?, ?, ?)', [watch, path, stamp, hash]);
    return known?.hash;
  }

  tokenHash(name: string): string | undefined {
    return this.#first<{ hash: string }>('SELECT hash FROM tokens WHERE name = ?', [name])?.hash;
  }

  setTokenHash(name: string, hash: string): void {
    this.transaction(() => this.#run('REPLACE INTO tokens VALUES (?, ?)', [name, hash]));
  }

  dropToken(name: string): void {
    this.#run('DELETE FROM tokens WHERE name = ?', [name]);
  }

  /** The webhooks' last port, and whether a live process has taken it on. */
  listener(): { port?: number; isTaken: boolean } {
    const { owner, port } =
      this.#first<{ owner: string | null; port: number | null }>('SELECT owner, port FROM listener') ?? {};
    return { port: port ?? undefined, isTaken: this.file.read((db) => owner != null && db.owner.isAlive(owner)) };
  }

  takeListener(port?: number): void {
    this.transaction((owner) => this.#run('REPLACE INTO listener VALUES (1, ?, ?)', [owner.claim(), port]));
  }

  releaseListener(): void {
    this.file.read(({ owner }) => this.#run('UPDATE listener SET owner = NULL WHERE owner = ?', [owner.id]));
  }

  [Symbol.dispose](): void {
    this.file[Symbol.dispose]();
  }

  #run(statement: string, values: unknown[]): void {
    this.file.read((db) => db.sql(statement).run(...values));
  }

  #all<Row>(query: string, values: unknown[] = []): Row[] {
    return this.file.read((db) => db.sql<Row>(query).all(...values));
  }

  #first<Row>(query: string, values: unknown[] = []): Row | undefined {
    return this.#all<Row>(query, values)[0];
  }
}

export const storeOf: (workspace: Workspace) => AutomationStore = service(
  (workspace: Workspace) => new AutomationStore(workspace),
);
