import { once } from 'node:events';
import type { EventOf } from '#core/domain/session/events.ts';
import type { Choice } from '#core/domain/session/parks.ts';
import { type Call, type Done, failed, ok } from '../session/call.ts';
import { type Suspension, suspension } from '../session/parking.ts';
import type { Runner } from '../session/runner.ts';
import { slotsOf } from '../session/slots.ts';
import { workersOf } from '../session/workers.ts';
import { askBeforeEffect } from './permission.ts';

const UNKNOWN_OUTCOME: Choice[] = [
  { to: 'happened', type: 'approve', description: 'It happened. Carry on without repeating it.' },
  { to: 'retry', type: 'refine', description: 'It did not happen. Try it again.' },
  { to: 'fail', type: 'reject', description: 'Treat it as failed, and tell the agent.' },
];

/** Parks to ask a person whether a call took effect. */
export function unknownOutcome(
  runner: Runner,
  { key, tool, args }: Pick<Call, 'key' | 'tool' | 'args'>,
  why: string,
): Suspension {
  const instructions = `${why} Signalbox cannot tell whether it took effect, and will not repeat it unasked. Check where it would show, then choose.`;
  return suspension(runner, {
    kind: 'unknown-outcome',
    key,
    call: { tool, args },
    instructions,
    transitions: UNKNOWN_OUTCOME,
  });
}

/**
 * Settles a call that was begun before and has no result. Gives its result when a person has supplied one, gives
 * nothing when it may run (again), and otherwise parks to ask.
 */
export function settleEarlierAttempt(runner: Runner, call: Call, isSafeToRepeat: boolean): Done | undefined {
  const { started, answers } = runner.session.steps.get(call.key) ?? {};
  if (!started) return undefined;
  const answer = answers?.['unknown-outcome'];
  const remark = answer?.comment ? ` They said: ${answer.comment}` : '';
  if (answer?.to === 'happened')
    return ok(`The result was lost, but a person confirmed that the call took effect.${remark}`);
  if (answer?.to === 'fail')
    return failed(`Error: the call was interrupted, and a person marked it as failed.${remark}`);
  if (answer || isSafeToRepeat) return undefined;
  throw unknownOutcome(runner, started, `The call to '${started.tool}' was interrupted.`);
}

/**
 * Commits the intent to cause an outside effect, and waits for the disk: after a crash, a start with no finish tells
 * that the effect may have happened. Gives a result instead when a person's answer takes the call's place.
 */
export async function beginEffect(
  runner: Runner,
  call: Call,
  intent: Pick<EventOf<'call.started'>, 'repeatable' | 'readsOnly' | 'idempotency' | 'changes' | 'text' | 'blobs'>,
): Promise<Done | undefined> {
  const { key, caller, tool, args } = call;
  const instead = await askBeforeEffect(runner, call, intent);
  if (instead) return instead;
  // The host is about to stop, and would cut it off.
  if (slotsOf(runner.workspace).isQuiet && !runner.signal.aborted) await once(runner.signal, 'abort');
  runner.signal.throwIfAborted();
  await runner.commit([{ type: 'call.started', key, caller, tool, args, ...intent }], { sync: true });
  await workersOf(runner.workspace)?.confirmJob(runner);
  return undefined;
}
