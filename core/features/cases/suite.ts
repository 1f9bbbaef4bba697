import { randomBytes } from 'node:crypto';
import { ignoring, messageOf, SignalboxError, tolerating } from '#core/domain/basics/errors.ts';
import { type CaseResult, failureLine, type SuiteResult } from '#core/domain/experiments/case-results.ts';
import type { Mode } from '#core/domain/experiments/experiments.ts';
import { totalUsage } from '#core/domain/session/outcome.ts';
import type { Recording } from '#core/domain/session/recording.ts';
import { type Diagnostic, formatDiagnostic } from '#core/domain/workflow/diagnostics.ts';
import { type Workflow, workflowFile } from '#core/domain/workflow/spec.ts';
import { loadRecording, recordingFile, recordingNames } from '#core/engine/session/recordings.ts';
import { pace } from '#core/platform/pace.ts';
import { type Catalog, catalogOf } from '#core/workspace/catalog/catalog.ts';
import { loadWorkflow } from '#core/workspace/catalog/workflows.ts';
import { redacted } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { readDocument, saveOrThrow } from '#core/workspace/documents/files.ts';
import { coveredBy } from './coverage.ts';
import { findCases, loadCases, type LoadedCase, needsRecording, recordingNameOf, seedFilesOf } from './files.ts';
import type { Case } from './format.ts';
import { historyOf } from './history.ts';
import { MountCopies } from './mount-copies.ts';
import { forgetOldReplays, sessionPrefix } from './old-sessions.ts';
import { recordingFrom } from './record.ts';
import { notExecuted, type Performance, rehearse } from './rehearse.ts';
import { stampsOf, versionOf } from './versions.ts';
import { maskedYaml } from './yaml.ts';

export interface SuiteRequest {
  workflow: string;
  mode: Mode;
  /** Part of the case file's path, or of the id of a dataset's row. */
  filter?: string;
  /** Only the cases with these ids. */
  ids?: readonly string[];
  /** Each takes the place of the workflow's models, in an experiment of its own. */
  models?: readonly string[];
  /** How often each case runs on each model, and how many run at once. */
  repeat?: number;
  parallel?: number;
}

export interface SuiteWatcher {
  /** Stops the cases that are running, which fail, and leaves the rest out. */
  signal: AbortSignal;
  onPlan?: (ids: string[]) => void;
  onStart?: (id: string) => void;
  onResult?: (result: CaseResult) => void;
}

interface Suite {
  workspace: Workspace;
  workflow: Workflow;
  catalog: Catalog;
  mode: Mode;
  signal: AbortSignal;
  copies: MountCopies;
  model?: string;
  recordings: string[];
}

