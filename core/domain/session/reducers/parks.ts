import { canonicalJson } from '../../basics/json.ts';
import { noteAnswer } from '../approvals.ts';
import { lockedBy } from '../choices.ts';
import { isBetweenSteps, isSameCall, type Park, STATUS_OF_PARK } from '../parks.ts';
import { NO_USAGE } from '../usage.ts';
import { type Reducers, wake, leavePark, withdrawPark, addToTrail, indexInBatch, stepAt, count } from './shared.ts';

/** What a session waits for: a person, an event or a sub-workflow. */
export const PARK_REDUCERS = {
  'failure.noted'(session, event) {
    session.failures.push({ ...event, modelCall: session.visit.modelCalls });
  },

  /** A success undoes one failure of an earlier reply: the one whose arguments it repeats, else the oldest. */
  'child.recovered'(session, { workflow, args }) {
    const earlier = session.failures.filter(
      ({ child, modelCall }) => child?.workflow === workflow && modelCall < session.visit.modelCalls,
    );
    const undone = earlier.find(({ child }) => canonicalJson(child?.args) === canonicalJson(args)) ?? earlier[0];
    session.failures = session.failures.filter((failure) => failure !== undone);
  },

  'wait.requested'(session, event) {
    session.waitRequest = event;
    session.failures = [];
    count(session.parks, session.state);
  },

  'park.opened'(session, { park, handoff = false, others = [] }) {
    session.otherParks = others;
    Object.assign(session, {
      park,
      status: STATUS_OF_PARK[park.kind],
      owesReply: handoff && 'handoff',
      stoppedAt: session.updatedAt,
    });
    if (park.delegation) return;
    if (park.kind === 'decision') session.decisionsAsked = park.seq;
    if (park.kind === 'input') session.waitRequest = undefined;
  },

  'park.updated'(session, { park }) {
    session.park = park;
  },

  'park.answered'(session, { answer }) {
    const { park, fork } = session;
    leavePark(session);
    session.lateMessages = [];
    if (!park) return;
    if (isBetweenSteps(park)) wake(session);
    session.wasWoken ||= STATUS_OF_PARK[park.kind] !== 'paused';
    if (park.kind === 'decision' && !park.delegation) session.lockedFiles = lockedBy(park, answer).files;
    if (park.kind === 'decision') session.decisions.push({ park, answer });
    noteAnswer(session, park, answer);
    if (park.kind === 'unknown-outcome' && park.earlier) {
      session.earlierCalls = session.earlierCalls.flatMap((earlier) =>
        earlier.key !== park.earlier ? earlier : answer.to === 'happened' ? { ...earlier, happened: 'this-turn' } : [],
      );
    }
    if (park.kind === 'repeat-effect' && answer.to === 'run')
      session.earlierCalls = session.earlierCalls.filter(({ call }) => !isSameCall(call, park.call));
    if (fork) fork.unconfirmed = fork.unconfirmed.filter((copied) => !decidesAgain(park, answer.to, copied.park));
    if ('key' in park && !park.delegation) (stepAt(session, park.key).answers ??= {})[park.kind] = answer;
    if (park.kind === 'server-question' && !park.delegation)
      stepAt(session, park.key).question = { ask: park.ask, answer };
  },

  'park.withdrawn': withdrawPark,

  'child.started'(session, { key, child, workflow, args, mocked }) {
    stepAt(session, key).child = child;
    const toolCallId = session.batch?.calls[indexInBatch(session, key)]?.id;
    session.children.set(child, {
      id: child,
      key,
      workflow,
      args,
      toolCallId,
      mocked,
      startedAt: session.updatedAt,
      status: 'running',
      usage: NO_USAGE,
    });
  },

  'child.parked'(session, { child, usage }) {
    Object.assign(session.children.get(child) ?? {}, { status: 'parked', usage });
  },

  'child.counted'(session, { child, usage }) {
    Object.assign(session.children.get(child) ?? {}, { usage });
  },

  'child.finished'(session, { child: id, status, usage, unknown = [] }) {
    for (const [index, call] of unknown.entries()) session.earlierCalls.push({ key: `${id}/${index}`, call });
    const child = session.children.get(id);
    if (!child) return;
    Object.assign(child, { status: 'finished', usage });
    session.outage = undefined;
    session.otherParks = session.otherParks.filter((park) => !`${park.session}~`.startsWith(`${id}~`));
    const { workflow } = child;
    addToTrail(session, { to: session.state, kind: 'sub-workflow', workflow, status });
  },
} satisfies Partial<Reducers>;

/** Whether a fork's answer `to` at `park` takes the place of a decision that it only copied. */
function decidesAgain(park: Park, to: string, copied: Park): boolean {
  if (park.kind === 'reapproval') return to === 'confirm' && park.decision === copied.id;
  return park.kind === 'decision' && !park.delegation && !copied.delegation && park.state === copied.state;
}
