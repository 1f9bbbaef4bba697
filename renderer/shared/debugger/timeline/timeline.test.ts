import { expect, it } from 'vitest';
import { readEntries } from '#core/adapters/journal/testing/stored.ts';
import { advance, calls, edges, evaluate, scenario, START, write } from '#core/engine/testing/scenario.ts';
import { align } from '#renderer/views/sessions/align.ts';
import { overlayOf, totalsOf } from './progress.ts';
import { depthOf, isProblem, Timeline } from './timeline.ts';

function timelineOf({ workspace }, id = 's') {
  const timeline = new Timeline(id);
  for (const entry of readEntries(workspace, id, { clip: true })) timeline.add(entry);
  return timeline;
}

const outline = (steps) =>
  steps.map((step) => `${'  '.repeat(depthOf(step))}${step.state} ${step.event.tool ?? step.event.type}`);

it('lists a call before what ran inside it, in the state that it was made in', async () => {
  const spec = { states: { a: { ...START, after: { script: 'hooks/check.js' }, transitions: edges('b') }, b: {} } };
  const files = { 'workflows/main/hooks/check.js': 'export default async ({ tools }) => { await tools.ls({}); };' };
  const story = await scenario(spec, [evaluate('await tools.ls({})'), advance('b'), 'Done.'], { files });
  await story.send();
  const { steps } = timelineOf(story);

  expect(outline(steps)).toEqual([
    'a turn.opened',
    'a message.added',
    'a model.replied',
    'a archmax_eval',
    '  a ls',
    'a model.replied',
    'a archmax_advance',
    '  a hook.finished',
    '    a ls',
    'b state.entered',
    'b model.replied',
    'b turn.ended',
  ]);
  // Redoing the advance goes back to before its hook's call.
  expect(steps[6].firstSeq).toBe(steps[8].seq);
  const ownTime = steps.filter((step) => step.state === 'a' && !step.parent).slice(1);
  expect(totalsOf(steps).states.get('a').durationMs).toBeCloseTo(
    ownTime.reduce((sum, step) => sum + (step.durationMs ?? 0), 0),
    -1,
  );
});

it('counts visits and edges, but not a follow-up that stays where it was', async () => {
  const spec = {
    states: {
      a: { ...START, transitions: edges('b', 'constructor') },
      b: { transitions: edges('a') },
      constructor: {},
    },
  };
  const story = await scenario(spec, [advance('b'), advance('a'), advance('constructor'), 'Done.', 'Still done.']);
  await story.send();
  await story.send();
  expect(overlayOf(timelineOf(story).steps, 'completed')).toEqual({
    active: { state: 'constructor', status: 'completed' },
    visits: { a: 2, b: 1, constructor: 1 },
    edgesTaken: { 'a>b': 1, 'b>a': 1, 'a>constructor': 1 },
  });
});

it('knows which entries hold the long texts of a call', async () => {
  const story = await scenario({ states: { a: START } }, [write('scratchpad/a', 'x'.repeat(5000)), 'Done.']);
  await story.send();
  const call = timelineOf(story).steps.find(({ event }) => event.type === 'call.finished');
  expect(call.clipped).toEqual([story.events('model.replied')[0].seq]);
});

it('lines two sessions up, and tells apart only the steps that differ', async () => {
  const spec = { states: { a: { ...START, transitions: edges('b') }, b: {} } };
  const story = await scenario(spec, [advance('b'), 'Done.', calls('unknown'), advance('b'), 'Finished.']);
  await story.send();
  await story.send({ session: 't' });
  const [left, right] = [timelineOf(story).steps, timelineOf(story, 't').steps];
  const pairs = align(left, right);

  expect(pairs.flatMap((pair) => pair.left ?? [])).toEqual(left);
  expect(pairs.flatMap((pair) => pair.right ?? [])).toEqual(right);
  expect(outline(pairs.filter(({ same }) => same).map((pair) => pair.left))).toEqual(
    expect.arrayContaining(['a turn.opened', 'a archmax_advance', 'b state.entered', 'b turn.ended']),
  );
  expect(pairs.at(-2).same).toBe(false);
  expect(outline(right.filter(isProblem))).toEqual(['a unknown']);
});
