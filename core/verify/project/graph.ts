import type { Artifact, Component, Eval, Graph, Relation } from '../declarations/model.ts';

/** Groups Artifacts into components, and works out which evals gate which. */
export function buildGraph(artifacts: Map<string, Artifact>, relations: Relation[]): Graph {
  const edges = new Map([...artifacts.keys()].map((name) => [name, new Set<string>()]));
  for (const { source, target } of relations) edges.get(target)?.add(source);

  const components: Component[] = [];
  const componentOf = new Map<string, Component>();
  const gates = new Map<string, Eval[]>();
  const evalsIn = ({ artifacts: names }: Component): Eval[] =>
    names.flatMap((name) => artifacts.get(name)?.evals ?? []);
  const componentsOf = (names: string[]): Set<Component> =>
    new Set(names.flatMap((name) => componentOf.get(name) ?? []));

  for (const names of stronglyConnected(edges)) {
    const needed = componentsOf(names.flatMap((name) => [...(edges.get(name) ?? [])]));
    const dependencies = [...needed].map(({ id }) => id);
    const component = { id: components.length, artifacts: names.sort(), dependencies, cyclic: names.length > 1 };
    const members = evalsIn(component);
    // Taken before the component is registered, so it holds outside components only.
    const outside = componentsOf(members.flatMap(({ inputs }) => inputs));
    components.push(component);
    for (const name of names) componentOf.set(name, component);

    const gatesOfCycle = component.cyclic ? [...outside].flatMap(evalsIn) : [];
    const upstreamOf = ({ inputs }: Eval): Eval[] => {
      const upstream = componentsOf(inputs);
      return upstream.has(component) ? gatesOfCycle : [...upstream].flatMap(evalsIn);
    };
    for (const machine of members.filter(isMachine)) gates.set(machine.id, upstreamOf(machine));
    for (const human of members.filter((member) => !isMachine(member))) {
      gates.set(human.id, [...upstreamOf(human), ...(artifacts.get(human.target)?.evals.filter(isMachine) ?? [])]);
    }
  }
  return { relations, edges, components, componentOf, gates };
}

function isMachine({ profile }: Eval): boolean {
  return profile.kind !== 'human';
}

/** Tarjan's algorithm, with a stack of its own so that a long chain cannot overflow. Inputs come first. */
function* stronglyConnected(edges: Map<string, Set<string>>): Generator<string[]> {
  // A node's place in `open` serves as its index; a finished node's is Infinity.
  const places = new Map<string, number>();
  const open: string[] = [];
  const path: { place: number; low: number; rest: Iterator<string, undefined> }[] = [];
  const enter = (name: string): void => {
    const place = open.push(name) - 1;
    places.set(name, place);
    path.push({ place, low: place, rest: (edges.get(name) ?? new Set<string>()).values() });
  };
  for (const start of edges.keys()) {
    if (!places.has(start)) enter(start);
    for (let frame = path.at(-1); frame; frame = path.at(-1)) {
      const next = frame.rest.next().value;
      if (next !== undefined) {
        const place = places.get(next);
        if (place === undefined) enter(next);
        else frame.low = Math.min(frame.low, place);
        continue;
      }
      path.pop();
      const parent = path.at(-1);
      if (parent) parent.low = Math.min(parent.low, frame.low);
      if (frame.low !== frame.place) continue;
      const names = open.splice(frame.place);
      for (const name of names) places.set(name, Infinity);
      yield names;
    }
  }
}
