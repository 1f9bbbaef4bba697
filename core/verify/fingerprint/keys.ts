import { canonicalJson } from '#core/domain/basics/json.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { Eval, Project } from '../declarations/model.ts';
import { artifactNamed, evalScope, unreadableIn } from '../project/scope.ts';
import type { Subject } from '../store/records.ts';
import type { Fingerprints } from './fingerprinter.ts';
import { namedFilesOf } from './named-files.ts';

export function evalDefHash({ profile, payload, passSchema, failSchema }: Eval): string {
  const invocation = profile.kind === 'runtime' ? { command: profile.command, args: profile.args } : {};
  const schemas = { passSchema: passSchema ?? null, failSchema: failSchema ?? null };
  return sha256(canonicalJson({ kind: profile.kind, payload, ...schemas, ...invocation }));
}

/** The key covers the eval's whole scope: whatever it can read can change its verdict. */
export function subjectOf(project: Project, evaluation: Eval, defHash: string, current: Fingerprints): Subject {
  const scope = evalScope(project, evaluation);
  const covered = [...scope.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  const known = covered.flatMap(({ name }) => {
    const value = current.get(name)?.value;
    return value === undefined ? [] : [[name, value] as const];
  });
  const subject = {
    fingerprint: current.get(evaluation.target)?.value ?? null,
    fingerprints: Object.fromEntries(known),
    namedFiles: namedFilesOf(project, evaluation, current),
  };
  if (known.length < covered.length || covered.some(({ name }) => current.get(name)?.allLeftOut))
    return { ...subject, key: null };
  const lines = known.map(([name, value]) => `artifact ${name} ${value}\n`);
  // Each of these lines is there only where the format's own key would mistake one judgement for another.
  if (subject.namedFiles) lines.push(`files ${canonicalJson(subject.namedFiles)}\n`);
  if (hasTwin(project, evaluation, defHash)) lines.push(`id ${evaluation.id}\n`);
  if (evaluation.profile.kind === 'agent') lines.push(...unreadableIn(scope).map((name) => `unreadable ${name}\n`));
  const inner = sha256(`artifactize-key-v2\neval ${defHash}\n${lines.join('')}`);
  const kinds = Object.fromEntries(covered.map(({ name, kind }) => [name, kind]));
  return { ...subject, key: sha256(`artifactize-kind-key-v1\n${inner}${canonicalJson(kinds)}`) };
}

/** Whether another eval asks the same about the same Artifacts. Only one command in one folder is really the same. */
function hasTwin(project: Project, evaluation: Eval, defHash: string): boolean {
  const { id, target, payload, profile } = evaluation;
  // Evals of two Artifacts cover the same ones only if each of the two needs the other.
  const peers = project.componentOf.get(target)?.artifacts ?? [target];
  return peers
    .filter((name) => name !== target || profile.kind !== 'runtime')
    .flatMap((name) => artifactNamed(project, name).evals)
    .some(
      (other) =>
        other.id !== id &&
        other.payload.instruction === payload.instruction &&
        evalDefHash(other) === defHash &&
        evalScope(project, other).has(target) &&
        evalScope(project, evaluation).has(other.target),
    );
}

/** The Artifacts whose fingerprint is no longer the one recorded. */
export function changedSince(recorded: Record<string, string>, current: Fingerprints): string[] {
  return Object.keys(recorded).filter((name) => current.get(name)?.value !== recorded[name]);
}

/** Changes when anything that a reviewer is shown or offered is declared differently. */
export function scopeHash(project: Project, evaluation: Eval): string {
  const scope = [...evalScope(project, evaluation).values()];
  const declared = scope.map(({ name, kind, path, fingerprint, humanTools }) => ({
    name,
    kind,
    path,
    fingerprint,
    humanTools,
  }));
  return sha256(canonicalJson([evalDefHash(evaluation), declared]));
}
