import { canonicalJson } from '#core/domain/basics/json.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { Eval, Project } from '../declarations/model.ts';
import { evalScope } from '../project/scope.ts';
import type { Subject } from '../store/records.ts';
import type { Fingerprints } from './fingerprinter.ts';

export function evalDefHash({ profile, payload, passSchema, failSchema }: Eval): string {
  const invocation = profile.kind === 'runtime' ? { command: profile.command, args: profile.args } : {};
  const schemas = { passSchema: passSchema ?? null, failSchema: failSchema ?? null };
  return sha256(canonicalJson({ kind: profile.kind, payload, ...schemas, ...invocation }));
}

/** The key covers the eval's whole scope: whatever it can read can change its verdict. */
export function subjectOf(project: Project, evaluation: Eval, defHash: string, current: Fingerprints): Subject {
  const covered = [...evalScope(project, evaluation).values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  const known = covered.flatMap(({ name }) => {
    const value = current.get(name)?.value;
    return value === undefined ? [] : [[name, value] as const];
  });
  const subject = {
    fingerprint: current.get(evaluation.target)?.value ?? null,
    fingerprints: Object.fromEntries(known),
  };
  if (known.length < covered.length) return { ...subject, key: null };
  const lines = known.map(([name, value]) => `artifact ${name} ${value}\n`);
  const inner = sha256(`artifactize-key-v2\neval ${defHash}\n${lines.join('')}`);
  const kinds = Object.fromEntries(covered.map(({ name, kind }) => [name, kind]));
  return { ...subject, key: sha256(`artifactize-kind-key-v1\n${inner}${canonicalJson(kinds)}`) };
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
