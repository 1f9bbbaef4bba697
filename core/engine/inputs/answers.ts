import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Blobs, SessionEvent } from '#core/domain/session/events.ts';
import { type Answer, type Park, STATUS_OF_PARK } from '#core/domain/session/parks.ts';
import type { Change } from '../session/commit.ts';
import { type Firing, seedEvents, unpack } from '../session/firing.ts';
import type { Runner } from '../session/runner.ts';
import { reconcileFiles } from '../session/session-files.ts';
import type { InputPlan } from './sessions.ts';

/** For each runner whose park `bringForward` has changed, the event that says so. */
const broughtForward = new WeakMap<Runner, SessionEvent>();

/** Makes another of a waiting session's open requests its park, for an input that is being planned. */
export function bringForward(runner: Runner, request?: string): void {
  const { session } = runner;
  const park = session.otherParks.find(({ id }) => id === request);
  if (!park || !session.park || session.status === 'paused') return;
  const others = [session.park, ...session.otherParks.filter((other) => other !== park)];
  Object.assign(session, { park, otherParks: others, status: STATUS_OF_PARK[park.kind] });
  broughtForward.set(runner, { type: 'park.opened', park, others });
}

/** What goes ahead of any event about the runner's park. */
export function presenting(runner: Runner): SessionEvent[] {
  return [broughtForward.get(runner) ?? []].flat();
}

/** The runners from a root down to the session whose park it presents. */
export async function chainTo(root: Runner, park: Park): Promise<{ chain: Runner[]; leaf: Runner }> {
  const chain = [root];
  let leaf = root;
  for (const number of park.session.split('~').slice(1)) {
    leaf = await leaf.storedChild(`${leaf.session.id}~${number}`);
    bringForward(leaf, park.id);
    chain.push(leaf);
  }
  return { chain, leaf };
}

/** Ends a park in every session of its chain. `more` is what the answer does in the session that asked. */
export async function answering(
  chain: readonly Runner[],
  park: Park,
  answer: Answer,
  more: SessionEvent[] = [],
  blobs?: Blobs,
): Promise<Change[]> {
  const changes: Change[] = [];
  for (const runner of chain) {
    const answered: SessionEvent = { type: 'park.answered', request: park.id, answer, blobs };
    changes.push([
      runner,
      [...presenting(runner), ...(await reconcileFiles(runner)), answered, ...(runner === chain.at(-1) ? more : [])],
    ]);
  }
  return changes;
}

/** A message to a session that waits for a decision. It is answered, and moves nothing. */
export function planReply(runner: Runner, message: string, by?: string): InputPlan {
  const { id, status } = runner.session;
  if (status !== 'awaiting_decision') {
    throw new SignalboxError('session-not-parked', `Session ${id} is not waiting for a decision: it is ${status}.`);
  }
  if (message.trim() === '') throw new SignalboxError('usage', 'The message is empty.');
  return { disposition: 'reply', changes: [[runner, [{ type: 'message.added', role: 'user', text: message, by }]]] };
}

const MAX_EVENT_VALUE_CHARS = 2000;

/** An event for a session that waits for one. With `request`, for that wait only. */
export async function planDelivery(runner: Runner, firing: Firing & { request?: string }): Promise<InputPlan> {
  bringForward(runner, firing.request);
  const { id, status, park } = runner.session;
  const { trigger, message, request } = firing;
  if (!park || status !== 'awaiting_input' || (request !== undefined && park.id !== request)) {
    const now = status === 'awaiting_input' ? 'that wait has ended' : `it is ${status}`;
    throw new SignalboxError('session-not-awaiting-input', `Session ${id} is not waiting for this input: ${now}.`);
  }
  if (trigger.trim() === '') throw new SignalboxError('usage', 'A delivery needs a trigger id.');
  const { chain, leaf } = await chainTo(runner, park);
  const { values, arriving } = unpack(leaf, firing);
  const shown = Object.entries(values).map(([name, value]) => {
    const json = JSON.stringify(value);
    return `\n- ${name}${json.length > MAX_EVENT_VALUE_CHARS ? ' (read it with archmax_get_variables)' : `: ${json}`}`;
  });
  const events: SessionEvent[] = [
    { type: 'event.delivered', trigger },
    ...(await seedEvents(
      leaf,
      leaf.workflow.triggers.get(leaf.session.turn.trigger),
      { ...values, trigger },
      arriving,
    )),
    { type: 'note.added', kind: 'event', text: `[event] '${trigger}' arrived.${shown.join('')}` },
  ];
  if (message?.trim()) events.push({ type: 'message.added', role: 'user', text: message });
  return { disposition: 'deliver', changes: await answering(chain, park, { to: trigger }, events) };
}
