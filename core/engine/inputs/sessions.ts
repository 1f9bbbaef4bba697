import { keepFold, takeSession } from '#core/adapters/journal/folds.ts';
import type { Journal } from '#core/adapters/journal/journal.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { codeOf, hasCode, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { type Disposition, type Outcome } from '#core/domain/session/outcome.ts';
import { rootOf, Session } from '#core/domain/session/session.ts';
import { outsideQueues } from '#core/platform/queues.ts';
import { service } from '#core/platform/scope.ts';
import { catalogOf, inspectCatalog } from '#core/workspace/catalog/catalog.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { record } from '#core/workspace/logging/counters.ts';
import { breakpointsOf } from '../session/breakpoints.ts';
import { type Change, type CommitOptions, commitTogether } from '../session/commit.ts';
import { refuseUnfitFiles } from '../session/firing.ts';
import { outcomeNow } from '../session/parking.ts';
import { playedRecording } from '../session/recordings.ts';
import { Runner, sessionQueuesOf } from '../session/runner.ts';
import { recoverFiles } from '../session/session-files.ts';
import { slotsOf } from '../session/slots.ts';
import { workersOf } from '../session/workers.ts';
import { engine } from '../turn/loop.ts';

/** What an input does to a session, worked out against the session as it was just read. */
export interface InputPlan extends CommitOptions {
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

type Planner = (runner: Runner) => InputPlan | Promise<InputPlan>;

interface InputOptions {
  /** The input may make the session: empty, or as this fold of another's entries. */
  create?: true | Session;
  /** It takes the lease from any process, and runs nothing, so a broken `signalbox.toml` does not stand in its way. */
  cancelling?: boolean;
  /** The id of the stored firing that it is. One that the session has had is refused with `firing-repeated`. */
  firing?: string;
  /** The input is committed at once, and its session then waits for a slot, as work from this source. */
  source?: string;
}

type Committed = Pick<InputPlan, 'disposition' | 'onCommitted'> & Pick<InputOptions, 'source'>;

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
  readonly #journal: Journal;
  readonly #slots: ReturnType<typeof slotsOf>;
  readonly #active = new Map<string, Active>();

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    // Opened first, so that it is closed last.
    this.#journal = journalOf(workspace);
    this.#slots = slotsOf(workspace);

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
   * Gives an input to a root session, in its queue. `plan` reads the session and throws to refuse; nothing is changed
   * then. If another process writes to the session first, it is read and planned again, so one rival sees the other.
   */
  async enter(id: string, plan: Planner, options: InputOptions = {}): Promise<AcceptedInput> {
    if (rootOf(id) !== id) {
      throw new SignalboxError(
        'child-session',
        `${id} is a sub-workflow's session. Use the id of its root, ${rootOf(id)}.`,
      );
    }
    return sessionQueuesOf(this.#workspace).run(id, async () => {
      for (;;) {
        try {
          return await this.#attempt(id, plan, options);
        } catch (error) {
          if (this.#workspace.closing.aborted) throw interruption();
          if (codeOf(error) !== 'conflict') throw error;
        }
      }
    });
  }

