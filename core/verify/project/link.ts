import { posix } from 'node:path';
import type {
  Artifact,
  ArtifactKind,
  Declaration,
  Eval,
  FingerprintRule,
  Profile,
  Project,
  Relation,
} from '../declarations/model.ts';
import { parseOperand, scanReferences } from '../declarations/references.ts';
import type { FoundDeclaration } from './discovery.ts';
import { buildGraph } from './graph.ts';

/** Turns declarations, in project order, into Artifacts that know their children. Evals get their inputs in `link`. */
export function artifactsOf(declared: [FoundDeclaration, Declaration][]): Artifact[] {
  const folders = new Map<string, Artifact>();
  return declared.map(([{ kind, path, folder, declaration }, { evals, fingerprint, ...rest }]) => {
    const artifact: Artifact = {
      ...rest,
      kind,
      path,
      folder,
      declaration,
      fingerprint: fingerprint ?? defaultFingerprint(kind, path),
      children: new Map(),
      evals: Object.entries(evals)
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .map(([id, declaredEval]) => ({ ...declaredEval, id: `${rest.name}/${id}`, target: rest.name, inputs: [] })),
    };
    if (kind === 'folder') {
      let above = path;
      while (above !== '.' && !folders.has(above)) above = posix.dirname(above);
      folders.get(above)?.children.set(above === '.' ? path : path.slice(above.length + 1), artifact.name);
      folders.set(path, artifact);
    }
    return artifact;
  });
}

function defaultFingerprint(kind: ArtifactKind, path: string): FingerprintRule {
  if (kind === 'graph') return { kind };
  return { kind: 'artifactsum', files: kind === 'file' ? [posix.basename(path)] : undefined };
}

/** Makes a project of Artifacts whose references are all valid. `profileOf` can choose variants. */
export function link(
  root: string,
  unlinked: Iterable<Artifact>,
  profileOf = (evaluation: Eval): Profile => evaluation.profile,
): Project {
  const artifacts = new Map<string, Artifact>();
  const evals = new Map<string, Eval>();
  const relations: Relation[] = [];
  for (const artifact of unlinked) {
    const children = [...artifact.children.values()];
    for (const source of children) relations.push({ source, target: artifact.name, kind: 'child' });
    const linked = artifact.evals.map((declared) => {
      const evaluation = { ...declared, profile: profileOf(declared) };
      const references = referencesOf(evaluation).filter(({ source }) => source !== artifact.name);
      for (const reference of references) relations.push(reference);
      evaluation.inputs = [...new Set([...references.map(({ source }) => source), ...children])];
      evals.set(evaluation.id, evaluation);
      return evaluation;
    });
    artifacts.set(artifact.name, { ...artifact, evals: linked });
  }
  return { root, artifacts, evals, ...buildGraph(artifacts, relations) };
}

function referencesOf({ id: evalId, target, payload, profile }: Eval): Relation[] {
  const named = new Set(scanReferences(payload.instruction).map(({ name }) => name));
  const relations = [...named].map((source): Relation => ({ source, target, kind: 'instruction', evalId }));
  for (const [index, arg] of (profile.kind === 'runtime' ? profile.args : []).entries()) {
    const operand = parseOperand(arg);
    if (operand) relations.push({ source: operand.name, target, kind: 'argv', evalId, index, path: operand.path });
  }
  return relations;
}