/** Runs a workflow's cases, and keeps their results. Throws when none can run; a case that dies is a failed result. */
export async function runSuite(
  workspace: Workspace,
  request: SuiteRequest,
  watcher: SuiteWatcher,
): Promise<SuiteResult> {
  const { workflow: slug, mode, filter, ids, repeat = 1, parallel = 1 } = request;
  const models = request.models?.length ? [...new Set(request.models)] : [undefined];
  if (mode === 'replay' && models[0] !== undefined) throw new SignalboxError('usage', 'A replay asks no model.');
  if (mode === 'record' && models.length * repeat > 1)
    throw new SignalboxError('usage', 'A case has one recording, so record it once, on one model.');
  const { signal } = watcher;
  const { workflow } = loadWorkflow(workspace, slug);
  const found = findCases(workspace, slug);
  const summary = { workflow: slug, mode, discovered: found.length };
  if (workflow.disabled) return { ...summary, results: [], exitCode: 0, skipped: 'disabled' };

  const catalog = await catalogOf(workspace);
  const part = filter?.replaceAll('\\', '/') ?? '';
  const cases: LoadedCase[] = [];
  for (const each of found) {
    const mayFit = each.file.includes(part) || part.includes('@');
    if (!mayFit || ids?.every((id) => !id.startsWith(each.id))) continue;
    const loaded = loadCases(workspace, each, catalog, workflow);
    cases.push(
      ...loaded.filter(({ id, file }) => (file.includes(part) || id.includes(part)) && (ids?.includes(id) ?? true)),
    );
    await pace();
  }
  checkRunnable(workflow, cases);

  const at = Date.now();
  const heading = { workflow: slug, at, version: versionOf(workspace, slug), mode };
  const experiments = models.map((model) => ({ model, number: Promise.resolve<number | undefined>(undefined) }));
  // The models take turns, so that a slow hour or a cancel falls on all alike.
  const plan = cases.flatMap((loaded) =>
    Array.from({ length: repeat }, (_, index) =>
      experiments.map((experiment) => ({ loaded, experiment, attempt: repeat > 1 ? index + 1 : undefined })),
    ).flat(),
  );
  watcher.onPlan?.(plan.map(({ loaded }) => loaded.id));

  const history = historyOf(workspace);
  const stampOf = stampsOf(workspace, slug);
  const shared = { workspace, workflow, catalog, mode, signal, recordings: recordingNames(workspace, slug) };
  const finished: CaseResult[] = [];
  const queue = plan.entries();
  async function work(): Promise<void> {
    await using copies = new MountCopies(workspace);
    for (const [place, { loaded, experiment, attempt }] of queue) {
      // A replay never waits for anything, and would keep the thread from reporting progress or hearing a cancel.
      await pace();
      if (signal.aborted) return;
      watcher.onStart?.(loaded.id);
      const result = { ...(await runCase({ ...shared, copies, model: experiment.model }, loaded)), attempt };
      // What was cut short says nothing about the workflow or the model.
      if (!signal.aborted) {
        const masked = redacted(workspace, result);
        // The first result gives the experiment its number, so the others wait for it.
        experiment.number = experiment.number.then((number) =>
          history.add({ ...heading, number }, masked, stampOf(loaded)),
        );
        result.experiment = await experiment.number;
      }
      finished[place] = result;
      watcher.onResult?.(result);
    }
  }
  const workers = await Promise.allSettled(Array.from({ length: parallel }, work));
  for (const worker of workers) if (worker.status === 'rejected') throw worker.reason;
  const results = finished.flat();
  await forgetOldReplays(workspace, slug, { rerun: results.map(({ id }) => id), before: at }).catch(
    ignoring(['closed']),
  );

  const isMiss = cases.length === 0 && filter !== undefined;
  const hasFailed = isMiss || signal.aborted || results.some(({ verdict }) => verdict.status === 'failed');
  return { ...summary, results, exitCode: hasFailed ? 1 : 0 };
}

function checkRunnable({ slug, document }: Workflow, cases: readonly LoadedCase[]): void {
  if ((document.tests?.maxConcurrency ?? 1) > 1) {
    const message = `${workflowFile(slug)}: cases run one at a time unless you pass --parallel. Set "tests.maxConcurrency" to 1, or remove it.`;
    throw new SignalboxError('invalid-workflow', message);
  }
  const versions = cases.flatMap(({ diagnostics }) => diagnostics.filter(({ field }) => field === 'version'));
  if (versions.length > 0) throw invalidCase(versions);
}

function invalidCase(errors: Diagnostic[]): SignalboxError {
  return new SignalboxError('invalid-case', errors.map(formatDiagnostic).join('\n'));
}

async function runCase(suite: Suite, loaded: LoadedCase): Promise<CaseResult> {
  const { id, file, dataset, case: subject } = loaded;
  const about = { id, file, dataset, model: suite.model, title: subject?.title, description: subject?.description };
  if (subject?.skip !== undefined)
    return {
      ...about,
      verdict: { status: 'skipped', failures: [] },
      records: [],
      skipReason: subject.skip,
      durationMs: 0,
    };

  const startedAt = performance.now();
  const done = await perform(suite, loaded).catch((error: unknown): Performed => ({
    records: subject ? notExecuted(subject, 0) : [],
    grades: [],
    error: messageOf(error),
  }));
  const { trace, recorded, divergedAt } = done;
  const said = { records: done.records, error: done.error, failures: failuresOf(done) };
  const { records, error, failures } = redacted(suite.workspace, said);
  const isLive = suite.mode !== 'replay';
  const usage = isLive && trace ? totalUsage(trace.session) : undefined;
  return {
    ...about,
    model: suite.model ?? (isLive ? trace?.model : undefined),
    costUsd: usage?.unpriced === 0 ? usage.costUsd : undefined,
    tokens: usage?.calls && usage.uncounted === 0 ? (usage.inputTokens ?? 0) + (usage.outputTokens ?? 0) : undefined,
    sessionId: trace?.session.id,
    verdict: { status: failures.length > 0 ? 'failed' : 'passed', failures },
    records,
    error,
    divergedAt,
    durationMs: Math.round(performance.now() - startedAt),
    covered: trace && coveredBy(trace.steps),
    recorded,
  };
}

