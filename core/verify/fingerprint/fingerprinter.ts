import { availableParallelism } from 'node:os';
import pLimit, { type LimitFunction } from 'p-limit';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { Environment } from '#core/platform/environment.ts';
import { pace } from '#core/platform/pace.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Artifact, Project } from '../declarations/model.ts';
import { commandEnvironment } from '../execution/environment.ts';
import { graphFingerprint } from '../project/describe.ts';
import { artifactNamed, checkFileTargets } from '../project/scope.ts';
import type { Snapshot } from '../store/caches.ts';
import { storeOf } from '../store/verification-store.ts';
import type { SumTask } from './artifactsum.ts';
import type { SumHints } from './early-stamps.ts';
import { hasherOf } from './hasher.ts';
import { projectToVerify } from './read-project.ts';

const SNAPSHOTS_PER_COMMIT = 100;

/** An Artifact with `fingerprint = false` has neither a value nor a problem. */
export interface Fingerprint {
  value?: string;
  snapshot?: Snapshot;
  /** When any of the snapshot's files was last written, by its change time. */
  writtenAt?: number;
  /** It holds files, but none of them is hashed, so its value says nothing about them. */
  allLeftOut?: boolean;
  problem?: string;
}

export type Fingerprints = Map<string, Fingerprint>;

interface Options {
  env?: Environment;
  jobs?: number;
  signal?: AbortSignal;
  /** One with listings or checks serves only a survey that follows at once. */
  hints?: SumHints;
}

/** Computes a project's fingerprints as they are now, at most `jobs` at once however many callers ask. */
export class Fingerprinter {
  readonly workspace: Workspace;
  readonly project: Project;
  readonly env: Environment;
  readonly #jobs: number;
  readonly #signal: AbortSignal;
  readonly #hints?: SumHints;
  readonly #limited: LimitFunction;

  constructor(workspace: Workspace, project: Project, { env, jobs, signal, hints }: Options = {}) {
    this.workspace = workspace;
    this.project = project;
    this.env = env ?? commandEnvironment(workspace.core.env);
    this.#jobs = jobs ?? availableParallelism();
    this.#limited = pLimit(this.#jobs);
    this.#signal = signal ?? workspace.closing;
    this.#hints = hints;
  }

  /** Throws `fingerprint-failed` for the first Artifact, in name order, that has a problem. */
  async require(names: Iterable<string>): Promise<Fingerprints> {
    const fingerprints = await this.survey(names, true);
    for (const [name, { problem }] of fingerprints) {
      if (problem) throw new SignalboxError('fingerprint-failed', `Cannot fingerprint "${name}": ${problem}`);
    }
    return fingerprints;
  }

  /** Each Artifact's fingerprint or problem, in name order. With `stopEarly`, a problem cancels the scripts after it. */
  async survey(names: Iterable<string>, stopEarly = false): Promise<Fingerprints> {
    const artifacts = [...names].sort().map((name) => artifactNamed(this.project, name));
    const fingerprints: Fingerprints = new Map(artifacts.map(({ name }) => [name, {}]));
    await this.#limited(() => this.#sum(artifacts, fingerprints));

    const failedAt = stopEarly ? artifacts.findIndex(({ name }) => fingerprints.get(name)?.problem) : -1;
    const others = artifacts
      .slice(0, failedAt === -1 ? undefined : failedAt)
      .filter(({ fingerprint }) => fingerprint.kind !== 'artifactsum')
      .map((artifact) => ({ artifact, stop: new AbortController() }));
    await Promise.all(
      others.map(async ({ artifact, stop }, index) => {
        try {
          const value = await this.#limited(() =>
            this.#valueOf(artifact, AbortSignal.any([this.#signal, stop.signal])),
          );
          fingerprints.set(artifact.name, { value });
        } catch (error) {
          fingerprints.set(artifact.name, { problem: messageOf(error) });
          if (stopEarly && !stop.signal.aborted) for (const later of others.slice(index + 1)) later.stop.abort();
        }
      }),
    );
    this.#signal.throwIfAborted();
    return fingerprints;
  }

  async #sum(artifacts: Artifact[], fingerprints: Fingerprints): Promise<void> {
    const store = storeOf(this.workspace.core);
    const summed: Artifact[] = [];
    const tasks: SumTask[] = [];
    for (const artifact of artifacts) {
      const { fingerprint, folder, children, declaration } = artifact;
      if (fingerprint.kind !== 'artifactsum') continue;
      const { files = ['.'], ignore = [] } = fingerprint;
      const coverage = { root: this.project.root, folder, files, ignore, children: [...children.keys()] };
      summed.push(artifact);
      const known = this.#hints?.get(declaration);
      tasks.push({
        ...known,
        coverage,
        previous: known?.previous ?? store.readSnapshot(this.workspace.root, declaration),
      });
      await pace();
    }
    const results = await hasherOf(this.workspace.core).sumAll(tasks, this.#jobs, this.#signal);
    const fresh: [string, Snapshot][] = [];
    for (const [index, artifact] of summed.entries()) {
      const result = results[index];
      if (result?.kind === 'failed') fingerprints.set(artifact.name, { problem: result.message });
      if (result?.kind !== 'same' && result?.kind !== 'new') continue;
      if (result.kind === 'new') fresh.push([artifact.declaration, result.snapshot]);
      const snapshot = result.kind === 'new' ? result.snapshot : tasks[index]?.previous;
      const problem = this.#problemWithTarget(artifact);
      const { writtenAt, allLeftOut } = result;
      fingerprints.set(
        artifact.name,
        problem ? { problem } : { value: snapshot?.value, snapshot, writtenAt, allLeftOut },
      );
    }
    while (fresh.length > 0) {
      store.saveSnapshots(this.workspace.root, fresh.splice(0, SNAPSHOTS_PER_COMMIT));
      await pace();
    }
  }

  #problemWithTarget(artifact: Artifact): string | undefined {
    try {
      checkFileTargets(this.project, [artifact]);
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }

  async #valueOf(artifact: Artifact, signal: AbortSignal): Promise<string | undefined> {
    signal.throwIfAborted();
    checkFileTargets(this.project, [artifact]);
    const rule = artifact.fingerprint;
    // Read afresh, so that a recheck sees declarations that were edited meanwhile.
    if (rule.kind === 'graph') return graphFingerprint(await projectToVerify(this.workspace));
    if (rule.kind !== 'script') return undefined;
    const { runScript } = await import('./script.ts');
    return runScript(this, artifact, rule, signal);
  }
}
