import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Diagnostic } from '#core/domain/workflow/diagnostics.ts';
import { recordingNames } from '#core/engine/session/recordings.ts';
import { service } from '#core/platform/scope.ts';
import { inspectCatalog } from '#core/workspace/catalog/catalog.ts';
import { findWorkflow, unknownWorkflow } from '#core/workspace/catalog/workflows.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { coverageOf } from './coverage.ts';
import { findCases, loadCase, needsRecording, recordingNameOf } from './files.ts';
import type { CaseResult, Mode, SuiteResult } from './results.ts';
import { runSuite, type SuiteRequest } from './suite.ts';
import { versionsOf } from './versions.ts';

export interface CaseListing {
  id: string;
  file: string;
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
  /** While a run is under way: the cases that it has yet to finish. The first is running. */
  running?: { mode: Mode; pending: string[]; total: number };
  /** The latest result of each case that this process has run. */
  results: (CaseResult & { mode: Mode; isOutdated: boolean })[];
  coverage?: ReturnType<typeof coverageOf>;
}

interface Kept {
  result: CaseResult;
  mode: Mode;
  version: string;
}

interface Running extends NonNullable<Progress['running']> {
  stop: AbortController;
}

export async function listCases(workspace: Workspace, slug: string): Promise<CaseListing[]> {
  const source = findWorkflow(workspace, slug);
  if (!source) throw unknownWorkflow(workspace, slug);
  const catalog = await inspectCatalog(workspace);
  const recordings = recordingNames(workspace, slug);
  return findCases(workspace, slug).map((found) => {
    const loaded = loadCase(workspace, found, catalog, source.draft);
    const { title, description, skip, steps = [] } = loaded.case ?? {};
    return {
      id: found.id,
      file: found.file,
      title,
      description,
      skip,
      lacksRecording:
        recordingNameOf(found.id, recordings) === undefined &&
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
  readonly #results = new Map<string, Map<string, Kept>>();
  readonly #unfinished = new Set<Promise<unknown>>();

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  async run(request: SuiteRequest, onResult?: (result: CaseResult) => void): Promise<SuiteResult> {
    const workspace = this.#workspace;
    const { workflow, mode } = request;
    if (this.#running.has(workflow))
      throw new SignalboxError('cases-running', `The cases of '${workflow}' are running already.`);
    const running: Running = { mode, pending: [], total: 0, stop: new AbortController() };
    const results = this.#results.get(workflow) ?? new Map<string, Kept>();
    const versionOf = versionsOf(workspace, workflow);
    this.#running.set(workflow, running);
    this.#results.set(workflow, results);
    const suite = runSuite(workspace, request, {
      signal: AbortSignal.any([running.stop.signal, workspace.closing]),
      onPlan(ids) {
        Object.assign(running, { pending: ids, total: ids.length });
        workspace.changed('cases', workflow);
      },
      onResult(result) {
        results.set(result.id, { result, mode, version: versionOf(result) });
        running.pending.shift();
        onResult?.(result);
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

  cancel(workflow: string): void {
    this.#running.get(workflow)?.stop.abort(new SignalboxError('cancelled', 'The run was cancelled.'));
  }

  progress(slug: string): Progress {
    const running = this.#running.get(slug);
    const workflow = findWorkflow(this.#workspace, slug)?.draft;
    const found = workflow ? findCases(this.#workspace, slug) : [];
    const versionOf = versionsOf(this.#workspace, slug);
    const results = found.flatMap((file) => {
      const kept = this.#results.get(slug)?.get(file.id);
      return kept ? { ...kept.result, mode: kept.mode, isOutdated: kept.version !== versionOf(file) } : [];
    });
    return {
      running: running && { mode: running.mode, pending: running.pending, total: running.total },
      results,
      coverage: workflow && results.length > 0 ? coverageOf(workflow, results) : undefined,
    };
  }

  /** A run that is cut short still removes its copies of mounts. */
  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.allSettled(this.#unfinished);
  }
}

export const boardOf: (workspace: Workspace) => Board = service((workspace: Workspace) => new Board(workspace));
