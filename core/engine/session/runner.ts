import { join } from 'node:path';
import type { AppendOptions } from '#core/adapters/journal/journal.ts';
import { readSession, sessionFolder } from '#core/adapters/journal/read.ts';
import { AgentFiles } from '#core/adapters/tools/files/agent-files.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { type Policy, stateOf } from '#core/domain/kernel/policy.ts';
import { isRetryable } from '#core/domain/session/approvals.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import { isResumable } from '#core/domain/session/outcome.ts';
import type { Recording } from '#core/domain/session/recording.ts';
import { isFinished, type Session, valuesOf } from '#core/domain/session/session.ts';
import type { State, Workflow } from '#core/domain/workflow/spec.ts';
import { Queues } from '#core/platform/queues.ts';
import { Scope, service } from '#core/platform/scope.ts';
import { type Catalog, catalogOf } from '#core/workspace/catalog/catalog.ts';
import { latestValidWorkflow } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Call, CallResult } from './call.ts';
import { type CommitOptions, commitTogether } from './commit.ts';
import { pinnedSources, type Sources } from './sources.ts';
import { workersOf } from './workers.ts';

/** The two things that a step can start again from the top: hooks make calls, and calls run sessions. */
export interface Engine {
  drive(runner: Runner): Promise<void>;
  call(runner: Runner, call: Call): Promise<CallResult>;
}

/** What the runners of a root session and its descendants share. */
interface Tree {
  /** The epoch of the lease once the input is committed, and until then how that is to get it. */
  lease: AppendOptions['lease'];
  recording?: () => Recording;
  /** How many commits are under way or have failed. With any, a fold may be ahead of the journal. */
  unwritten?: number;
  /** The root's fold has been handed back, so work that is late must leave it alone. */
  isOver?: boolean;
}

/** By session id. Every change to a session waits its turn here, and keeps it from its check to its commit. */
export const sessionQueuesOf = service((_workspace: Workspace) => new Queues());

export interface RunnerOptions {
  workspace: Workspace;
  session: Session;
  engine: Engine;
  signal: AbortSignal;
  catalog: Catalog;
  parent?: Runner;
  tree?: Tree;
}

/**
 * One process's hold on one session, from an input until the session parks or finishes. It keeps only what can be
 * made again, as services of its scope: all that must survive is committed to the journal.
 */
export class Runner extends Scope {
  readonly workspace: Workspace;
  readonly session: Session;
  readonly engine: Engine;
  readonly signal: AbortSignal;
  readonly parent?: Runner;
  readonly tree: Tree;
  catalog: Catalog;
  #folder?: string;
  #sources?: Sources;
  #files?: { catalog: Catalog; files: AgentFiles };

  constructor({ workspace, session, engine, signal, catalog, parent, tree = { lease: 'take' } }: RunnerOptions) {
    super();
    this.workspace = workspace;
    this.session = session;
    this.engine = engine;
    this.signal = signal;
    this.catalog = catalog;
    this.parent = parent;
    this.tree = tree;
  }

  child(session: Session): Runner {
    const { workspace, engine, signal, catalog, tree } = this;
    return new Runner({ workspace, session, engine, signal, catalog, tree, parent: this });
  }

  /** The runner of a child that is in the journal, ready to go on. */
  async storedChild(id: string): Promise<Runner> {
    const child = this.child(await readSession(this.workspace, id));
    await child.prepare();
    return child;
  }

  /** Does `work` on this session with a runner that also stops at `deadline`. This runner is left free to commit the outcome. */
  async until<T>(deadline: AbortSignal | undefined, work: (runner: Runner) => Promise<T>): Promise<T> {
    if (!deadline) return work(this);
    const { workspace, session, engine, catalog, parent, tree } = this;
    const signal = AbortSignal.any([this.signal, deadline]);
    const bounded = new Runner({ workspace, session, engine, catalog, parent, tree, signal });
    bounded.#folder = this.#folder;
    bounded.#sources = this.#sources;
    return work(bounded);
  }

  get root(): Runner {
    return this.parent?.root ?? this;
  }

  /** The runners that delegated to this one, the root first. */
  get callers(): Runner[] {
    return this.parent ? [...this.parent.callers, this.parent] : [];
  }

  get sources(): Sources {
    if (!this.#sources) throw new Error(`The sources of session ${this.session.id} were not loaded.`);
    return this.#sources;
  }

  /** Set it along with the commit that pins the session to these. */
  set sources(sources: Sources) {
    this.#sources = sources;
  }

  get workflow(): Workflow {
    return this.sources.workflow;
  }

  get state(): State {
    return stateOf(this, this.session.state);
  }

  get variables(): JsonObject {
    return valuesOf(this.session);
  }

  /** Loads what a session from the journal runs on. */
  async prepare(): Promise<void> {
    const { workflow, pinned, status, ending } = this.session;
    if (!pinned) return;
    await this.findFolder();
    // The next turn of a finished root pins sources of its own.
    if (this.parent || !isFinished(status) || isResumable(ending) || isRetryable(this.session))
      this.#sources = await pinnedSources(this.workspace, workflow, pinned.sources);
  }

  /** The journal names a session's folder when it makes the session. */
  async findFolder(): Promise<void> {
    const { workspace, session } = this;
    this.#folder ??= workersOf(workspace)?.folderOf(session) ?? (await sessionFolder(workspace, session.id));
  }

  /** Each step begins with this, so that a denial added on disk, or a mount taken away, binds at once. */
  async refresh(): Promise<Policy> {
    const before = this.catalog;
    this.catalog = await catalogOf(this.workspace);
    if (this.catalog !== before) workersOf(this.workspace)?.admit(this);
    return this.policy;
  }

  get policy(): Policy {
    const versionsOf = ({ workflow }: Runner): Workflow[] => [
      ...new Set([workflow, latestValidWorkflow(this.workspace, workflow.slug) ?? workflow]),
    ];
    return {
      workflow: this.workflow,
      latest: versionsOf(this)[1],
      catalog: this.catalog,
      callers: this.callers.flatMap((runner) =>
        versionsOf(runner).map((workflow) => ({ workflow, variables: runner.variables })),
      ),
    };
  }

  /** The file system that the agent sees. */
  files(): AgentFiles {
    const { workspace, catalog } = this;
    if (this.#files?.catalog === catalog) return this.#files.files;
    // A session that is not in the journal yet has no folder, and so no files but the mounts'.
    const sessionFolder = this.#folder ?? join(workspace.root, 'sessions', '_none');
    const standIns = this.root.session.rehearsal?.mounts;
    const files = new AgentFiles({ workspace, mounts: catalog.mounts, standIns, sessionFolder });
    if (this.#folder) this.#files = { catalog, files };
    return files;
  }

  /** Does `work` with no other change to this session in between. Its own commits go straight through. */
  inQueue<T>(work: () => T | Promise<T>): Promise<T> {
    return sessionQueuesOf(this.workspace).run(this.session.id, work);
  }

  commit(events: SessionEvent[], options?: CommitOptions): Promise<void> {
    return commitTogether([[this, events]], options);
  }
}
