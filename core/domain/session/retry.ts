import { CHANGING_TOOLS } from '../resources/tool-names.ts';
import type { Session, StepRecord } from './session.ts';

/** Whether a step changed something, inside the session or outside it. */
function hasChanged({ started, finished }: StepRecord): boolean {
  if (finished?.status !== 'ok') return false;
  return started ? !started.readsOnly : [...CHANGING_TOOLS, 'archmax_set_variables'].includes(finished.tool);
}

/**
 * Makes the state that failed run again. What it had done stays done, along with the reads that led there; what
 * failed, and all that came after its last change, is forgotten, and so is made afresh.
 */
export function forgetFailure(session: Session): void {
  const { steps, visit, children } = session;
  const lastChange = [...steps.values()].findLastIndex((step) => hasChanged(step) || step.child);
  const hadBegun = steps.values().some(({ started, child }) => child ?? (started && !started.readsOnly));
  for (const [index, [key, step]] of [...steps].entries()) {
    const { finished, started, hook, child } = step;
    // A model is asked anew and may call otherwise, so a result that is kept by its place would answer another call.
    if (finished?.caller === 'grader' || finished?.caller === 'rubric') {
      if (started && hasChanged(step)) session.earlierCalls.push({ key, call: started, happened: 'this-turn' });
      steps.delete(key);
    } else if (child && finished?.status !== 'ok') {
      steps.set(key, { child, retriedAt: session.updatedAt });
      Object.assign(children.get(child) ?? {}, { status: 'running' });
    } else if (hook?.verdict !== 'ok' && (finished?.status !== 'ok' || index > lastChange)) {
      // An id that a script made of the clock stays the same once anything may have carried it out.
      steps.set(key, { isRetried: step.isRetried || started !== undefined, draws: hadBegun ? step.draws : undefined });
    }
  }
  visit.modelCalls = 0;
  Object.assign(session, { failures: [], finalReply: undefined });
  session.corrections.clear();
}
