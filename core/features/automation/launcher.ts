import { findSummary } from '#core/adapters/journal/read.ts';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { AcceptedInput } from '#core/engine/inputs/sessions.ts';
import type { Config } from '#core/workspace/config/config.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { TABLES } from './firings.ts';
import { type Claimed, enter, hasArrived, type Waiting } from './handover.ts';
import { storeOf } from './store.ts';

const MAX_RUNNING_PER_BINDING = 4;
/** Spreads out a flood, such as the timers that are due after a long sleep. */
const MAX_PER_LOOK = 20;
const BUSY = ['session-not-resumable', 'session-busy'];
/** After these the firing stays stored, and is tried again: a workflow that is being edited must lose no work. */
const PASSING_FAULTS = [
  ...BUSY,
  'storage',
  'interrupted',
  'untrusted',
  'invalid-config',
  'invalid-workflow',
  'unknown-workflow',
  'unknown-trigger',
];
const RETRY_MS = 2000;

/** Takes stored firings to the runtime, each exactly once, and those for one session in order. */
export class Launcher {
  readonly #workspace: Workspace;
  readonly #onRoom: () => void;
  /** The binding of each firing that this process is starting, or whose session it is running. */
  readonly #underWay = new Map<string, string>();
  readonly #heldUntil = new Map<string, number>();
  readonly #failing = new Set<string>();

  /** `onRoom` is called when a session has settled, so that the next may start. */
  constructor(workspace: Workspace, onRoom: () => void) {
    this.#workspace = workspace;
    this.#onRoom = onRoom;
  }

  async launchWaiting(config: Config): Promise<void> {
    const waiting = storeOf(this.#workspace).read((db) =>
      db
        .sql<Waiting>("SELECT id, kind, name, session FROM firings WHERE state = 'waiting' ORDER BY due_at, rowid")
        .all(),
    );
    const addressed = new Set<string>();
    let launched = 0;
    for (const firing of waiting) {
      const { id, kind, name, session } = firing;
      const binding = `${kind} ${name}`;
      if (addressed.has(session)) continue;
      addressed.add(session);
      if (this.#underWay.has(id) || performance.now() < (this.#heldUntil.get(binding) ?? 0)) continue;
      if ([...this.#underWay.values()].filter((other) => other === binding).length >= MAX_RUNNING_PER_BINDING) continue;
      if (session !== id && ['running', 'paused'].includes((await findSummary(this.#workspace, session))?.status ?? ''))
        continue;

      const claimed = this.#claim(firing);
      if (!claimed) continue;
      this.#underWay.set(id, binding);
      const isBound = kind === 'timer' || Object.hasOwn(config[TABLES[kind]], name);
      void this.#see(claimed, binding, isBound).finally(() => this.#underWay.delete(id));
      if (++launched === MAX_PER_LOOK) return;
    }
  }

  #claim({ id }: Waiting): Claimed | undefined {
    return storeOf(this.#workspace).write((db) => {
      const owner = db.sql('SELECT owner FROM firings WHERE id = ?').pluck().get(id) as string | null;
      if (owner && owner !== db.owner.id && db.owner.isAlive(owner)) return undefined;
      return db
        .sql<Claimed>("UPDATE firings SET owner = ? WHERE id = ? AND state = 'waiting' RETURNING *")
        .get(db.owner.claim(), id);
    });
  }

  /** Sees a firing through to its session's outcome. It never rejects. */
  async #see(firing: Claimed, binding: string, isBound: boolean): Promise<void> {
    let trouble: string | undefined;
    try {
      const outcome = await (await this.#start(firing, isBound))?.outcome;
      trouble = outcome?.rejected ?? (outcome?.exit?.success === false ? outcome.exit.reason : undefined);
      setImmediate(this.#onRoom);
    } catch (error) {
      if (BUSY.includes(codeOf(error) ?? '')) return;
      trouble = messageOf(error);
    }
    const { core, id: workspace, closing } = this.#workspace;
    // Only the first failure of a run of them, or a broken schedule would ring all night.
    if (trouble === undefined) this.#failing.delete(binding);
    else if (!closing.aborted && !this.#failing.has(binding)) {
      this.#failing.add(binding);
      const route = `#/settings/automation?workspace=${workspace}`;
      core.events.emit({ type: 'attention', workspace, title: `The ${binding} failed`, body: trouble, route });
    }
  }

  async #start(firing: Claimed, isBound: boolean): Promise<AcceptedInput | undefined> {
    const workspace = this.#workspace;
    try {
      const arrived = await hasArrived(workspace, firing);
      if (!arrived && !isBound)
        throw new SignalboxError('unbound', 'It was removed from signalbox.toml before this could start.');
      const accepted = arrived ? undefined : await enter(workspace, firing);
      this.#settle(firing, 'started');
      return accepted;
    } catch (error) {
      const code = codeOf(error) ?? '';
      if (PASSING_FAULTS.includes(code))
        this.#heldUntil.set(`${firing.kind} ${firing.name}`, performance.now() + RETRY_MS);
      else if (code !== 'wait-ended') this.#settle(firing, 'failed', redactorOf(workspace)(messageOf(error)));
      if (code !== 'wait-ended') throw error;
      storeOf(workspace).write((db) => db.sql('DELETE FROM firings WHERE id = ?').run(firing.id));
      return undefined;
    }
  }

  #settle({ id }: Waiting, state: 'started' | 'failed', error?: string): void {
    if (this.#workspace.closing.aborted) return;
    storeOf(this.#workspace).write((db) =>
      db
        .sql('UPDATE firings SET state = ?, error = ?, request = NULL, content = NULL, owner = NULL WHERE id = ?')
        .run(state, error, id),
    );
    this.#workspace.changed('automation');
  }
}
