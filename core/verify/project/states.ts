import { reachable } from '#core/domain/basics/maps.ts';
import type { Artifact, Eval, Project } from '../declarations/model.ts';

/** What is known of an eval itself, whatever its gates say. */
export type Evidence = 'GREEN' | 'RED' | 'ERROR' | 'DEFERRED' | 'STALE' | 'UNREVIEWED';
export type EvalState = Evidence | 'BLOCKED' | 'WAIT_DEPENDENCY' | 'PROVISIONAL';
export type ArtifactState = EvalState | 'BASIS' | 'INCOMPLETE';

export interface Standing {
  state: EvalState;
  /** The root failures of a BLOCKED eval, else its unmet gates. */
  blockedBy: string[];
  reason: string | null;
}

export interface ArtifactStanding {
  artifact: Artifact;
  state: ArtifactState;
  passed: number;
  total: number;
  /** Whether it meets its own obligation. */
  met: boolean;
  satisfied: boolean;
}

const WORST_FIRST: EvalState[] = [
  'ERROR',
  'RED',
  'BLOCKED',
  'WAIT_DEPENDENCY',
  'DEFERRED',
  'PROVISIONAL',
  'STALE',
  'UNREVIEWED',
];

const NONE: readonly Eval[] = [];

/** Whether a gate in this state lets the evals behind it execute. */
function passesGate(state: EvalState): boolean {
  return state === 'GREEN' || state === 'DEFERRED' || state === 'PROVISIONAL';
}

/** The effective state of each eval in a required closure, kept current as evidence arrives. */
export class States {
  /** Every eval of the closure, each after its gates. */
  readonly evals: Eval[] = [];
  readonly #project: Project;
  readonly #closure: Set<string>;
  readonly #speculate: boolean;
  readonly #evidence = new Map<string, Evidence>();
  readonly #standings = new Map<string, Standing>();
  readonly #dependents = new Map<string, Eval[]>();
  readonly #outdated = new Set<Eval>();
  readonly #changed: Eval[] = [];
  /** Each eval's place in `evals`. None before `#firstOutdated` is outdated. */
  readonly #places = new Map<Eval, number>();
  #firstOutdated = 0;

  constructor(project: Project, closure: Set<string>, speculate = false) {
    this.#project = project;
    this.#closure = closure;
    this.#speculate = speculate;
    for (const [id, gates] of project.gates) {
      const evaluation = project.evals.get(id);
      if (!evaluation || !closure.has(evaluation.target)) continue;
      this.#places.set(evaluation, this.evals.push(evaluation) - 1);
      this.#outdated.add(evaluation);
      this.#dependents.set(id, []);
      for (const gate of gates) this.#dependents.get(gate.id)?.push(evaluation);
    }
  }

  dependentsOf({ id }: Eval): Eval[] {
    return this.#dependents.get(id) ?? [];
  }

  record(evaluation: Eval, evidence: Evidence): void {
    this.#evidence.set(evaluation.id, evidence);
    this.#outdated.add(evaluation);
    this.#firstOutdated = Math.min(this.#firstOutdated, this.#places.get(evaluation) ?? 0);
  }

  /** The evals whose state has changed since the last call. */
  takeChanged(): readonly Eval[] {
    this.#update();
    return this.#changed.length > 0 ? this.#changed.splice(0) : NONE;
  }

  /** The same object until something in it may have changed. */
  of({ id }: Eval): Standing {
    this.#update();
    return this.#standing(id);
  }

  /** Each Artifact of the closure, in project order. */
  artifacts(): ArtifactStanding[] {
    const own = [...this.#project.artifacts.values()]
      .filter(({ name }) => this.#closure.has(name))
      .map((artifact) => {
        const states = artifact.evals.map((evaluation) => this.of(evaluation).state);
        const passed = states.filter((state) => state === 'GREEN').length;
        return { artifact, states, passed, met: artifact.basis || (passed > 0 && passed === states.length) };
      });
    const unmet = own.filter(({ met }) => !met).map(({ artifact }) => artifact.name);
    const unsatisfied = reachable(consumersIn(this.#project), unmet);
    return own.map(({ artifact, states, passed, met }) => {
      const satisfied = !unsatisfied.has(artifact.name);
      const lacking = WORST_FIRST.find((state) => states.includes(state)) ?? (met ? 'INCOMPLETE' : 'UNREVIEWED');
      const state = satisfied ? (artifact.basis ? 'BASIS' : 'GREEN') : lacking;
      return { artifact, state, passed, total: states.length, met, satisfied };
    });
  }

  #standing(id: string): Standing {
    return this.#standings.get(id) ?? { state: 'UNREVIEWED', blockedBy: [], reason: null };
  }

  #update(): void {
    for (let place = this.#firstOutdated; this.#outdated.size > 0 && place < this.evals.length; place++) {
      const evaluation = this.evals[place];
      if (!evaluation || !this.#outdated.delete(evaluation)) continue;
      const before = this.#standings.get(evaluation.id);
      const after = this.#derive(evaluation);
      this.#standings.set(evaluation.id, after);
      if (before && (before.state !== after.state || after.state === 'BLOCKED')) {
        this.#changed.push(evaluation);
        for (const dependent of this.dependentsOf(evaluation)) this.#outdated.add(dependent);
      }
    }
    this.#firstOutdated = this.evals.length;
  }

  #derive(evaluation: Eval): Standing {
    const own = this.#evidence.get(evaluation.id) ?? 'UNREVIEWED';
    const isSibling = (id: string): boolean =>
      evaluation.profile.kind === 'human' && id.startsWith(`${evaluation.target}/`);
    const failures = new Set<string>();
    const unmet: string[] = [];
    let provisional = false;
    for (const { id } of this.#project.gates.get(evaluation.id) ?? []) {
      const { state, blockedBy } = this.#standing(id);
      if (state === 'RED' || (state === 'ERROR' && (this.#speculate || isSibling(id)))) failures.add(id);
      else if (state === 'BLOCKED') for (const root of blockedBy) failures.add(root);
      else if (!passesGate(state)) unmet.push(id);
      else if (state !== 'GREEN') provisional = true;
    }
    if (failures.size > 0) {
      const causes = Map.groupBy(failures, (id) => {
        const { state } = this.#standing(id);
        if (isSibling(id)) return `Sibling machine eval ${state}`;
        return state === 'RED' ? 'Dependency verdict RED' : 'Dependency ERROR';
      });
      const reasons = [...causes].map(([cause, ids]) => `${cause}: ${ids.join(', ')}`);
      return { state: 'BLOCKED', blockedBy: [...failures], reason: reasons.sort().reverse().join('; ') };
    }
    if (unmet.length > 0 && !(this.#speculate && (own === 'RED' || own === 'ERROR'))) {
      const reason = `Waiting for current GREEN dependency evidence: ${unmet.join(', ')}`;
      return { state: 'WAIT_DEPENDENCY', blockedBy: unmet, reason };
    }
    return { state: own === 'GREEN' && provisional ? 'PROVISIONAL' : own, blockedBy: [], reason: null };
  }
}

/** From each Artifact to those that need it. */
export function consumersIn({ artifacts, relations }: Project): Map<string, string[]> {
  const consumers = new Map([...artifacts.keys()].map((name): [string, string[]] => [name, []]));
  for (const { source, target } of relations) consumers.get(source)?.push(target);
  return consumers;
}