type Performed = Performance & Pick<CaseResult, 'recorded'>;

function failuresOf({ error, records }: Performance): string[] {
  return [
    ...(error === undefined ? [] : [error]),
    ...records.filter(({ status }) => status === 'failed').map(failureLine),
  ];
}

async function perform(suite: Suite, { id, case: subject, diagnostics }: LoadedCase): Promise<Performed> {
  const { workspace, workflow, mode, copies } = suite;
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  if (!subject || errors.length > 0) throw invalidCase(errors);
  const replayed = mode === 'replay' && needsRecording(workflow, subject) ? recordingFor(suite, id) : undefined;
  if (mode === 'record') refuseToReplaceScript(suite, id);
  // A recording is made on copies too, so that its replay finds the mounts as it did.
  const mounts = mode === 'live' ? undefined : await copies.of(suite.catalog.mounts);

  const { caseTimeoutMs } = workflow.tests;
  const late = new SignalboxError(
    'timeout',
    `The case ran past its limit of ${caseTimeoutMs} ms (tests.caseTimeoutMs).`,
  );
  const timeout = new AbortController();
  using _timer = setTimeout(() => timeout.abort(late), Math.min(caseTimeoutMs, 2 ** 31 - 1));
  const done = await rehearse(workspace, {
    workflow,
    case: subject,
    session: `${sessionPrefix(id)}${randomBytes(4).toString('hex')}`,
    opening: {
      replies: replayed ? { kind: 'recording', name: replayed.name } : { kind: 'provider', model: suite.model },
      rehearsal: { mocks: subject.mocks, clock: subject.clock, mounts },
      seedFiles: seedFilesOf(workspace, workflow.slug, subject),
    },
    recording: replayed?.recording,
    signal: AbortSignal.any([suite.signal, timeout.signal]),
  });
  if (done.trace?.mountFilesChanged.size !== 0) await copies.discard();
  if (mode !== 'record' || !needsRecording(workflow, subject) || failuresOf(done).length > 0) return done;
  try {
    return { ...done, recorded: await saveRecording(suite, id, subject, done) };
  } catch (error) {
    return { ...done, error: messageOf(error) };
  }
}

function recordingFor({ workspace, workflow, recordings }: Suite, id: string): { name: string; recording: Recording } {
  const name = recordingNameOf(id, recordings);
  if (name !== undefined) {
    const { recording } = loadRecording(workspace, workflow.slug, name);
    if (name === id || recording.scripted) return { name, recording };
  }
  const file = recordingFile(workflow.slug, id);
  throw new SignalboxError('no-recording', `There is no ${file} to replay. Record the case first (--record).`);
}

function refuseToReplaceScript(suite: Suite, id: string): void {
  const isScripted = (): boolean | undefined => recordingFor(suite, id).recording.scripted;
  if (!suite.recordings.includes(id) || !tolerating(isScripted, ['invalid-recording'])) return;
  const file = recordingFile(suite.workflow.slug, id);
  throw new SignalboxError('scripted', `${file} is scripted, and recording would replace it. Move or delete it first.`);
}

async function saveRecording(
  { workspace, workflow }: Suite,
  id: string,
  subject: Case,
  { trace, grades }: Performance,
): Promise<string> {
  const message = subject.steps.find((step) => step.kind === 'send')?.value;
  const recording = await recordingFrom(workspace, trace?.steps ?? [], { ...subject, message, grades });
  const file = recordingFile(workflow.slug, id);
  const replaces = readDocument(workspace, file).version;
  saveOrThrow(workspace, [{ path: file, text: maskedYaml(workspace, recording), replaces }]);
  return file;
}
