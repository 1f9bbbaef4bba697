import { expect, it } from 'vitest';
import { openRequests } from '#core/adapters/journal/testing/stored.ts';
import { advance, edges, scenario, START, write, together } from '../testing/scenario.ts';

const fanning = (slug) => ({
  runtime: { engine: 'archmax-harness', version: '3' },
  states: { fan: { ...START, type: 'code', script: 'scripts/fan.js', tools: { allow: [`archmax_workflow_${slug}`] } } },
});
const script = (slug, ns) => `export default async ({ tools }) => {
  const all = await Promise.allSettled(${JSON.stringify(ns)}.map((n) => tools.archmax_workflow_${slug}({ n })));
  await tools.archmax_set_variables({ variables: { got: all.map((each) => each.value ?? each.reason.message) } });
};`;
const KID = {
  states: {
    job: { triggers: { manual: { requires: ['n'] } }, transitions: edges('review', 'done') },
    review: {
      type: 'human',
      instructions: 'Check ${{n}}.',
      evidence: ['scratchpad/n.txt'],
      transitions: edges('done', 'dropped'),
    },
    done: null,
    dropped: null,
  },
};

function fanOut(ns, reply, { nested = false } = {}) {
  const answer = ({ messages }) => {
    const said = JSON.stringify(messages);
    const n = Number(/- n: (\d+)/.exec(said)[1]);
    if (said.includes("now in state 'dropped'")) return `Dropped ${n}.`;
    return said.includes('done here') ? `Did ${n}.` : reply(n);
  };
  const files = {
    'workflows/main/scripts/fan.js': nested ? script('middle', [0]) : script('kid', ns),
    'workflows/middle/scripts/fan.js': script('kid', ns),
  };
  return scenario(fanning(nested ? 'middle' : 'kid'), answer, {
    workflows: { kid: KID, middle: fanning('kid') },
    files,
  });
}
const asking = (n) => together(write('scratchpad/n.txt', `${n}`), advance(n === 0 ? 'done' : 'review'));
const waiting = (s) =>
  openRequests(s.workspace)
    .map(({ park }) => park)
    .sort((a, b) => a.session.localeCompare(b.session));

it('rejects only the call whose child the provider refuses for good', async () => {
  const s = await fanOut([1, 2, 3], (n) => (n === 2 ? { status: 400, message: 'Not this one' } : advance('done')));
  const { kind, variables } = await s.send();
  expect([kind, variables.got.value]).toEqual([
    'completed',
    ['Did 1.', expect.stringContaining('Not this one'), 'Did 3.'],
  ]);
});

it('keeps the whole turn for a resume when the fault is not the child’s own', async () => {
  let isRefused = true;
  const s = await fanOut([1], () => (isRefused ? { status: 401 } : advance('done')));
  expect((await s.send()).exit.code).toBe('turn-error');
  isRefused = false;
  expect((await s.settle('sessions.resume')).variables.got.value).toEqual(['Did 1.']);
});

it.each([false, true])(
  'waits for parked children, each with an item that is answered in any order (nested: %s)',
  async (nested) => {
    const s = await fanOut([1, 2, 3, 0], asking, { nested });
    expect((await s.send()).kind).toBe('parked');
    const [first, second, third] = waiting(s);
    expect(waiting(s).map(({ instructions }) => instructions)).toEqual(['Check 1.', 'Check 2.', 'Check 3.']);
    for (const { id, evidence } of waiting(s)) {
      expect(await s.call('inbox.evidence', { request: id })).toEqual(evidence);
      expect((await s.call('inbox.request', { request: id })).conversation).toBeDefined();
    }

    await s.decide('dropped', { request: third.id });
    expect(waiting(s).map(({ id }) => id)).toEqual([first.id, second.id]);
    await expect(s.decide('done', { request: third.id })).rejects.toThrow('already decided');
    // The later of the two waits for the earlier to be acted on.
    const outcomes = await Promise.all([second, first].map(({ id }) => s.decide('done', { request: id })));
    expect(outcomes.map(({ kind }) => kind)).toEqual(['parked', 'completed']);
    const { variables } = await s.call('sessions.get', { session: nested ? 's~1' : 's' });
    expect(variables.got.value).toEqual(['Did 1.', 'Did 2.', 'Dropped 3.', 'Did 0.']);
    expect([waiting(s), s.model.requests.length]).toEqual([[], 8]);
  },
);

it('withdraws every item when the root is cancelled', async () => {
  const s = await fanOut([1, 2], asking);
  await s.send();
  await s.settle('sessions.cancel');
  expect(waiting(s)).toEqual([]);
});
