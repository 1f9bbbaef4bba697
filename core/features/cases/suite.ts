import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { parseRecording, type Recording } from '#core/domain/session/recording.ts';
import { type Diagnostic, formatDiagnostic } from '#core/domain/workflow/diagnostics.ts';
import { type Workflow, workflowFile } from '#core/domain/workflow/spec.ts';
import { recordingFile, recordingNames } from '#core/engine/session/recordings.ts';
import { maskedValue } from '#core/platform/masks.ts';
import { pace } from '#core/platform/pace.ts';
import { readTextIfPresent } from '#core/platform/storage/files.ts';
import { type Catalog, catalogOf } from '#core/workspace/catalog/catalog.ts';
import { loadWorkflow } from '#core/workspace/catalog/workflows.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { readDocument, saveOrThrow } from '#core/workspace/documents/files.ts';
import { coveredBy } from './coverage.ts';
import { findCases, loadCase, type LoadedCase, needsRecording, recordingNameOf, seedFilesOf } from './files.ts';
import type { Case } from './format.ts';
import { MountCopies } from './mount-copies.ts';
import { forgetOldSessions, sessionPrefix } from './old-sessions.ts';
import { recordingFrom } from './record.ts';
import { notExecuted, type Performance, rehearse } from './rehearse.ts';
import { type CaseResult, failureLine, type Mode, type SuiteResult } from './results.ts';
import { maskedYaml } from './yaml.ts';

export interface SuiteRequest {
  workflow: string;
  mode: Mode;
  /** Part of the case file's path. */
  filter?: string;
  /** Only the cases with these ids. */
  ids?: readonly string[];
}

export interface SuiteWatcher {
  /** Stops the case that is running, which fails, and leaves the rest out. */
  signal: AbortSignal;
  onPlan?: (ids: string[]) => void;
  onResult?: (result: CaseResult) => void;
}

interface Suite {
  workspace: Workspace;
  workflow: Workflow;
  catalog: Catalog;
  mode: Mode;
  signal: AbortSignal;
  copies: MountCopies;
  recordings: string[];
  /** Many cases may share one recording. */
  parsed: Map<string, Recording>;
}

/** Runs a workflow's cases one at a time. Throws when none can run; a case that dies is a failed result. */
export async function runSuite(
  workspace: Workspace,
  request: SuiteRequest,
  watcher: SuiteWatcher,
): Promise<SuiteResult> {
  const { workflow: slug, mode, filter, ids } = request;
  const { signal } = watcher;
  const { workflow } = loadWorkflow(workspace, slug);
  const found = findCases(workspace, slug);
  const summary = { workflow: slug, discovered: found.length };
  if (workflow.disabled) return { ...summary, results: [], exitCode: 0, skipped: 'disabled' };

  const catalog = await catalogOf(workspace);
  const chosen = found.filter(
    ({ id, file }) => file.includes(filter?.replaceAll('\\', '/') ?? '') && (ids?.includes(id) ?? true),
  );
  const cases: LoadedCase[] = [];
  for (const file of chosen) {
    cases.push(loadCase(workspace, file, catalog, workflow));
    await pace();
  }
  checkRunnable(workflow, cases);
  watcher.onPlan?.(cases.map(({ id }) => id));

  const before = Date.now();
  await using copies = new MountCopies(workspace);
  const recordings = recordingNames(workspace, slug);
  const suite: Suite = { workspace, workflow, catalog, mode, signal, copies, recordings, parsed: new Map() };
  const results: CaseResult[] = [];
  for (const loaded of cases) {
    // A replay never waits for anything, and would keep the thread from reporting progress or hearing a cancel.
    await pace();
    if (signal.aborted) break;
    const result = await runCase(suite, loaded);
    results.push(result);
    watcher.onResult?.(result);
  }
  if (!workspace.closing.aborted) await forgetOldSessions(workspace, slug, { found, results, before });

  const isMiss = cases.length === 0 && filter !== undefined;
  const hasFailed = isMiss || signal.aborted || results.some(({ verdict }) => verdict.status === 'failed');
  return { ...summary, results, exitCode: hasFailed ? 1 : 0 };
}

function checkRunnable({ slug, document }: Workflow, cases: readonly LoadedCase[]): void {
  if ((document.tests?.maxConcurrency ?? 1) > 1) {
    const message = `${workflowFile(slug)}: cases run one at a time. Set "tests.maxConcurrency" to 1, or remove it.`;
    throw new SignalboxError('invalid-workflow', message);
  }
  const versions = cases.flatMap(({ diagnostics }) => diagnostics.filter(({ field }) => field === 'version'));
  if (versions.length > 0) throw invalidCase(versions);
}

function invalidCase(errors: Diagnostic[]): SignalboxError {
  return new SignalboxError('invalid-case', errors.map(formatDiagnostic).join('\n'));
}

async function runCase(suite: Suite, loaded: LoadedCase): Promise<CaseResult> {
  const { id, file, case: subject } = loaded;
  const about = { id, file, title: subject?.title, description: subject?.description };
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
  const { records, error, failures } = maskedValue(said, redactorOf(suite.workspace));
  return {
    ...about,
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
  const timeout = new AbortController();
  const late = new SignalboxError(
    'timeout',
    `The case ran past its limit of ${caseTimeoutMs} ms (tests.caseTimeoutMs).`,
  );
  const timer = setTimeout(() => timeout.abort(late), Math.min(caseTimeoutMs, 2 ** 31 - 1));
  const done = await rehearse(workspace, {
    workflow,
    case: subject,
    session: `${sessionPrefix(id)}${randomBytes(4).toString('hex')}`,
    opening: {
      replies: replayed && { kind: 'recording', name: replayed.name },
      rehearsal: { mocks: subject.mocks, clock: subject.clock, mounts },
      seedFiles: seedFilesOf(workspace, workflow.slug, subject),
    },
    recording: replayed?.recording,
    signal: AbortSignal.any([suite.signal, timeout.signal]),
  });
  clearTimeout(timer);
  if (done.trace?.mountFilesChanged.size !== 0) await copies.discard();
  if (mode !== 'record' || !needsRecording(workflow, subject) || failuresOf(done).length > 0) return done;
  try {
    return { ...done, recorded: await saveRecording(suite, id, subject, done) };
  } catch (error) {
    return { ...done, error: messageOf(error) };
  }
}

function recordingFor(
  { workspace, workflow, recordings, parsed }: Suite,
  id: string,
): { name: string; recording: Recording } {
  const name = recordingNameOf(id, recordings);
  if (name !== undefined) {
    const file = recordingFile(workflow.slug, name);
    const recording = parsed.get(name) ?? parseRecording(readTextIfPresent(join(workspace.root, file)) ?? '', file);
    parsed.set(name, recording);
    if (name === id || recording.scripted) return { name, recording };
  }
  const file = recordingFile(workflow.slug, id);
  throw new SignalboxError('no-recording', `There is no ${file} to replay. Record the case first (--record).`);
}

function refuseToReplaceScript(suite: Suite, id: string): void {
  try {
    if (!suite.recordings.includes(id) || !recordingFor(suite, id).recording.scripted) return;
  } catch (error) {
    if (codeOf(error) === 'invalid-recording') return;
    throw error;
  }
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
