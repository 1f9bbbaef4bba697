import type { EventOf, SessionEvent } from '#core/domain/session/events.ts';
import { STOPPED_SHORT } from '#core/domain/session/outcome.ts';
import { quoted } from '#core/domain/workflow/diagnostics.ts';
import { isTerminal } from '#core/domain/workflow/spec.ts';
import type { Runner } from '../session/runner.ts';
import { checkSignature } from '../session/signatures.ts';
import { runHooks } from './hooks.ts';

/** The events that take a failure of the current state to its `on_error`, or else reject the turn. */
export function failure(runner: Runner, reason: string): SessionEvent[] {
  const { slug, onError } = runner.state;
  if (onError === undefined) return [{ type: 'turn.ended', status: 'rejected', reason }];
  return [
    { type: 'state.entered', state: onError, via: 'on_error', reason },
    {
      type: 'note.added',
      kind: 'error',
      text: `[error] State '${slug}' failed: ${reason}\nThe session is now in state '${onError}'.`,
    },
  ];
}

/** The events that follow `session.resumed` to run the state that failed again. */
export function retryEvents({ state }: Runner): SessionEvent[] {
  const text = `[event] A person asks you to try state '${state.slug}' again, with the same data. Repeat nothing that succeeded.`;
  const note: SessionEvent[] = state.kind === 'agent' ? [{ type: 'note.added', kind: 'event', text }] : [];
  return [{ type: 'state.retried' }, ...note];
}

/** What follows the agent's reply with no call in it. */
export async function finishTurn(runner: Runner, replySeq: number): Promise<void> {
  const { session, state } = runner;
  if (session.failures.length > 0)
    return runner.commit(failure(runner, session.failures.map(({ reason }) => reason).join('; ')));

  const objection = isTerminal(state) ? await runHooks(runner, String(replySeq), state, 'after') : undefined;
  if (objection?.fails) return runner.commit(failure(runner, objection.refusal.reason));
  if (objection) {
    const text = `[after] You cannot finish yet: ${objection.refusal.reason}`;
    return runner.commit([{ type: 'note.added', kind: 'after', text }]);
  }
  await runner.commit([await completion(runner)]);
}

/** The end of a turn that has done its work, once the trigger's `returns` are checked. */
export async function completion(runner: Runner): Promise<EventOf<'turn.ended'>> {
  const { trigger } = runner.session.turn;
  const returns = runner.workflow.triggers.get(trigger)?.returns ?? [];
  const { missing, invalid } = await checkSignature(runner, returns, runner.variables);
  if (invalid.length > 0) {
    const reason = `Trigger '${trigger}' returns a value that does not fit: ${invalid.join('; ')}.`;
    return { type: 'turn.ended', status: 'rejected', code: 'invalid-return', reason };
  }
  // A child's caller is told what is missing instead.
  if (missing.length > 0 && !runner.parent) {
    const reason = `Trigger '${trigger}' returns ${quoted(missing)}, which the session finished without setting.`;
    return { type: 'turn.ended', status: 'rejected', reason };
  }
  return { type: 'turn.ended', status: 'completed', ...(!isTerminal(runner.state) && { code: STOPPED_SHORT }) };
}
