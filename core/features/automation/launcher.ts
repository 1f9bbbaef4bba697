import { type Claimed, storeOf, type Waiting } from '#core/adapters/automation/store.ts';
import { findSummary } from '#core/adapters/journal/read.ts';
import type { ErrorCode } from '#core/domain/basics/error-codes.ts';
import { codeOf, hasCode, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { AcceptedInput } from '#core/engine/inputs/sessions.ts';
import type { Config } from '#core/workspace/config/config.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { TABLES } from './firings.ts';
import { enter, hasArrived } from './handover.ts';

const MAX_RUNNING_PER_BINDING = 4;
/** Spreads out a flood, such as the timers that are due after a long sleep. */
const MAX_PER_LOOK = 20;
const BUSY: ErrorCode[] = ['session-not-resumable', 'session-busy'];
/** After these the firing stays stored, and is tried again: a workflow that is being edited must lose no work. */
const PASSING_FAULTS: ErrorCode[] = [
  ...BUSY,
  'storage',
  'interrupted',
  'closed',
  // The next try finds that it has arrived.
  'firing-repeated',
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
    const store = storeOf(this.#workspace);
    const addressed = new Set<string>();
    let launched = 0;
    for (const firing of store.waitingFirings()) {
      const { id, kind, name, session } = firing;
      const binding = `${kind} ${name}`;
      if (addressed.has(session)) continue;
      addressed.add(session);
      if (this.#underWay.has(id) || performance.now() < (this.#heldUntil.get(binding) ?? 0)) continue;
      if ([...this.#underWay.values()].filter((other) => other === binding).length >= MAX_RUNNING_PER_BINDING) continue;
      if (session !== id && ['running', 'paused'].includes((await findSummary(this.#workspace, session))?.status ?? ''))
        continue;

      const claimed = store.claimFiring(id);
      if (!claimed) continue;
      this.#underWay.set(id, binding);
      const isBound = kind === 'timer' || Object.hasOwn(config[TABLES[kind]], name);
      void this.#see(claimed, binding, isBound).finally(() => this.#underWay.delete(id));
      if (++launched === MAX_PER_LOOK) return;
    }
  }

  /** Sees a firing through to its session's outcome. It never rejects. */
  async #see(firing: Claimed, binding: string, isBound: boolean): Promise<void> {
    let trouble: string | undefined;
    try {
      const outcome = await (await this.#start(firing, isBound))?.outcome;
      trouble = outcome?.rejected ?? (outcome?.exit?.success === false ? outcome.exit.reason : undefined);
      setImmediate(this.#onRoom);
    } catch (error) {
      if (hasCode(error, BUSY)) return;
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
      const code = codeOf(error);
      if (hasCode(error, PASSING_FAULTS))
        this.#heldUntil.set(`${firing.kind} ${firing.name}`, performance.now() + RETRY_MS);
      else if (code !== 'wait-ended') this.#settle(firing, 'failed', redactorOf(workspace)(messageOf(error)));
      if (code !== 'wait-ended') throw error;
      storeOf(workspace).dropFiring(firing.id);
      return undefined;
    }
  }

  #settle({ id }: Waiting, state: 'started' | 'failed', error?: string): void {
    storeOf(this.#workspace).settleFiring(id, state, error);
    this.#workspace.changed('automation');
  }
}