  async #attempt(
    id: string,
    plan: Planner,
    { create, cancelling, firing, source }: InputOptions,
  ): Promise<AcceptedInput> {
    const workspace = this.#workspace;
    if (!cancelling) this.#slots.throwIfClosed();
    const catalog = await (cancelling ? inspectCatalog : catalogOf)(workspace);
    const isNew = create && !(await this.#journal.session(id));
    const session = !isNew ? await takeSession(workspace, id) : create === true ? new Session(id) : create;
    if (firing && session.firings.has(firing))
      throw new SignalboxError('firing-repeated', `Session ${id} has had the firing ${firing} already.`);
    const stop = new AbortController();
    const tree = { lease: cancelling ? 'seize' : 'take' } as const;
    const runner = new Runner({ workspace, session, engine, catalog, tree, signal: stop.signal });
    if (!isNew && !cancelling) await runner.prepare();

    const { disposition, changes, onCommitted, ...options } = await Promise.try(plan, runner).catch(
      async (refusal: unknown) => {
        // What made it refuse may be the work of another process, which has ended the park meanwhile.
        const isStale = !isNew && session.park && (await this.#journal.session(id))?.seq !== session.seq;
        if (!isNew) handBack(runner);
        throw isStale ? new SignalboxError('conflict', `Session ${id} was changed by another process.`) : refusal;
      },
    );
    if (firing) changes[0]?.[1].push({ type: 'firing.received', firing });
    workspace.closing.throwIfAborted();
    // A firing is forgotten once its session has it, and a power cut must not take both.
    await commitTogether(changes, firing ? { ...options, sync: true } : options);
    const workers = workersOf(workspace);
    if (!workers || workers.isJobOf(id))
      return outsideQueues(() => this.#launch(runner, stop, { disposition, onCommitted, source }));
    handBack(runner);
    // That commit has made a job of it. Most callers never ask for the outcome.
    return {
      sessionId: id,
      get outcome() {
        return workers.outcomeOf(id, disposition);
      },
    };
  }

  /** Goes on with what another process has left of a session, if anything, under the lease that `claim` takes. */
  takeOver(id: string, claim: () => Promise<number>, wasInterrupted: boolean): Promise<AcceptedInput | undefined> {
    const workspace = this.#workspace;
    return sessionQueuesOf(workspace).run(id, async () => {
      const tree = { lease: await claim() };
      const [session, catalog] = await Promise.all([takeSession(workspace, id), catalogOf(workspace)]);
      if (session.status !== 'running' && !(session.park && session.owesReply)) return undefined;
      const stop = new AbortController();
      const runner = new Runner({ workspace, session, engine, catalog, tree, signal: stop.signal });
      await runner.prepare();
      const onCommitted = async (): Promise<void> => {
        if (wasInterrupted && session.status === 'running') await runner.commit([{ type: 'session.resumed' }]);
        await recoverFiles(runner);
        await refuseUnfitFiles(runner);
      };
      return outsideQueues(() => this.#launch(runner, stop, { disposition: 'resume', onCommitted }));
    });
  }

  /** Stops this process's work on a session, if it has any, and waits until nothing more can be committed. */
  async stop(id: string, reason: Error): Promise<void> {
    const active = this.#active.get(id);
    active?.stop.abort(reason);
    await active?.done;
  }

  isActive(id: string): boolean {
    return this.#active.has(id);
  }

  /** Whether this process or, on several machines, any worker has more to do for a session. */
  async isAtWork(id: string): Promise<boolean> {
    return this.#active.has(id) || (workersOf(this.#workspace)?.isAtWork(id) ?? false);
  }

  /** Waits until this process has no more to do for a session. */
  async idle(id: string): Promise<void> {
    for (let active; (active = this.#active.get(id));) await active.done;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([...this.#active.values()].map(({ done }) => done));
  }

  #launch(runner: Runner, stop: AbortController, input: Committed): AcceptedInput {
    const { id } = runner.session;
    // An earlier runner can only be writing its message about the park that this input has just ended.
    this.#active.get(id)?.stop.abort(interruption());
    if (this.#workspace.closing.aborted) stop.abort(interruption());
    this.faults.delete(id);
    const outcome = Promise.resolve().then(() => this.#drive(runner, input));
    const done = outcome.then(
      () => this.#release(runner, { settled: true }),
      () => this.#release(runner, { settled: false }),
    );
    this.#active.set(id, { runner, stop, done });
    return { sessionId: id, outcome };
  }

  async #drive(runner: Runner, { disposition, onCommitted, source }: Committed): Promise<Outcome> {
    const { session } = runner;
    try {
      workersOf(this.#workspace)?.admit(runner);
      await onCommitted?.();
      runner.tree.recording = await playedRecording(this.#workspace, session);
      const drive = (): Promise<void> => engine.drive(runner);
      await (source ? this.#slots.run(source, drive, runner.signal) : drive());
      recordOutcome(runner);
      return outcomeNow(session, disposition);
    } catch (error) {
      runner.signal.throwIfAborted();
      // A session that another process has taken over, or that is gone, is not stuck.
      if (hasCode(error, ['conflict', 'closed', 'elsewhere'])) throw error;
      this.faults.set(session.id, messageOf(error));
      recordOutcome(runner, messageOf(error));
      throw error;
    }
  }

  async #release(runner: Runner, { settled }: { settled: boolean }): Promise<void> {
    const { id, status } = runner.session;
    const { lease } = runner.tree;
    // Not judged by the status, which is ahead of the journal after a commit that failed. If the journal cannot be
    // written, the lease lapses with this process, which can itself still resume.
    if (!settled && typeof lease === 'number') await this.#journal.release(id, lease).catch(() => {});
    if (settled) handBack(runner);
    if (this.#active.get(id)?.runner !== runner) return;
    this.#active.delete(id);
    if (status === 'completed' || status === 'rejected') breakpointsOf(this.#workspace).delete(id);
    if (!settled || runner.session.owesReply) this.#workspace.changed('sessions', id);
  }
}

/** Leaves the runner's fold for the session's next input. */
function handBack({ workspace, session, tree }: Runner): void {
  tree.isOver = !tree.unwritten && keepFold(workspace, session);
}

/** `fault` is what kept the session from parking or finishing. */
function recordOutcome({ workspace, session }: Runner, fault?: string): void {
  const { id, workflow, origin, state, ending } = session;
  const status = fault ? 'stalled' : session.status;
  const error = fault ?? (status === 'completed' ? undefined : ending?.reason);
  const particulars = { session: id, origin, state, code: ending?.code, error };
  record(workspace, 'outcomes', { workflow, status }, { message: `Session ${status}`, ...particulars });
}

function interruption(): SignalboxError {
  return new SignalboxError('interrupted', 'The session was interrupted. It can be resumed.');
}

export const sessionsOf: (workspace: Workspace) => Sessions = service(
  (workspace: Workspace) => new Sessions(workspace),
);
