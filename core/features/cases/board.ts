import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { CaseResult, SuiteResult } from '#core/domain/experiments/case-results.ts';
import type { Mode } from '#core/domain/experiments/experiments.ts';
import type { Diagnostic } from '#core/domain/workflow/diagnostics.ts';
import { recordingNames } from '#core/engine/session/recordings.ts';
import { service } from '#core/platform/scope.ts';
import { inspectCatalog } from '#core/workspace/catalog/catalog.ts';
import { findWorkflow, unknownWorkflow } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { coverageOf } from './coverage.ts';
import { findCases, loadCases, needsRecording, recordingNameOf } from './files.ts';
import { historyOf } from './history.ts';
import { runSuite, type SuiteRequest } from './suite.ts';
import { stampsOf } from './versions.ts';

export interface CaseListing {
  id: string;
  file: string;
  /** The file with the row that fills it. */
  dataset?: string;
  title?: string;
  description?: string;
  skip?: string;
  lacksRecording: boolean;
  /** The errors that keep it from running. */
  problems: Diagnostic[];
  /** The line of each step. */
  lines: number[];
}

export interface Progress {
  /** While a run is under way: the case of each run that it has yet to finish, and of those that have begun. */
  running?: { mode: Mode; pending: string[]; active: string[]; total: number };
  /** The latest result of each case. Of several runs at one time, it is one that failed if any did. */
  results: (CaseResult & { mode: Mode; isOutdated: boolean })[];
  coverage?: ReturnType<typeof coverageOf>;
}

interface Running extends NonNullable<Progress['running']> {
  stop: AbortController;
  finished: CaseResult[];
}

export async function listCases(workspace: Workspace, slug: string): Promise<CaseListing[]> {
  const source = findWorkflow(workspace, slug);
  if (!source) throw unknownWorkflow(workspace, slug);
  const catalog = await inspectCatalog(workspace);
  const recordings = recordingNames(workspace, slug);
  const cases = findCases(workspace, slug).flatMap((found) => loadCases(workspace, found, catalog, source.draft));
  return cases.map((loaded) => {
    const { title, description, skip, steps = [] } = loaded.case ?? {};
    return {
      id: loaded.id,
      file: loaded.file,
      dataset: loaded.dataset,
      title,
      description,
      skip,
      lacksRecording:
        recordingNameOf(loaded.id, recordings) === undefined &&
        (!source.draft || needsRecording(source.draft, loaded.case)),
      problems: loaded.diagnostics.filter(({ severity }) => severity === 'error'),
      lines: steps.map((_, index) => loaded.source.locate(['steps', index]).line),
    };
  });
}

/** The runs of cases in one workspace: one at a time for each workflow, and what they found. */
class Board implements AsyncDisposable {
  readonly #workspace: Workspace;
  readonly #running = new Map<string, Running>();
  readonly #unfinished = new Set<Promise<unknown>>();

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  async run(request: SuiteRequest): Promise<SuiteResult> {
    const workspace = this.#workspace;
    const { workflow, mode } = request;
    if (this.isRunning(workflow))
      throw new SignalboxError('cases-running', `The cases of '${workflow}' are running already.`);
    const running: Running = { mode, pending: [], active: [], finished: [], total: 0, stop: new AbortController() };
    this.#running.set(workflow, running);
    const suite = runSuite(workspace, request, {
      signal: AbortSignal.any([running.stop.signal, workspace.closing]),
      onPlan(ids) {
        Object.assign(running, { pending: ids, total: ids.length });
        workspace.changed('cases', workflow);
      },
      onStart(id) {
        running.active.push(id);
        if (mode !== 'replay') workspace.changed('cases', workflow);
      },
      onResult(result) {
        for (const ids of [running.pending, running.active]) ids.splice(ids.indexOf(result.id), 1);
        running.finished.push(result);
        workspace.changed('cases', workflow);
      },
    });
    this.#unfinished.add(suite);
    try {
      return await suite;
    } finally {
      this.#unfinished.delete(suite);
      this.#running.delete(workflow);
      workspace.changed('cases', workflow);
    }
  }

  isRunning(workflow: string): boolean {
    return this.#running.has(workflow);
  }

  cancel(workflow: string): void {
    this.#running.get(workflow)?.stop.abort(new SignalboxError('cancelled', 'The run was cancelled.'));
  }

  /** The results of the run under way, as they came, but for the first `after`. */
  finished(workflow: string, after: number): CaseResult[] {
    return this.#running.get(workflow)?.finished.slice(after) ?? [];
  }

  async progress(slug: string): Promise<Progress> {
    // Before the results are read, so that a run which is over has all of its own among them.
    const running = this.#running.get(slug);
    const workflow = findWorkflow(this.#workspace, slug)?.draft;
    const files = new Set(workflow ? findCases(this.#workspace, slug).map(({ file }) => file) : []);
    const stampOf = stampsOf(this.#workspace, slug);
    const results = (await historyOf(this.#workspace).latest(slug)).flatMap(({ result, mode, stamp }) =>
      files.has(result.file) ? { ...result, mode, isOutdated: stamp !== stampOf(result) } : [],
    );
    const current = results.filter(({ isOutdated }) => !isOutdated);
    return {
      running: running && {
        mode: running.mode,
        pending: running.pending,
        active: running.active,
        total: running.total,
      },
      results,
      coverage: workflow && current.length > 0 ? coverageOf(workflow, current) : undefined,
    };
  }

  /** A run that is cut short still removes its copies of mounts. */
  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.allSettled(this.#unfinished);
  }
}

export const boardOf: (workspace: Workspace) => Board = service((workspace: Workspace) => new Board(workspace));
