import { canonicalJson, type JsonObject } from '../basics/json.ts';
import { turnsBack } from '../kernel/deciders.ts';
import { chosenBy, isApproving } from './choices.ts';
import type { EventOf } from './events.ts';
import type { Answer, Lapse, Park } from './parks.ts';
import type { Decision, Session } from './session.ts';

/** `approval_lasts` in `signalbox.toml`. */
export type ApprovalLasts = 'turn' | 'session';

/** A decision that the session's place rests on, with what it was made on. */
export interface Approval extends Decision {
  /** The variables as they were. */
  values: JsonObject;
  /** Those of them that events have replaced since. */
  replaced: Set<string>;
  evidence: Answer['evidence'];
  /** Why it no longer covers an outside effect. */
  lapse?: Lapse;
}

/** A state on the session's way to where it is, and what was decided there, by it or by its sub-workflows. */
export interface Waypoint {
  state: string;
  approvals: Approval[];
}

/** Loops are cut out of a route: a state that is entered again rests on no more than it did the first time. */
export function routeTo(route: readonly Waypoint[], state: string): Waypoint[] {
  const earlier = route.findIndex((waypoint) => waypoint.state === state);
  return [...(earlier < 0 ? route : route.slice(0, earlier)), { state, approvals: [] }];
}

export function approvalsOn(route: readonly Waypoint[]): Approval[] {
  return route.flatMap(({ approvals }) => approvals);
}

/** The decisions that the session is behind. */
function approvalsBehind({ route }: Session): Approval[] {
  return approvalsOn(route.slice(0, -1));
}

/** Those that let its own work through: no sub-workflow's, no expiry, and none that turned the work back. */
export function ownApprovals(session: Session): Approval[] {
  return approvalsBehind(session).filter(({ park, answer }) => !park.delegation && isApproving(park, answer));
}

/** The first decision that a person must make again before the session may cause an outside effect. */
export function lapsedApproval(session: Session, lasts: ApprovalLasts): Approval | undefined {
  const behind = approvalsBehind(session);
  // A sub-workflow's may not be behind it yet: a script acts on the answer in the state that asked.
  return approvalsOn(session.route).find(
    (approval) => approval.lapse === 'evidence' || (approval.lapse && lasts === 'turn' && behind.includes(approval)),
  );
}

/** Whether a state raised or failed, as opposed to a turn that was stopped, broke down or never opened. */
export function hasFailed({ ending }: Session): boolean {
  return ending?.raised === true || (ending?.status === 'rejected' && ending.code !== 'refused');
}

/** Whether the turn failed at a step that a person had let through, so that `resume` can try that step again. */
export function isRetryable(session: Session): boolean {
  const last = approvalsBehind(session).at(-1);
  if (!last || !hasFailed(session) || ['import', 'case'].includes(session.origin)) return false;
  return !turnsBack(chosenBy(last.park, last.answer));
}

/** Takes in an answer: a decision joins the route, and a confirmation makes a lapsed one good again. */
export function noteAnswer(session: Session, park: Park, answer: Answer): void {
  const { route, variables } = session;
  session.justDecided = park.kind === 'decision' ? park.id : park.kind === 'reapproval' ? park.decision : undefined;
  const basis = (): Pick<Approval, 'values' | 'replaced' | 'evidence' | 'lapse'> => ({
    values: Object.fromEntries(variables.entries().map(([name, { value }]) => [name, value])),
    replaced: new Set(),
    evidence: answer.evidence,
    lapse: undefined,
  });
  const waypoint = route.at(-1);
  if (park.kind === 'decision' && waypoint) {
    const isOther = ({ park: other }: Approval): boolean =>
      other.workflow !== park.workflow || other.state !== park.state;
    waypoint.approvals = [...waypoint.approvals.filter(isOther), { park, answer, ...basis() }];
  }
  if (park.kind !== 'reapproval' || answer.to !== 'confirm') return;
  for (const approval of approvalsOn(route)) if (approval.park.id === park.decision) Object.assign(approval, basis());
}

/** Call it before the event is applied. An event that replaces an approved variable has replaced what was decided on. */
export function noteVariables({ route, variables }: Session, { values, by }: EventOf<'variables.set'>): void {
  if (by === 'agent') return;
  const { trigger: _trigger, title: _title, ...data } = values;
  for (const approval of approvalsOn(route)) {
    for (const [name, value] of Object.entries(data)) {
      // What an approver corrects is part of what they approve.
      if (by === 'person') approval.values[name] = value;
      else if (
        Object.hasOwn(approval.values, name) &&
        canonicalJson(variables.get(name)?.value) !== canonicalJson(value)
      ) {
        approval.replaced.add(name);
        approval.lapse ??= 'variables';
      }
    }
  }
}
