// What a call can need from a person before it goes on.
import type { AccountName, Choice, ServerAsk } from '#core/domain/session/parks.ts';
import { type Suspension, suspension } from '../session/parking.ts';
import type { Runner } from '../session/runner.ts';

const GO_ON: Choice = { to: 'continue', type: 'approve', description: 'I have signed in' };
const SKIP: Choice = { to: 'skip', type: 'reject', description: 'Do not make the call, and tell the agent' };

/** `key` is that of the call. With none, the sign-in is needed to list a state's tools, and there is no going on without. */
export function signInNeeded(runner: Runner, account: AccountName, key?: string): Suspension {
  return suspension(runner, {
    kind: 'sign-in',
    key: key ?? 'tools',
    account,
    instructions: `This session needs "${account.name}", and the sign-in there is missing or has ended. It goes on by itself once you have signed in.`,
    transitions: key === undefined ? [GO_ON] : [GO_ON, SKIP],
  });
}

export function serverQuestion(runner: Runner, ask: ServerAsk, key: string): Suspension {
  const transitions = [
    { to: 'accept', type: 'approve', description: ask.url ? 'I have done it' : 'Send' },
    { to: 'decline', type: 'reject', description: 'Decline' },
  ];
  return suspension(runner, { kind: 'server-question', key, ask, instructions: ask.message, transitions });
}
