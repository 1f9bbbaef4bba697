import type { Eval, Project } from '../declarations/model.ts';
import { manifestOf } from '../fingerprint/artifactsum.ts';
import { differences, listBriefly } from '../fingerprint/differences.ts';
import type { Fingerprint, Fingerprints } from '../fingerprint/fingerprinter.ts';
import { evalDefHash, subjectOf } from '../fingerprint/keys.ts';
import { evalScope } from '../project/scope.ts';
import type { Execution, RecordsMark } from '../store/executions.ts';
import type { Subject } from '../store/records.ts';
import type { Store } from '../store/verification-store.ts';

/** What differs from the newest verdict on an eval: `x` changed, `+x` was added, `-x` was removed. */
export interface Changes {
  sinceRunId: string;
  files?: string[];
  dependencies?: string[];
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
    const baseline = record ? undefined : store.baselineOf(root, evaluation.id, defHash);
    const own = this.#current.get(evaluation.target);
    return {
      defHash,
      subject,
      record,
      last,
      changes: baseline && changesSince(store, baseline, evaluation, subject, own),
    };
  }
}

function changesSince(
  store: Store,
  baseline: Execution,
  { target }: Eval,
  subject: Subject,
  own?: Fingerprint,
): Changes | undefined {
  const inputs = store.inputsOf(baseline.id);
  if (!inputs || subject.key === null) return undefined;
  const changed = differences(inputs.fingerprints, subject.fingerprints);
  const dependencies = changed.filter((name) => name !== target);
  const ownChanged = changed.includes(target);
  const files = ownChanged && inputs.files && own?.snapshot ? differences(inputs.files, manifestOf(own.snapshot)) : [];
  const described = dependencies.map((entry) => {
    const verb = { '+': 'added', '-': 'removed' }[entry.charAt(0)];
    return `dependency ${verb ? entry.slice(1) : entry} ${verb ?? 'changed'}`;
  });
  const parts = [
    ownChanged && (files.length > 0 ? `changed: ${listBriefly(files)}` : 'fingerprint changed'),
    listBriefly(described),
  ];
  return {
    sinceRunId: baseline.runId,
    files: files.length > 0 ? files : undefined,
    dependencies: dependencies.length > 0 ? dependencies : undefined,
    summary: parts.filter(Boolean).join('; ') || 'The kind of an Artifact in its scope changed.',
  };
}
