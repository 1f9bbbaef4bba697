import type { Finding } from '#core/domain/workflow/diagnostics.ts';
import type { State, Workflow } from '#core/domain/workflow/spec.ts';
import type { GraphEdge, GraphNode } from '../graph/model.ts';
import { DECISIONS, roleOf } from './words.ts';
import type { Role } from './words.ts';

/** What a state's card shows. */
export interface StateSummary {
  role: Role;
  caption: string;
  triggers: readonly string[];
  hooks: string[];
  grants: string[];
  denials: string[];
  errors: string[];
  warnings: string[];
}

export interface WorkflowGraph {
  nodes: GraphNode<StateSummary>[];
  /** An edge's id is its field: `states.a.transitions.0` or `states.a.on_error`. */
  edges: GraphEdge[];
}

/** Whether `field` is `parent` or something inside it. */
export function isWithin(field: string, parent: string): boolean {
  return field.startsWith(parent) && (field.length === parent.length || field[parent.length] === '.');
}

function summarise(state: State, findings: readonly Finding[]): StateSummary {
  const { tools, skills, mounts } = state;
  const names = (list: 'allow' | 'forbid'): string[] => [
    ...tools[list].map(({ tool }) => tool),
    ...[...skills[list], ...mounts[list]].map(({ name }) => name),
  ];
  const messages = (severity: Finding['severity']): string[] =>
    findings.filter((finding) => finding.severity === severity).map(({ message }) => message);
  return {
    role: roleOf(state),
    caption: (state.summary ?? state.instructions ?? (state.kind === 'code' ? state.script : '')).slice(0, 160),
    triggers: state.triggers,
    hooks: [...state.before, ...state.after].map(
      (hook) =>
        `${hook.phase}: ${hook.kind === 'script' ? hook.script : hook.kind === 'custom' ? hook.name : 'rubric'}`,
    ),
    grants: names('allow'),
    denials: names('forbid'),
    errors: messages('error'),
    warnings: messages('warning'),
  };
}

function edgesOf({ slug: source, transitions, onError, field }: State, flawed: readonly Finding[]): GraphEdge[] {
  const edges = transitions.map(({ to, description, type, field: id }): GraphEdge => {
    const decision = type && type !== 'none' ? DECISIONS[type] : undefined;
    const broken = flawed.some((finding) => finding.severity === 'error' && isWithin(finding.field, id));
    if (broken && !description) return { id, source, target: to, tag: 'Needs a description', tone: 'danger' };
    return { id, source, target: to, label: description, tag: decision?.name, tone: decision?.tone };
  });
  if (onError === undefined) return edges;
  return [
    ...edges,
    { id: `${field}.on_error`, source, target: onError, tag: 'On error', tone: 'danger', dashed: true },
  ];
}

/** `next`, but made of the objects of `previous` wherever they are equal, and `previous` itself when all are. */
function reuse<Item extends { id: string }>(previous: Item[], next: Item[]): Item[] {
  const before = new Map(previous.map((item) => [item.id, item]));
  const merged = next.map((item) => {
    const old = before.get(item.id);
    return old && JSON.stringify(old) === JSON.stringify(item) ? old : item;
  });
  return merged.length === previous.length && merged.every((item, at) => item === previous[at]) ? previous : merged;
}

export function workflowGraph(workflow: Workflow, findings: readonly Finding[] = []): WorkflowGraph {
  const findingsOf = Map.groupBy(findings, ({ field }) => (field.startsWith('states.') ? field.split('.')[1] : ''));
  // The layout breaks cycles from the first node.
  const states = [...workflow.states.values()].sort(
    (a, b) => Math.sign(b.triggers.length) - Math.sign(a.triggers.length),
  );
  const nodes = states.map((state) => ({
    id: state.slug,
    label: state.title ?? state.slug,
    position: state.position,
    data: summarise(state, findingsOf.get(state.slug) ?? []),
  }));
  const edges = states
    .flatMap((state) => edgesOf(state, findingsOf.get(state.slug) ?? []))
    .filter(({ target }) => workflow.states.has(target));
  return { nodes, edges };
}

/** A `workflowGraph` for a workflow that is being edited: what is unchanged keeps its identity, and is not drawn again. */
export function incrementalGraph(): typeof workflowGraph {
  let last: WorkflowGraph = { nodes: [], edges: [] };
  return (workflow, findings) => {
    const { nodes, edges } = workflowGraph(workflow, findings);
    last = { nodes: reuse(last.nodes, nodes), edges: reuse(last.edges, edges) };
    return last;
  };
}
