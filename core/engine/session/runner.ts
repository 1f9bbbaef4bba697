import { join } from 'node:path';
import { append, type AppendOptions, type Commit } from '#core/adapters/journal/append.ts';
import { Blobs } from '#core/adapters/journal/blobs.ts';
import { sessionFolder } from '#core/adapters/journal/read.ts';
import { AgentFiles } from '#core/adapters/tools/files/agent-files.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import { type Policy, stateOf } from '#core/domain/kernel/policy.ts';
import type { SessionEvent } from '#core/domain/session/events.ts';
import { isResumable } from '#core/domain/session/outcome.ts';
import { isFinished, type Session, valuesOf } from '#core/domain/session/session.ts';
import type { State, Workflow } from '#core/domain/workflow/spec.ts';
import { Scope } from '#core/platform/scope.ts';
import { type Catalog, catalogOf } from '#core/workspace/catalog/catalog.ts';
import { latestValidWorkflow, prepareWorkflow } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Call, CallResult } from './call.ts';
import { pendingWrites, placeFile } from './file-drafts.ts';
import { prepareRecording } from './recordings.ts';
import { pinnedSources, preparePinned, type Sources } from './sources.ts';

/** The two things that a step can start again from the top: hooks make calls, and calls run sessions. */
export interface Engine {
  drive(runner: Runner): Promise<void>;
  call(runner: Runner, call: Call): Promise<CallResult>;
}

export interface RunnerOptions {
  workspace: Workspace;
  session: Session;
  engine: Engine;
  signal: AbortSignal;
  catalog: Catalog;
  parent?: Runner;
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
  /** Content for the next commit. */
  blobs: Blobs = new Blobs();
  catalog: Catalog;
  #sources?: Sources;
  #files?: { catalog: Catalog; files: AgentFiles };

  constructor({ workspace, session, engine, signal, catalog, parent }: RunnerOptions) {
    super();
    this.workspace = workspace;
    this.session = session;
    this.engine = engine;
    this.signal = signal;
    this.catalog = catalog;
    this.parent = parent;
  }

  child(session: Session): Runner {
    const { workspace, engine, signal, catalog } = this;
    return new Runner({ workspace, session, engine, signal, catalog, parent: this });
  }

  /** Does `work` on this session with a runner that also stops at `deadline`. This runner is left free to commit the outcome. */
  async until<T>(deadline: AbortSignal | undefined, work: (runner: Runner) => Promise<T>): Promise<T> {
    if (!deadline) return work(this);
    const { workspace, session, engine, catalog, parent } = this;
    const signal = AbortSignal.any([this.signal, deadline]);
    const bounded = new Runner({ workspace, session, engine, catalog, parent, signal });
    bounded.sources = this.sources;
    try {
      return await work(bounded);
    } finally {
      // A park that it asks for is this runner's to commit.
      for (const [hash, content] of bounded.blobs) this.blobs.set(hash, content);
    }
  }

  get root(): Runner {
    return this.parent?.root ?? this;
  }

  /** The runners that delegated to this one, the root first. */
  get callers(): Runner[] {
    return this.parent ? [...this.parent.callers, this.parent] : [];
  }

  get sources(): Sources {
    const { workflow, pinned } = this.session;
    return (this.#sources ??= pinnedSources(this.workspace, workflow, pinned?.sources ?? ''));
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

  /** Parses what a session from the journal runs on, which would otherwise stall the thread where it is first used. */
  async prepare(): Promise<void> {
    const { workflow, pinned, status, ending } = this.session;
    if (!pinned) return;
    // The next turn of a finished session pins sources of its own.
    if (!isFinished(status) || isResumable(ending)) await preparePinned(this.workspace, workflow, pinned.sources);
    await prepareRecording(this);
  }

  /** Each step begins with this, so that a denial added on disk, or a mount taken away, binds at once. */
  async refresh(): Promise<Policy> {
    for (const { session } of [...this.callers, this]) await prepareWorkflow(this.workspace, session.workflow);
    this.catalog = await catalogOf(this.workspace);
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
    const { workspace, session, catalog } = this;
    if (this.#files?.catalog === catalog) return this.#files.files;
    const standIns = this.root.session.rehearsal?.mounts;
    const { mounts } = catalog;
    // A session that is not in the journal yet has no folder, and so no files but the mounts'.
    if (session.seq === 0)
      return new AgentFiles({ workspace, mounts, standIns, sessionFolder: join(workspace.root, 'sessions', '_none') });
    this.#files = {
      catalog,
      files: new AgentFiles({ workspace, mounts, standIns, sessionFolder: sessionFolder(workspace, session.id) }),
    };
    return this.#files.files;
  }

  commit(events: SessionEvent[], options?: AppendOptions): void {
    commitTogether([[this, events]], options);
  }
}

/** What to append to which session. */
export type Change = [runner: Runner, events: SessionEvent[]];

/** Commits to several sessions of a workspace at once, then writes the session files that the events change. */
export function commitTogether(changes: Change[], options?: AppendOptions): void {
  const [first] = changes;
  if (!first) return;
  const commits = changes.map(([runner, events]): Required<Omit<Commit, 'at'>> => {
    const { session, blobs } = runner;
    runner.blobs = new Blobs();
    for (const event of events) {
      const write = pendingWrites.get(event);
      if (write && event.type === 'file.changed') blobs.add(write.content, event.content?.hash);
    }
    return { session, events, blobs };
  });
  append(first[0].workspace, commits, options);

  // The journal goes first, so a file on disk can be behind it after a crash but never ahead.
  for (const [runner, events] of changes) {
    for (const event of events) {
      if (event.type !== 'file.changed') continue;
      const write = event.content ? pendingWrites.get(event) : { content: null, draft: undefined };
      if (write) placeFile(runner.files(), { path: event.path, content: write.content }, write.draft);
    }
  }
}
