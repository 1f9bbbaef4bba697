import { diffArrays } from 'diff';
import { canonicalJson, type Json } from '#core/domain/basics/json.ts';
import { chosenBy } from '#core/domain/session/choices.ts';
import { isStep, type TimelineStep } from '#renderer/shared/debugger/timeline/timeline.ts';
import { wordsOf } from '#renderer/shared/debugger/timeline/words.ts';

const ALIGN_MS = 200;

/** A row of a comparison. A step that only one session took has nothing beside it. */
export interface Pair {
  id: string;
  left?: TimelineStep;
  right?: TimelineStep;
  same: boolean;
}

/** What a step said and did, without its ids and timings, which always differ. */
export function substanceOf(step: TimelineStep): Record<string, Json | undefined> {
  const { event, args } = step;
  switch (event.type) {
    case 'model.replied':
      return {
        text: event.message.text,
        calls: event.message.toolCalls?.map(({ name, args }) => ({ tool: name, args })),
      };
    case 'call.finished':
      return {
        tool: event.tool,
        ...Object.fromEntries(Object.entries(args ?? {}).map(([name, value]) => [`argument ${name}`, value])),
        status: event.status,
        result: event.text,
      };
    case 'variables.set':
      return event.values;
    case 'file.changed':
      return { path: event.path, hash: event.content?.hash };
    case 'park.answered':
      return {
        choice: chosenBy(step.park, event.answer).description,
        to: event.answer.to,
        comment: event.answer.comment,
      };
    default: {
      const { title, text, note } = wordsOf(step);
      return { step: title, text: 'text' in event ? event.text : text, note };
    }
  }
}

/** Lines up the steps of one kind in one state, and says which of those differ in substance. */
export function align(first: readonly TimelineStep[], second: readonly TimelineStep[]): Pair[] {
  const isWork = (step: TimelineStep): boolean => !isStep(step, 'session.forked', 'session.resumed', 'sources.pinned');
  const [left, right] = [first.filter(isWork), second.filter(isWork)];
  const kindOf = (step: TimelineStep): string =>
    `${step.state} ${step.event.type} ${'tool' in step.event ? step.event.tool : ''}`;
  const pairs: Pair[] = [];
  const add = (left?: TimelineStep, right?: TimelineStep): void => {
    const same = !!left && !!right && canonicalJson(substanceOf(left)) === canonicalJson(substanceOf(right));
    pairs.push({ id: `${left?.id} ${right?.id}`, left, right, same });
  };
  const changes = diffArrays(left.map(kindOf), right.map(kindOf), { timeout: ALIGN_MS });
  // Sessions too unlike to line up in time are set side by side as they are.
  if (!changes) for (let at = 0; at < Math.max(left.length, right.length); at++) add(left[at], right[at]);
  let [atLeft, atRight] = [0, 0];
  for (const { added, removed, count } of changes ?? []) {
    for (let taken = 0; taken < count; taken++)
      add(added ? undefined : left[atLeft++], removed ? undefined : right[atRight++]);
  }
  return pairs;
}
