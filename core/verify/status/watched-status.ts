import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { messageOf } from '#core/domain/basics/errors.ts';
import { service } from '#core/platform/scope.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Project } from '../declarations/model.ts';
import { Fingerprinter, type Fingerprints } from '../fingerprint/fingerprinter.ts';
import { projectToVerify } from '../fingerprint/read-project.ts';
import { definitionsOf } from '../project/describe.ts';
import { SESSIONS_FOLDER } from '../project/ignore-rules.ts';
import { type RunPlan, planOf } from '../project/selection.ts';
import { type ProjectStatus, statusOf } from './status.ts';

/** After an answer from memory, everything is read again: ten times as much later as that takes, within these bounds. */
const SWEEP_DELAY_MS = { least: 1000, most: 3000 };
/** An older survey is not shown, even for a moment, unless the watcher has just proved that it is awake. */
const MAX_AGE_MS = 5000;

interface Survey {
  plan: RunPlan;
  fingerprints: Fingerprints;
  trusted: boolean;
  takenAt: number;
}

/**
 * The status of the whole project, for a view. After a save it hashes only the Artifacts that own the file. Since a
 * watcher can miss a change, each such answer is followed by a sweep of everything, which announces any difference.
 * Runs never use this.
 */
class WatchedStatus implements Disposable {
  readonly #workspace: Workspace;
  #survey?: Promise<Survey>;
  #touched = new Set<string>();
  /** Counts file events, so that a sweep can tell whether one overtook it. */
  #events = 0;
  #sweep?: NodeJS.Timeout;
  #sweepDelayMs = SWEEP_DELAY_MS.least;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    workspace.listen((event) => {
      if (event.type !== 'changed') return;
      if (event.topic === 'files' && event.workspace === workspace.id) this.#onFile(event.key);
      // Trust may have been given, without which no fingerprint script runs, or a backend set up.
      if (event.topic === 'workspaces' || event.topic === 'settings') workspace.changed('artifacts');
    });
  }

  async current(): Promise<ProjectStatus & { project: Project }> {
    const touched = this.#touched;
    this.#touched = new Set();
    const anew = (): Promise<Survey> => this.#surveyAll();
    this.#survey = this.#survey?.then((known) => this.#refresh(known, touched), anew) ?? anew();
    const { plan, fingerprints } = await this.#survey;
    return { ...(await statusOf(this.#workspace, plan, fingerprints)), project: plan.project };
  }

  #onFile(path: string | undefined): void {
    if (path?.startsWith(`${SESSIONS_FOLDER}/`)) return;
    this.#events++;
    const first = this.#touched.size === 0;
    this.#touched.add(path ?? '.');
    if (first || path?.endsWith('.artf')) this.#workspace.changed('artifacts');
  }

  async #refresh(known: Survey, touched: Set<string>): Promise<Survey> {
    const { project } = known.plan;
    const structural = [...touched].some((path) => changesStructure(project, path));
    const expired = touched.size === 0 && performance.now() - known.takenAt > MAX_AGE_MS;
    if (structural || expired || known.trusted !== this.#workspace.trusted) return this.#surveyAll();

    this.#sweep ??= setTimeout(() => void this.#sweepAll(), this.#sweepDelayMs).unref();
    const owners = new Set<string>();
    const byPath = new Map([...project.artifacts.values()].map((artifact) => [artifact.path, artifact]));
    for (const path of touched) {
      for (let above = path, below = ''; above !== below; below = above, above = posix.dirname(above)) {
        const owner = byPath.get(above);
        if (owner) owners.add(owner.name);
        if (owner?.kind === 'folder') break;
      }
    }
    const fresh = await new Fingerprinter(this.#workspace, project).survey(owners);
    return { ...known, fingerprints: new Map([...known.fingerprints, ...fresh]) };
  }

  async #surveyAll(): Promise<Survey> {
    const workspace = this.#workspace;
    const { trusted } = workspace;
    const plan = planOf(await projectToVerify(workspace), { selection: { kind: 'all' } });
    const fingerprints = await new Fingerprinter(workspace, plan.project).survey(plan.closure);
    return { plan, fingerprints, trusted, takenAt: performance.now() };
  }

  async #sweepAll(): Promise<void> {
    const events = this.#events;
    const began = performance.now();
    const swept = this.#surveyAll();
    const after = await digestOf(swept);
    const known = this.#survey;
    const before = known && (await digestOf(known));
    this.#sweep = undefined;
    this.#sweepDelayMs = Math.min(
      SWEEP_DELAY_MS.most,
      Math.max(SWEEP_DELAY_MS.least, 10 * (performance.now() - began)),
    );
    // A save during the sweep may be newer than what it read. The view then asks again, which starts another.
    const overtaken = events !== this.#events;
    // The same declarations stay the same objects, so that what `statusOf` remembers of them still serves.
    if (!overtaken) this.#survey = before === after ? renewed(known, swept) : swept;
    if (overtaken || before !== after) this.#workspace.changed('artifacts');
  }

  [Symbol.dispose](): void {
    clearTimeout(this.#sweep);
  }
}

function renewed(known: Promise<Survey> | undefined, swept: Promise<Survey>): Promise<Survey> {
  const survey = Promise.all([known, swept]).then(([old, fresh]) => ({ ...fresh, plan: (old ?? fresh).plan }));
  // Broken declarations are reported to whoever asks next.
  survey.catch(() => {});
  return survey;
}

function changesStructure({ root, artifacts }: Project, path: string): boolean {
  if (path === '.' || /\.(artf|artfignore|gitignore)$/.test(path)) return true;
  // A folder that is moved away is reported alone, without the declarations in it.
  return (
    !existsSync(join(root, path)) && artifacts.values().some(({ declaration }) => declaration.startsWith(`${path}/`))
  );
}

async function digestOf(survey: Promise<Survey>): Promise<string> {
  try {
    const { plan, fingerprints } = await survey;
    // For a large project this is long enough to deserve a turn of its own.
    await setImmediate();
    return definitionsOf(plan).hash + [...fingerprints.values()].map(({ value, problem }) => value ?? problem).join();
  } catch (error) {
    return messageOf(error);
  }
}

export const watchedStatusOf = service((workspace: Workspace) => new WatchedStatus(workspace));
