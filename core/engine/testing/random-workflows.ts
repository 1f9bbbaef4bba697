import fc from 'fast-check';
import { stringify } from 'yaml';

const TYPES = ['approve', 'reject', 'refine'];
const weighted = (weights) =>
  fc.oneof(...Object.entries(weights).map(([value, weight]) => ({ arbitrary: fc.constant(value), weight })));

/**
 * Random graphs of agent, code and human states, as lists of `{ slug, kind, targets, onError, acts }`. The first state is
 * the entry and the last is terminal. A state's first target is the next one; the others lead anywhere, and may repeat
 * it. `acts` says that the state may cause an outside effect.
 */
export const graphs = fc
  .array(
    fc.record({
      kind: weighted({ human: 3, agent: 3, code: 2 }),
      others: fc.array(fc.nat(9), { maxLength: 2 }),
      onError: fc.option(fc.nat(9), { nil: undefined, freq: 2 }),
      acts: weighted({ yes: 4, no: 1 }),
    }),
    { minLength: 2, maxLength: 6 },
  )
  .map((drawn) =>
    drawn.map(({ kind, others, onError, acts }, index) => {
      const after = drawn.length - index - 1;
      const targets = [index + 1, ...others.map((other) => other % drawn.length)].filter((to) => to !== index);
      return {
        slug: `s${index}`,
        kind: after === 0 && kind === 'human' ? 'code' : kind,
        targets: after === 0 ? [] : targets.map((to) => `s${to}`),
        // Forwards only, or states that keep failing would spin.
        onError:
          onError === undefined || after === 0 || kind === 'human' ? undefined : `s${index + 1 + (onError % after)}`,
        acts: acts === 'yes',
      };
    }),
  );

export const choicesAt = ({ targets }) =>
  targets.map((to, index) => ({ to, type: TYPES[index], description: `Choice ${index + 1}` }));

/**
 * The files of a graph as the workflow `slug`. `grants` go to the states that act, `everywhere` to all, and
 * `scriptOf(state)` gives a code state's source.
 */
export function filesOf(graph, slug, { grants, everywhere = [], evidence = [], scriptOf }) {
  const files = {};
  const written = graph.map((state, index) => {
    const { kind, targets, onError, acts } = state;
    const common = { triggers: index === 0 ? { manual: null } : undefined, on_error: onError };
    if (kind === 'human')
      return { ...common, type: kind, instructions: 'Decide.', evidence, transitions: choicesAt(state) };
    const transitions = [...new Set(targets)].map((to) => ({ to, description: 'Go on.' }));
    const working = { ...common, transitions, tools: acts ? { allow: grants } : undefined };
    if (kind === 'agent') return working;
    files[`workflows/${slug}/scripts/${state.slug}.js`] = scriptOf(state);
    return { ...working, type: kind, script: `scripts/${state.slug}.js` };
  });
  const spec = {
    runtime: { engine: 'archmax-harness', version: '3' },
    tools: { allow_always: everywhere },
    states: Object.fromEntries(graph.map((state, index) => [state.slug, written[index]])),
  };
  return { ...files, [`workflows/${slug}/workflow.yaml`]: stringify(spec, { aliasDuplicateObjects: false }) };
}

/** The human states that every way to `slug` passes, worked out from the graph alone. */
export function gatesOf(graph, slug) {
  const isReachedWithout = (gate) => {
    const reached = new Set([graph[0].slug]);
    for (const from of reached) {
      const { targets, onError } = graph.find((state) => state.slug === from);
      if (from !== gate) for (const to of [...targets, onError ?? from]) reached.add(to);
    }
    return reached.has(slug);
  };
  return graph.filter((state) => state.kind === 'human' && !isReachedWithout(state.slug)).map((state) => state.slug);
}
