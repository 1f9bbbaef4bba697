import { journalOf } from '#core/adapters/journal/open.ts';
import { findSummary } from '#core/adapters/journal/read.ts';
import { codeOf, messageOf } from '#core/domain/basics/errors.ts';
import type { Outcome, Summary } from '#core/domain/session/outcome.ts';
import { service } from '#core/platform/scope.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { originalOf } from '#core/workspace/place.ts';
import { slotsOf } from '../session/slots.ts';
import { resume } from './lifecycle.ts';
import { sessionsOf } from './sessions.ts';

const RETRY_MS = 2000;
const LONGEST_RETRY_MS = 600_000;

/** No one is left to check a case's session, and an imported one is another machine's work. */
function canHeal({ status, origin, stop }: Summary): boolean {
  if (origin === 'case' || origin === 'import') return false;
  return status === 'running' || (stop?.retryAt ?? Infinity) <= Date.now();
}

/** Takes up the sessions that were interrupted, or that an outage stopped, each in its turn for a slot. */
class Healer {
  /** The sessions that are being resumed, or wait for a slot for that. */
  readonly underWay: Set<string> = new Set();
  readonly #workspace: Workspace;
  /** Of those that could not go on when last tried. `nextAt` is on the monotonic clock. */
  readonly #setbacks = new Map<string, { runs: number; nextAt: number }>();

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  /** `stopped` is what `Journal.stopped` gave. */
  async look(stopped: readonly Summary[]): Promise<void> {
    const { faults } = sessionsOf(this.#workspace);
    // A process that could not write to the journal could not give up its lease either.
    const ids = new Set([
      ...(await journalOf(this.#workspace).interrupted()),
      ...faults.keys(),
      ...stopped.filter((summary) => summary.status === 'failed' && canHeal(summary)).map(({ sessionId }) => sessionId),
    ]);
    for (const id of ids) {
      if (!this.underWay.has(id) && performance.now() >= (this.#setbacks.get(id)?.nextAt ?? 0)) void this.#heal(id);
    }
  }

  /** Resumes a session that a person has asked for, among many. */
  resumeInTurn(id: string): Promise<Outcome> {
    return this.#inTurn(id, 'resumed', async () => (await resume(this.#workspace, id)).outcome);
  }

  async #heal(id: string): Promise<void> {
    const workspace = this.#workspace;
    let runs = this.#setbacks.get(id)?.runs ?? 0;
    try {
      await this.#inTurn(id, 'healed', async () => {
        // Much may have changed while it waited.
        const summary = await findSummary(workspace, id);
        if (!summary || summary.exit) sessionsOf(workspace).faults.delete(id);
        if (!summary || !canHeal(summary) || !workspace.trusted || originalOf(workspace)) return;
        const { outcome } = await resume(workspace, id);
        runs++;
        await outcome;
      });
      this.#setbacks.delete(id);
    } catch (error) {
      // One that starts and then fails again may have paid for a model call, so it is tried ever more rarely.
      this.#setbacks.set(id, { runs, nextAt: performance.now() + Math.min(RETRY_MS * 2 ** runs, LONGEST_RETRY_MS) });
      if (!isOvertaken(error)) sessionsOf(workspace).faults.set(id, messageOf(error));
    }
  }

  async #inTurn<T>(id: string, source: string, work: () => Promise<T>): Promise<T> {
    this.underWay.add(id);
    try {
      return await slotsOf(this.#workspace).run(source, work);
    } finally {
      this.underWay.delete(id);
    }
  }
}

/** Whether a resume failed only because a person or another process came first, or the host is stopping. */
export function isOvertaken(error: unknown): boolean {
  return /^(session-|conflict|cancelled|interrupted|closed)/.test(codeOf(error) ?? '');
}

export const healerOf: (workspace: Workspace) => Healer = service((workspace: Workspace) => new Healer(workspace));
