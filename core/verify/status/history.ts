import { canonicalJson } from '#core/domain/basics/json.ts';
import type { Eval, Project } from '../declarations/model.ts';
import { manifestOf } from '../fingerprint/artifactsum.ts';
import { differences, listBriefly } from '../fingerprint/differences.ts';
import type { Fingerprints } from '../fingerprint/fingerprinter.ts';
import { evalDefHash, subjectOf } from '../fingerprint/keys.ts';
import { namedFilesOf } from '../fingerprint/named-files.ts';
import { evalScope } from '../project/scope.ts';
import type { Execution, RecordsMark } from '../store/executions.ts';
import type { Subject } from '../store/records.ts';
import type { Store } from '../store/verification-store.ts';

/** What differs from the nearest of an eval's recent verdicts: `x` changed, `+x` was added, `-x` was removed. */
export interface Changes {
  sinceRunId: string;
  files?: string[];
  dependencies?: string[];
  /** The files that changed in those dependencies that have no evals. */
  dependencyFiles?: Record<string, string[]>;
  summary: string;
}

/** What the store knows about one eval. */
export interface Known {
  defHash: string;
  subject: Subject;
  record?: Execution;
  last?: Execution;
  changes?: Changes;
}

/** A view asks about the same evals after every save and every result, each of which concerns few of them. */
const remembered = new WeakMap<Eval, { known: Known; covered: string[]; mark: RecordsMark }>();

/** Looks evals up in the store as it is now, given the project's current fingerprints. */
export class History {
  readonly #store: Store;
  readonly #project: Project;
  readonly #current: Fingerprints;
  readonly #mark: RecordsMark;
  readonly #executedSince = new Map<RecordsMark, ReturnType<Store['executedBetween']>>();

  constructor(store: Store, project: Project, current: Fingerprints) {
    this.#store = store;
    this.#project = project;
    this.#current = current;
    this.#mark = store.markRecords();
  }

  of(evaluation: Eval): Known {
    const before = remembered.get(evaluation);
    const covered = before?.covered ?? [...evalScope(this.#project, evaluation).keys()];
    const holds =
      before &&
      canonicalJson(before.known.subject.namedFiles ?? {}) ===
        canonicalJson(namedFilesOf(this.#project, evaluation, this.#current) ?? {}) &&
      // A file that is left out can come or go with no change of any fingerprint.
      before.known.subject.key !== null &&
      !covered.some((name) => this.#current.get(name)?.allLeftOut) &&
      covered.every((name) => before.known.subject.fingerprints[name] === this.#current.get(name)?.value) &&
      this.#isUntouchedSince(before.mark, evaluation.id, before.known.subject.key);
    const known = holds ? before.known : this.#lookUp(evaluation, before?.known.defHash ?? evalDefHash(evaluation));
    remembered.set(evaluation, { known, covered, mark: this.#mark });
    return known;
  }

  #isUntouchedSince(mark: RecordsMark, evalId: string, key: string | null): boolean {
    if (!this.#executedSince.has(mark)) this.#executedSince.set(mark, this.#store.executedBetween(mark, this.#mark));
    const executed = this.#executedSince.get(mark);
    return executed !== undefined && !executed.has(evalId) && !executed.has(key);
  }

  #lookUp(evaluation: Eval, defHash: string): Known {
    const store = this.#store;
    const { root } = this.#project;
    const subject = subjectOf(this.#project, evaluation, defHash, this.#current);
    const record = store.findRecord(subject.key);
    const last = record ?? store.lastAttempt(root, evaluation.id);
    // After an undo, the verdict that held until now is not the newest, but the one that the files are nearest to.
    const [changes] = (record ? [] : store.recentVerdicts(root, evaluation.id, defHash))
      .flatMap((verdict) => changesSince(store, verdict, evaluation, subject, this.#current) ?? [])
      .sort((a, b) => sizeOf(a) - sizeOf(b));
    return { defHash, subject, record, last, changes };
  }
}

function sizeOf({ files = [], dependencies = [], dependencyFiles }: Changes): number {
  return dependencies.reduce((size, name) => size + (dependencyFiles?.[name]?.length || 1), files.length);
}

function changesSince(
  store: Store,
  baseline: Execution,
  { target }: Eval,
  subject: Subject,
  current: Fingerprints,
): Changes | undefined {
  const inputs = store.inputsOf(baseline.id);
  if (!inputs || subject.key === null) return undefined;
  const changed = differences(inputs.fingerprints, subject.fingerprints);
  const dependencies = changed.filter((name) => name !== target);
  const ownChanged = changed.includes(target);
  const filesOf = (name: string, before?: Record<string, string>): string[] => {
    const snapshot = changed.includes(name) && current.get(name)?.snapshot;
    return before && snapshot ? differences(before, manifestOf(snapshot)) : [];
  };
  const files = [...filesOf(target, inputs.files), ...differences(inputs.namedFiles ?? {}, subject.namedFiles ?? {})];
  const inBases = new Map(Object.entries(inputs.inputFiles ?? {}).map(([name, then]) => [name, filesOf(name, then)]));
  const described = dependencies.map((entry) => {
    const verb = { '+': 'added', '-': 'removed' }[entry.charAt(0)];
    const which = listBriefly(inBases.get(entry) ?? []);
    return `dependency ${verb ? entry.slice(1) : entry} ${verb ?? 'changed'}${which && ` (${which})`}`;
  });
  const parts = [
    files.length > 0 ? `changed: ${listBriefly(files)}` : ownChanged && 'fingerprint changed',
    listBriefly(described),
  ];
  return {
    sinceRunId: baseline.runId,
    files: files.length > 0 ? files : undefined,
    dependencies: dependencies.length > 0 ? dependencies : undefined,
    dependencyFiles: inputs.inputFiles && Object.fromEntries(inBases),
    summary: parts.filter(Boolean).join('; ') || 'No file changed, but the declarations in its scope did.',
  };
}
