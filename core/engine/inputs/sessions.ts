import { type AppendOptions, appendsOf, releaseLease } from '#core/adapters/journal/append.ts';
import { findSummary, lastSeq, readSession } from '#core/adapters/journal/read.ts';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { Entry } from '#core/domain/session/events.ts';
import { type Disposition, type Outcome, outcomeOf } from '#core/domain/session/outcome.ts';
import { rootOf, Session } from '#core/domain/session/session.ts';
import { pace } from '#core/platform/pace.ts';
import { service } from '#core/platform/scope.ts';
import { catalogOf, inspectCatalog } from '#core/workspace/catalog/catalog.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { breakpointsOf } from '../session/breakpoints.ts';
import { noticeOf } from '../session/parking.ts';
import { type Change, commitTogether, Runner } from '../session/runner.ts';
import { engine } from '../turn/loop.ts';

/** What an input does to a session, worked out against the session as it was just read. */
export interface InputPlan extends AppendOptions {
  disposition: Disposition;
  changes: Change[];
  /** Runs once the changes are committed, before the session goes on. */
  onCommitted?: () => void | Promise<void>;
}

/** An input that is in the journal. `outcome` settles when the session next parks or finishes. */
export interface AcceptedInput {
  sessionId: string;
  outcome: Promise<Outcome>;
}

interface Active {
  runner: Runner;
  stop: AbortController;
  done: Promise<unknown>;
}

/** The sessions that this process is taking forward in one workspace. All input to a session enters here. */
class Sessions implements AsyncDisposable {
  /** Why a session is stuck, when its journal could not take that news. */
  readonly faults: Map<string, string> = new Map();
  readonly #workspace: Workspace;
  readonly #active = new Map<string, Active>();

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    appendsOf(workspace).subscribe(({ session, entry }) => this.#report(session, entry));
    // At once, and not on disposal: the servers and models that the runners use may be closed before this is.
    workspace.closing.addEventListener('abort', () => {
      for (const { stop } of this.#active.values()) stop.abort(interruption());
    });
  }

  /** The ids of the root sessions with work under way. */
  get running(): string[] {
    return [...this.#active].filter(([, { runner }]) => runner.session.status === 'running').map(([id]) => id);
  }

  /**
   * Gives an input to a root session. `plan` reads the session and throws to refuse; nothing is changed then. If
   * anyone else writes to the session first, it is read and planned again, so of two rival inputs one sees the other.
   * An input that is `ending` the turn runs nothing, so a broken `signalbox.toml` does not stand in its way.
   */
  async enter(
    id: string,
    plan: (runner: Runner) => InputPlan | Promise<InputPlan>,
    { create = false, ending = false } = {},
  ): Promise<AcceptedInput> {
    const workspace = this.#workspace;
    if (rootOf(id) !== id) {
      throw new SignalboxError(
        'child-session',
        `${id} is a sub-workflow's session. Use the id of its root, ${rootOf(id)}.`,
      );
    }
    for (;;) {
      const catalog = await (ending ? inspectCatalog : catalogOf)(workspace);
      const session = create && !findSummary(workspace, id) ? new Session(id) : await readSession(workspace, id);
      const stop = new AbortController();
      const runner = new Runner({ workspace, session, engine, catalog, signal: stop.signal });
      if (!ending) await runner.prepare();
      await pace();
      if (workspace.closing.aborted) throw interruption();
      const [planned] = await Promise.allSettled([Promise.try(plan, runner)]);
      if (workspace.closing.aborted) throw interruption();
      if (planned.status === 'rejected') {
        // What made it refuse may be the work of an input that has ended the park meanwhile.
        if (session.park && lastSeq(workspace, id) !== session.seq) continue;
        throw planned.reason;
      }
      const { disposition, changes, onCommitted, ...options } = planned.value;
      try {
        commitTogether(changes, options);
      } catch (error) {
        if (codeOf(error) === 'conflict') continue;
        throw error;
      }
      return this.#launch(runner, stop, disposition, onCommitted);
    }
  }

  /** Stops this process's work on a session, if it has any, and waits until nothing more can be committed. */
  async stop(id: string, reason: Error): Promise<void> {
    const active = this.#active.get(id);
    active?.stop.abort(reason);
    await active?.done;
  }

  /** Waits until this process has no more to do for a session. */
  async idle(id: string): Promise<void> {
    for (let active; (active = this.#active.get(id));) await active.done;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([...this.#active.values()].map(({ done }) => done));
  }

  #launch(
    runner: Runner,
    stop: AbortController,
    disposition: Disposition,
    onCommitted: InputPlan['onCommitted'],
  ): AcceptedInput {
    const { id } = runner.session;
    // An earlier runner can only be writing its message about the park that this input has just ended.
    this.#active.get(id)?.stop.abort(interruption());
    this.faults.delete(id);
    const outcome = Promise.resolve().then(() => this.#drive(runner, disposition, onCommitted));
    const done = outcome.then(
      () => this.#release(runner, { settled: true }),
      () => this.#release(runner, { settled: false }),
    );
    this.#active.set(id, { runner, stop, done });
    return { sessionId: id, outcome };
  }

  async #drive(runner: Runner, disposition: Disposition, onCommitted: InputPlan['onCommitted']): Promise<Outcome> {
    const { session } = runner;
    try {
      await onCommitted?.();
      await engine.drive(runner);
      const outcome = outcomeOf(session, disposition);
      return session.park && session.owesReply ? { ...outcome, reply: noticeOf(session.park) } : outcome;
    } catch (error) {
      runner.signal.throwIfAborted();
      // A session that another process has taken over, or that is gone, is not stuck.
      if (codeOf(error) !== 'conflict') this.faults.set(session.id, messageOf(error));
      throw error;
    }
  }

  #release(runner: Runner, { settled }: { settled: boolean }): void {
    const { id, status } = runner.session;
    if (this.#active.get(id)?.runner !== runner) return;
    this.#active.delete(id);
    if (status === 'completed' || status === 'rejected') breakpointsOf(this.#workspace).delete(id);
    // Not judged by the status, which is ahead of the journal after a commit that failed.
    if (settled) return;
    this.#workspace.changed('sessions', id);
    try {
      releaseLease(this.#workspace, id);
    } catch {
      // The journal cannot be written. The lease then lapses with this process, which can itself still resume.
    }
  }

  #report(session: Session, { events }: Entry): void {
    this.#workspace.changed('sessions', session.id);
    const changesPark = events.some(({ type }) => type.startsWith('park.') || type === 'turn.ended');
    if (changesPark && !session.parent) this.#workspace.changed('inbox');
  }
}

function interruption(): SignalboxError {
  return new SignalboxError('interrupted', 'The session was interrupted. It can be resumed.');
}

export const sessionsOf: (workspace: Workspace) => Sessions = service(
  (workspace: Workspace) => new Sessions(workspace),
);
