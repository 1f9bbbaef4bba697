import type { Status } from '#core/domain/session/session.ts';
import { addUsage, NO_USAGE, type UsageTotal } from '#core/domain/session/usage.ts';
import type { Overlay } from '../../diagram/overlay.ts';
import { isStep, isVisit, type TimelineStep } from './timeline.ts';

const PAINT: Record<Status, NonNullable<Overlay['active']>['status']> = {
  running: 'running',
  paused: 'paused',
  awaiting_decision: 'waiting',
  awaiting_input: 'waiting',
  completed: 'completed',
  rejected: 'failed',
  failed: 'failed',
};

/** A new turn in the state where the last one ended is no new visit. */
function isArrival(step: TimelineStep): boolean {
  return isStep(step, 'state.entered') || (isStep(step, 'turn.opened') && step.from !== step.state);
}

/** The path that `steps` took, ending in the state of the last. */
export function overlayOf(steps: readonly TimelineStep[], status: Status, label?: string): Overlay {
  const visits = new Map<string, number>();
  const edges = new Map<string, number>();
  const count = (counts: Map<string, number>, key: string): unknown => counts.set(key, (counts.get(key) ?? 0) + 1);
  for (const step of steps.filter(isArrival)) {
    count(visits, step.state);
    if (isStep(step, 'state.entered') && step.event.via !== 'reset') count(edges, `${step.from}>${step.state}`);
  }
  const state = steps.at(-1)?.state;
  return {
    active: state ? { state, status: PAINT[status], label } : undefined,
    visits: Object.fromEntries(visits),
    edgesTaken: Object.fromEntries(edges),
  };
}

export interface Totals {
  visits: number;
  durationMs: number;
  usage: UsageTotal;
}

/** What each state took, in the order of first arrival, and their sum. */
export function totalsOf(steps: readonly TimelineStep[]): { states: Map<string, Totals>; all: Totals } {
  const nothing: Totals = { visits: 0, durationMs: 0, usage: NO_USAGE };
  const plus = (totals: Totals, step: TimelineStep): Totals => ({
    visits: totals.visits + Number(isArrival(step)),
    durationMs: totals.durationMs + (step.durationMs ?? 0),
    usage: addUsage(totals.usage, step.usage ?? NO_USAGE),
  });
  const visits = steps.filter(isVisit);
  const states = new Map<string, Totals>();
  for (const step of visits) states.set(step.state, plus(states.get(step.state) ?? nothing, step));
  return { states, all: visits.reduce(plus, nothing) };
}
