import { canonicalJson } from '#core/domain/basics/json.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { Artifact, Component, Eval, Project, Relation } from '../declarations/model.ts';
import type { RunPlan } from './selection.ts';

type ArtifactDescription = Omit<Artifact, 'children' | 'evals'> & {
  children: Record<string, string>;
  evalIds: string[];
};

/** A project, or part of one, as plain JSON. */
export interface GraphDescription {
  version: 1;
  artifacts: Record<string, ArtifactDescription>;
  evals: Eval[];
  relations: (Relation & { cyclic: boolean })[];
  /** `gates` are the evals outside the component that any eval in it waits for. */
  components: (Component & { gates: string[] })[];
}

export function describeProject(
  project: Project,
  names: ReadonlySet<string> = new Set(project.artifacts.keys()),
): GraphDescription {
  const { componentOf } = project;
  const artifacts = [...project.artifacts.values()].filter(({ name }) => names.has(name));
  const gatesOf = (component: Component): string[] => {
    const members = component.artifacts.flatMap((name) => project.artifacts.get(name)?.evals ?? []);
    const gates = new Set([...new Set(members.map(({ id }) => project.gates.get(id) ?? []))].flat());
    return [...gates].filter(({ target }) => componentOf.get(target) !== component).map(({ id }) => id);
  };
  return {
    version: 1,
    artifacts: Object.fromEntries(
      artifacts.map(({ children, evals, ...rest }) => [
        rest.name,
        { ...rest, children: Object.fromEntries(children), evalIds: evals.map(({ id }) => id) },
      ]),
    ),
    evals: artifacts.flatMap(({ evals }) => evals),
    relations: project.relations
      .filter(({ source, target }) => names.has(source) && names.has(target))
      .map((relation) => ({
        ...relation,
        cyclic: componentOf.get(relation.source) === componentOf.get(relation.target),
      })),
    components: project.components
      .filter((component) => component.artifacts.some((name) => names.has(name)))
      .map((component) => ({ ...component, gates: gatesOf(component) })),
  };
}

/** Covers the project's structure and criteria; not its files, locations, tools or execution options. */
export function graphFingerprint({ artifacts, evals, relations }: Project): string {
  // Sorted, because project order follows locations.
  const sorted = (items: unknown[]): string => `[${items.map(canonicalJson).sort().join(',')}]`;
  const structure = [...artifacts.values()].map(({ name, kind, basis, fingerprint }) => ({
    name,
    kind,
    basis,
    fingerprint: {
      ...fingerprint,
      timeoutMs: undefined,
      ...(kind === 'file' && fingerprint.kind === 'artifactsum' && { files: undefined }),
    },
  }));
  const criteria = [...evals.values()].map(({ id, title, gate, profile, payload, passSchema, failSchema }) => ({
    id,
    title,
    gate,
    profile: profile.kind === 'runtime' ? { ...profile, timeoutMs: undefined } : { kind: profile.kind },
    payload,
    passSchema,
    failSchema,
  }));
  const json = `{"artifacts":${sorted(structure)},"evals":${sorted(criteria)},"relations":${sorted(relations)}}`;
  return `graph:${sha256(`artifactize-graph-v1\n${json}`)}`;
}

/** What a Run is accepted with. */
export function definitionsOf({ project, closure }: RunPlan): { hash: string; json: string } {
  const json = JSON.stringify(describeProject(project, closure));
  return { hash: sha256(json), json };
}
