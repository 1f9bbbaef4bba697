import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pace } from '#core/platform/pace.ts';
import { service } from '#core/platform/scope.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Profile, Project, Relation } from '../declarations/model.ts';
import type { FileChange } from '../fingerprint/differences.ts';
import { artifactNamed, evalNamed } from '../project/scope.ts';
import type { ArtifactState } from '../project/states.ts';
import { storeFor } from '../store/announcer.ts';
import type { Execution } from '../store/executions.ts';
import type { ArtifactStatus, EvalStatus, ProjectStatus } from './status.ts';
import { watchedStatusOf } from './watched-status.ts';

const MAX_FILES = 100;

type BoardState = ArtifactState | 'RUNNING' | 'WAITING_HUMAN';

export interface BoardEval extends Pick<EvalStatus, 'id' | 'title' | 'kind' | 'blockedBy' | 'last' | 'pending'> {
  state: BoardState;
  /** Whether `last` is the verdict on the files as they are now. */
  current: boolean;
  /** Why it is stale, where no change explains that. */
  reason?: string;
}

export interface BoardArtifact extends Omit<ArtifactStatus, 'state'> {
  state: BoardState;
  evals: BoardEval[];
  /** Since its evals last gave a verdict. `files` may be only the first of `totalFiles`. */
  changes?: { files: FileChange[]; totalFiles: number; own: boolean; inputs: { name: string; files: FileChange[] }[] };
}

export interface Board {
  artifacts: BoardArtifact[];
  counts: ProjectStatus['counts'];
  /** What the results that still hold took to make, and so what verifying everything would not spend again. */
  saved: { ms: number; tokens: number };
  graph: { names: string[]; relations: Relation[]; variants: string[] };
  /** Pass it back to be sent only what has changed. `graph` stands for one state of the graph. */
  version: { graph: string; rows: number };
}

/** Without `graph`, that is as it was, and `artifacts` are only those that have changed. */
type BoardUpdate = Omit<Board, 'graph'> & Partial<Pick<Board, 'graph'>>;

/** What has been sent to views, and in which version each row last changed. */
class Sent {
  version: Board['version'] = { graph: '', rows: 0 };
  graph: Board['graph'] = { names: [], relations: [], variants: [] };
  #project?: Project;
  readonly #rows = new Map<string, { json: string; version: number }>();

  /** Takes in the latest board, and gives the rows that differ from those of an earlier version. */
  advance(project: Project, rows: BoardArtifact[], since?: Board['version']): BoardArtifact[] {
    if (project !== this.#project) this.#redraw(project);
    const version = this.version.rows + 1;
    this.version = { ...this.version, rows: version };
    const seen = since?.graph === this.version.graph ? since.rows : 0;
    return rows.filter((row) => {
      const json = JSON.stringify(row);
      const before = this.#rows.get(row.id);
      if (before?.json === json) return before.version > seen;
      this.#rows.set(row.id, { json, version });
      return true;
    });
  }

  #redraw(project: Project): void {
    const variants = new Set(project.evals.values().flatMap((evaluation) => Object.keys(evaluation.variants)));
    const graph = { names: [...project.artifacts.keys()], relations: project.relations, variants: [...variants] };
    this.#project = project;
    if (JSON.stringify(graph) === JSON.stringify(this.graph)) return;
    this.graph = graph;
    this.version = { graph: randomUUID(), rows: 0 };
    this.#rows.clear();
  }
}

const sentOf = service<Workspace, Sent>(() => new Sent());

/** What asks most for a person's eye comes first. */
const URGENCY: BoardState[] = ['RUNNING', 'ERROR', 'RED', 'WAITING_HUMAN', 'BLOCKED', 'STALE', 'UNREVIEWED'];

/** The status as the Artifacts view draws it: grouped by Artifact, with work under way, and without keys or digests. */
export async function boardOf(workspace: Workspace, since?: Board['version']): Promise<BoardUpdate> {
  const { project, artifacts, evals, counts } = await watchedStatusOf(workspace).current();
  const evalsOf = Map.groupBy(evals, ({ target }) => target);
  const reused = evals.flatMap(({ action, kind, last }) => (action === 'reuse' && kind !== 'human' && last) || []);
  const rows: BoardArtifact[] = [];
  for (const artifact of artifacts) {
    rows.push(await rowOf(workspace, project, artifact, evalsOf.get(artifact.id) ?? []));
    await pace();
  }
  const sent = sentOf(workspace);
  return {
    artifacts: sent.advance(project, rows, since),
    version: sent.version,
    graph: since?.graph === sent.version.graph ? undefined : sent.graph,
    counts,
    saved: {
      ms: reused.reduce((sum, { durationMs }) => sum + durationMs, 0),
      tokens: reused.reduce((sum, { usage }) => sum + (usage?.totalTokens ?? 0), 0),
    },
  };
}

