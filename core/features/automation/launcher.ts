import { type Claimed, storeOf, type Waiting } from '#core/adapters/automation/store.ts';
import { findSummary } from '#core/adapters/journal/read.ts';
import type { ErrorCode } from '#core/domain/basics/error-codes.ts';
import { codeOf, hasCode, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { Summary } from '#core/domain/session/outcome.ts';
import type { AcceptedInput } from '#core/engine/inputs/sessions.ts';
import { slotsOf } from '#core/engine/session/slots.ts';
import { configOf } from '#core/workspace/config/config.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { record } from '#core/workspace/logging/counters.ts';
import { originalOf } from '#core/workspace/place.ts';
import { TABLES } from './firings.ts';
import { enter, hasArrived } from './handover.ts';

const BUSY: ErrorCode[] = ['session-not-resumable', 'session-busy'];
/** After these the firing stays stored, and is tried again: a workflow that is being edited must lose no work. */
const PASSING_FAULTS: ErrorCode[] = [
  ...BUSY,
  'storage',
  'interrupted',
  'closed',
  'taken-over',
  // The next try finds that it has arrived.
  'firing-repeated',
  'untrusted',
  'invalid-config',
  'invalid-workflow',
  'unknown-workflow',
  'unknown-trigger',
];
const RETRY_MS = 2000;

const bindingOf = ({ kind, name }: Waiting): string => `${kind} ${name}`;

/** A new turn would take the place of one that is to go on after an outage. */
export function isOccupied(session?: Summary): boolean {
  return session?.status === 'running' || session?.status === 'paused' || session?.stop?.retryAt !== undefined;
}

/** Takes stored firings to the runtime, each exactly once, and those for one session in order. */
export class Launcher {
  readonly #workspace: Workspace;
  readonly #onRoom: () => void;
  /** The firings that wait for a slot in this process, or whose sessions it is running. */
  readonly #underWay = new Set<string>();
  readonly #heldUntil = new Map<string, number>();
  readonly #failing = new Set<string>();

  /** `onRoom` is called when a session has settled, so that its next firing may start. */
  constructor(workspace: Workspace, onRoom: () => void) {
    this.#workspace = workspace;
    this.#onRoom = onRoom;
  }

  async launchWaiting(): Promise<void> {
    const workspace = this.#workspace;
    const addressed = new Set<string>();
    for (const firing of await storeOf(workspace).waitingFirings()) {
      const { id, session } = firing;
      if (addressed.has(session)) continue;
      addressed.add(session);
      if (this.#underWay.has(id) || this.#isHeld(firing)) continue;
      if (session !== id && isOccupied(await findSummary(workspace, session))) continue;
      this.queue(firing);
    }
  }

  /** For a firing that is the next of its session. */
  queue(firing: Waiting): void {
    const { id, kind } = firing;
    if (this.#underWay.has(id)) return;
    this.#underWay.add(id);
    void slotsOf(this.#workspace)
      .run(kind === 'timer' ? kind : bindingOf(firing), () => this.#launch(firing))
      // It stays stored, and the next look meets the same fault and reports it.
      .catch(() => {})
      .finally(() => this.#underWay.delete(id));
  }

  #isHeld(firing: Waiting): boolean {
    return performance.now() < (this.#heldUntil.get(bindingOf(firing)) ?? 0);
  }

  /** It is claimed only now that it has a slot, so that a process with room can take it first. */
  async #launch(firing: Waiting): Promise<void> {
    const workspace = this.#workspace;
    if (!this.#isHeld(firing) && workspace.trusted && !originalOf(workspace)) await this.launchNow(firing.id);
  }

  /** Sees a waiting firing through to its session's outcome, and gives what went wrong. */
  async launchNow(id: string): Promise<string | undefined> {
    const workspace = this.#workspace;
    const config = await configOf(workspace);
    const store = storeOf(workspace);
    // A frozen worker would keep a claim. The journal takes no firing twice, whoever brings it.
    const firing = await (workspace.machine ? store.readFiring(id) : store.claimFiring(id));
    return (
      firing && this.#see(firing, firing.kind === 'timer' || Object.hasOwn(config[TABLES[firing.kind]], firing.name))
    );
  }

  async #see(firing: Claimed, isBound: boolean): Promise<string | undefined> {
    const binding = bindingOf(firing);
    let trouble: string | undefined;
    try {
      const outcome = await (await this.#start(firing, isBound))?.outcome;
      trouble = outcome?.rejected ?? (outcome?.exit?.success === false ? outcome.exit.reason : undefined);
      if (firing.session !== firing.id) setImmediate(this.#onRoom);
    } catch (error) {
      if (hasCode(error, BUSY)) return undefined;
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
    return trouble;
  }

  async #start(firing: Claimed, isBound: boolean): Promise<AcceptedInput | undefined> {
    const workspace = this.#workspace;
    try {
      const arrived = await hasArrived(workspace, firing);
      if (!arrived && !isBound)
        throw new SignalboxError('unbound', 'It was removed from signalbox.toml before this could start.');
      const accepted = arrived ? undefined : await enter(workspace, firing);
      await this.#settle(firing, 'started');
      return accepted;
    } catch (error) {
      const code = codeOf(error);
      if (hasCode(error, PASSING_FAULTS)) {
        const binding = bindingOf(firing);
        if (!hasCode(error, BUSY) && !this.#failing.has(binding)) this.#record(firing, 'held', messageOf(error));
        this.#heldUntil.set(binding, performance.now() + RETRY_MS);
      } else if (code !== 'wait-ended') await this.#settle(firing, 'failed', redactorOf(workspace)(messageOf(error)));
      if (code !== 'wait-ended') throw error;
      await storeOf(workspace).dropFiring(firing.id);
      return undefined;
    }
  }

  #record({ id, kind, name, session }: Waiting, state: 'started' | 'failed' | 'held', error?: string): void {
    // A timer's name is its session's id, of which there is no end.
    const labels = { kind, binding: kind === 'timer' ? '' : name, state };
    record(this.#workspace, 'firings', labels, { message: `Firing ${state}`, firing: id, session, error });
  }

  async #settle(firing: Waiting, state: 'started' | 'failed', error?: string): Promise<void> {
    await storeOf(this.#workspace).settleFiring(firing.id, state, error);
    this.#record(firing, state, error);
    this.#workspace.changed('automation');
  }
}
