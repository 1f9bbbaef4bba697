import { SignalboxError } from '#core/domain/basics/errors.ts';
import { reachable } from '#core/domain/basics/maps.ts';
import type { Eval, Profile, Project } from '../declarations/model.ts';
import { link } from './link.ts';
import { artifactNamed, evalNamed } from './scope.ts';

export type Selection =
  | { kind: 'all' }
  | { kind: 'artifact'; artifactId: string }
  | { kind: 'eval'; evalId: string }
  | { kind: 'artifacts'; artifactIds: string[] }
  | { kind: 'evals'; evalIds: string[] };

export interface PlanOptions {
  selection: Selection;
  recursive?: boolean;
  /** The variant that every included eval uses. */
  profile?: string;
}

/** What a selection comes to. */
export interface RunPlan {
  /** With the chosen variants in place. */
  project: Project;
  /** The ids of the evals that were asked for by name or through their Artifact. */
  selected: Set<string>;
  /** The evals that get a request, in order. */
  included: Eval[];
  /** The Artifacts that must all be satisfied. */
  closure: Set<string>;
}

export function planOf(declared: Project, options: PlanOptions): RunPlan {
  let plan = select(declared, options);
  const { profile: variant } = options;
  if (variant === undefined) return plan;
  // A variant's own references can bring in more evals, which must then use the variant too.
  const varied = new Set<string>();
  const profileOf = ({ id, profile, variants }: Eval): Profile => {
    if (!varied.has(id)) return profile;
    const chosen = Object.hasOwn(variants, variant) && variants[variant];
    if (!chosen)
      throw new SignalboxError('unknown-profile', `The eval ${id} declares no profile variant "${variant}".`);
    return chosen;
  };
  while (plan.included.some(({ id }) => !varied.has(id))) {
    for (const { id } of plan.included) varied.add(id);
    plan = select(link(declared.root, declared.artifacts.values(), profileOf), options);
  }
  return plan;
}

function select(project: Project, { selection, recursive }: PlanOptions): RunPlan {
  const named = namesIn(project, selection);
  const artifacts = named.artifacts.map((name) => artifactNamed(project, name));
  const evals = [
    ...named.evals.map((id) => evalNamed(project, id)),
    ...artifacts.flatMap((artifact) => artifact.evals),
  ];
  const closure = reachable(project.edges, [...named.artifacts, ...evals.map(({ target }) => target)]);
  const components = new Set(named.artifacts.map((name) => project.componentOf.get(name)));
  const all = [...project.evals.values()];
  const included = recursive
    ? all.filter(({ target }) => closure.has(target))
    : [...new Set([...evals, ...all.filter(({ target }) => components.has(project.componentOf.get(target)))])];
  return { project, selected: new Set(evals.map(({ id }) => id)), included, closure };
}

function namesIn(project: Project, selection: Selection): { artifacts: string[]; evals: string[] } {
  switch (selection.kind) {
    case 'all':
      return { artifacts: [...project.artifacts.keys()], evals: [] };
    case 'artifact':
      return { artifacts: [selection.artifactId], evals: [] };
    case 'artifacts':
      return { artifacts: selection.artifactIds, evals: [] };
    case 'eval':
      return { artifacts: [], evals: [selection.evalId] };
    case 'evals':
      return { artifacts: [], evals: selection.evalIds };
  }
}
