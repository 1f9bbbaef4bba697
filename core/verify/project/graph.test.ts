import fc from 'fast-check';
import { expect, it } from 'vitest';
import { reachable } from '#core/domain/basics/maps.ts';
import { tempFolder } from '#core/testing/folders.ts';
import { artf, human, runtime } from '../testing/declare.ts';
import { buildGraph } from './graph.ts';
import { loadProject } from './project.ts';

const needs = (...names) => runtime('', { needs: names });

async function gatesOf(files) {
  const { gates } = await loadProject(tempFolder(files));
  return Object.fromEntries([...gates].map(([id, evals]) => [id, evals.map((gate) => gate.id).sort()]));
}

it('gates an eval by its references and children, and a Human eval by its machine siblings too', async () => {
  expect(
    await gatesOf({
      'app/index.artf': artf('app', { lint: needs('app'), sign: human(), unit: needs('lib', 'empty') }),
      'app/part/index.artf': artf('part', { e: needs() }),
      'lib/index.artf': artf('lib', { e: needs() }),
      'empty/index.artf': artf('empty'),
      'empty/inner/index.artf': artf('inner', { e: needs() }),
    }),
  ).toMatchObject({
    'app/lint': ['part/e'],
    'app/unit': ['lib/e', 'part/e'],
    'app/sign': ['app/lint', 'app/unit', 'part/e'],
  });
});

it('gates a cycle by what any of it needs from outside, and its consumers by all of it', async () => {
  expect(
    await gatesOf({
      'a/index.artf': artf('a', { e: needs('b'), alone: needs() }),
      'b/index.artf': artf('b', { e: needs('a', 'lib') }),
      'lib/index.artf': artf('lib', { e: needs() }),
      'top/index.artf': artf('top', { e: needs('b') }),
    }),
  ).toEqual({ 'lib/e': [], 'a/alone': [], 'a/e': ['lib/e'], 'b/e': ['lib/e'], 'top/e': ['a/alone', 'a/e', 'b/e'] });
});

function graphOf(size, pairs) {
  const artifacts = new Map(Array.from({ length: size }, (_, n) => [`${n}`, { evals: [] }]));
  return buildGraph(
    artifacts,
    pairs.map(([target, source]) => ({ target: `${target}`, source: `${source}` })),
  );
}

it('puts two Artifacts in one component exactly when each reaches the other, inputs first', () => {
  const property = fc.property(fc.array(fc.tuple(fc.nat(7), fc.nat(7))), (pairs) => {
    const { edges, componentOf } = graphOf(8, pairs);
    for (const a of edges.keys()) {
      for (const b of reachable(edges, [a])) {
        const order = Math.sign(componentOf.get(a).id - componentOf.get(b).id);
        expect(order).toBe(reachable(edges, [b]).has(a) ? 0 : 1);
      }
    }
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});

it('takes a chain too long for the call stack', () => {
  const chain = Array.from({ length: 19_999 }, (_, n) => [n, n + 1]);
  expect(graphOf(20_000, chain).components).toHaveLength(20_000);
});