async function rowOf(
  workspace: Workspace,
  project: Project,
  artifact: ArtifactStatus,
  statuses: EvalStatus[],
): Promise<BoardArtifact> {
  const evals = await Promise.all(statuses.map((status) => evalOf(workspace, project, status)));
  const changes = changesOf(project, artifact, statuses);
  // An edit shows as stale at once, even where the evals must first wait for others.
  const states = [...evals.map(({ state }) => state), changes?.own && 'STALE'];
  const state = URGENCY.find((each) => states.includes(each)) ?? (artifact.state === 'PASS' ? 'GREEN' : artifact.state);
  return { ...artifact, state, evals, changes };
}

async function evalOf(workspace: Workspace, project: Project, status: EvalStatus): Promise<BoardEval> {
  const { id, title, kind, blockedBy, last, pending, key, changes } = status;
  let state: BoardState = status.state === 'PASS' ? 'GREEN' : status.state;
  // `status` calls an earlier error stale, but while nothing has changed it is what the user has to fix.
  const failed =
    state === 'STALE' && last?.errorCode && !['CANCELLED', 'SUPERSEDED', 'INPUT_CHANGED'].includes(last.errorCode);
  const attempt = failed ? storeFor(workspace).findExecution(last.requestId) : undefined;
  const isMended = attempt?.key === key && (await hasOtherSetup(workspace, attempt, evalNamed(project, id).profile));
  if (attempt?.key === key && !isMended) state = 'ERROR';
  if (pending && kind !== 'human') state = 'RUNNING';
  const unexplained = state === 'STALE' && !changes?.files && !changes?.dependencies ? status.reason : undefined;
  const reason = isMended ? 'Its setup has changed since the last attempt.' : unexplained;
  return { id, title, kind, state, blockedBy, last, pending, current: status.action === 'reuse', reason };
}

/** A backend, a model or a timeout is no part of the key, though it may be all that was wrong. */
async function hasOtherSetup(workspace: Workspace, attempt: Execution, profile: Profile): Promise<boolean> {
  if (JSON.stringify(attempt.profile) !== JSON.stringify(profile)) return true;
  const lackedBackend = attempt.errorCode === 'AUTHENTICATION' && !attempt.provenance?.sessionId;
  if (!lackedBackend || profile.kind !== 'agent') return false;
  const { resolveBackend } = await import('#core/adapters/models/resolve.ts');
  return Promise.try(resolveBackend, workspace, profile.backend, profile.model).then(
    () => true,
    () => false,
  );
}

function changesOf(project: Project, { id }: ArtifactStatus, statuses: EvalStatus[]): BoardArtifact['changes'] {
  // A sign-off that is being asked for lists its own changes.
  const all = statuses.flatMap(({ changes, pending }) => (pending ? [] : (changes ?? [])));
  if (all.length === 0) return undefined;
  const filesIn = (name: string, entries: string[]): FileChange[] =>
    entries.slice(0, MAX_FILES).map((entry) => {
      // A file's own name can begin with a mark, as `+page.svelte` does.
      const marked = /^[+-]/.test(entry) && !existsSync(join(project.root, artifactNamed(project, name).folder, entry));
      return marked
        ? { path: entry.slice(1), change: entry[0] === '+' ? 'added' : 'removed' }
        : { path: entry, change: 'changed' };
    });
  const entries = [...new Set(all.flatMap(({ files }) => files ?? []))];
  const inputs = new Set(
    all.flatMap(({ dependencies }) => dependencies ?? []).map((name) => name.replace(/^[+-]/, '')),
  );
  const own = entries.length > 0 || all.some(({ summary }) => summary.startsWith('fingerprint changed'));
  if (!own && inputs.size === 0) return undefined;
  return {
    files: filesIn(id, entries),
    totalFiles: entries.length,
    own,
    inputs: [...inputs].map((name) => ({
      name,
      files: filesIn(name, [...new Set(all.flatMap(({ dependencyFiles }) => dependencyFiles?.[name] ?? []))]),
    })),
  };
}
