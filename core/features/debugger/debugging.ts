import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { JsonObject } from '#core/domain/basics/json.ts';
import type { AssistantMessage } from '#core/domain/session/model.ts';
import type { CallSubject, Park } from '#core/domain/session/parks.ts';
import { answering, chainTo } from '#core/engine/inputs/answers.ts';
import { type AcceptedInput, sessionsOf } from '#core/engine/inputs/sessions.ts';
import { unpack } from '#core/engine/session/firing.ts';
import type { Runner } from '#core/engine/session/runner.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { setBreakpoints } from './breakpoints.ts';

/** A paused session and the pause that is meant, so that a double click never passes two. */
interface Pause {
  session: string;
  request: string;
}

function pauseOf({ session }: Runner, request: string, kind?: Park['kind']): Park {
  const { park, status, id } = session;
  if (park?.id === request && status === 'paused' && park.kind === (kind ?? park.kind)) return park;
  throw new SignalboxError('not-paused', `Session ${id} is no longer paused there.`);
}

/** Goes on from a breakpoint, to the next one or by one step. `call` replaces the pending call, and is judged like any. */
export function proceed(
  workspace: Workspace,
  { session, request, step, call }: Pause & { step: boolean; call?: CallSubject },
): Promise<AcceptedInput> {
  return sessionsOf(workspace).enter(session, async (runner) => {
    const park = pauseOf(runner, request, 'breakpoint');
    return {
      disposition: 'resume',
      changes: await answering((await chainTo(runner, park)).chain, park, { to: step ? 'step' : 'continue', call }),
      onCommitted: () => setBreakpoints(workspace, session, { stepping: step }),
    };
  });
}

/** Replies in the model's place, for a session in which a person plays the agent. */
export function play(
  workspace: Workspace,
  { session, request, text, calls }: Pause & { text: string; calls: CallSubject[] },
): Promise<AcceptedInput> {
  return sessionsOf(workspace).enter(session, async (runner) => {
    const park = pauseOf(runner, request, 'person');
    const toolCalls = calls.map(({ tool, args }, index) => ({ id: `call_${request}_${index}`, name: tool, args }));
    const reply: AssistantMessage = { role: 'assistant', text, ...(calls.length > 0 && { toolCalls }) };
    return {
      disposition: 'resume',
      changes: await answering((await chainTo(runner, park)).chain, park, { to: 'reply', reply }),
    };
  });
}

/** Changes variables of the session that is paused, which stays paused. A lock stays as it is, and does not bind a person. */
export function editVariables(
  workspace: Workspace,
  { session, request, variables }: Pause & { variables: JsonObject },
): Promise<AcceptedInput> {
  return sessionsOf(workspace).enter(session, async (runner) => {
    const { leaf } = await chainTo(runner, pauseOf(runner, request));
    const { values } = unpack(leaf, { trigger: '', variables });
    const locked = Object.keys(values).filter((name) => leaf.session.variables.get(name)?.locked);
    return { disposition: 'resume', changes: [[leaf, [{ type: 'variables.set', values, locked, by: 'person' }]]] };
  });
}
