import type { Answer, CallSubject } from '#core/domain/session/parks.ts';
import { service } from '#core/platform/scope.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { suspension } from './parking.ts';
import type { Runner } from './runner.ts';

export interface Breakpoints {
  states: string[];
  tools: string[];
  refusals: boolean;
  /** Stop at the next chance. */
  stepping: boolean;
}

/** By root session. Only a window sets them, so they never stop an unattended session. */
export const breakpointsOf = service((_workspace: Workspace) => new Map<string, Breakpoints>());

type Point =
  | { at: 'state' | 'model' }
  | { at: 'call'; call: CallSubject }
  | { at: 'refusal'; call: CallSubject; refusal: string };

/** Pauses at this point of the step `stepKey` if asked to. After a pause, gives what the person answered. */
export function checkpoint(runner: Runner, stepKey: string, point: Point): Answer | undefined {
  const key = `${stepKey}@${point.at}`;
  const answer = runner.session.steps.get(key)?.answers?.breakpoint;
  const breakpoints = breakpointsOf(runner.workspace).get(runner.root.session.id);
  if (!answer && breakpoints && isHit(runner, breakpoints, point)) {
    throw suspension(runner, { kind: 'breakpoint', key, ...point });
  }
  return answer;
}

/** The call that a person has put in the place of the step's own, at its latest breakpoint. */
export function editedCall({ session: { steps } }: Runner, stepKey: string): CallSubject | undefined {
  const at = (point: Point['at']): CallSubject | undefined =>
    steps.get(`${stepKey}@${point}`)?.answers?.breakpoint?.call;
  return at('refusal') ?? at('call');
}

function isHit(runner: Runner, { states, tools, refusals, stepping }: Breakpoints, point: Point): boolean {
  switch (point.at) {
    case 'state':
      // A step into an agent state stops at its model call, which comes next.
      return (!runner.parent && states.includes(runner.session.state)) || (stepping && runner.state.kind !== 'agent');
    case 'model':
      return stepping;
    case 'call':
      return stepping || tools.includes(point.call.tool);
    case 'refusal':
      return refusals;
  }
}
