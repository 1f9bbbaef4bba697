import { randomUUID } from 'node:crypto';
import { lookAtSession } from '#core/adapters/journal/folds.ts';
import { unknownSession } from '#core/adapters/journal/journal.ts';
import { findSummary } from '#core/adapters/journal/read.ts';
import type { Principal } from '#core/domain/access/principal.ts';
import { codeOf, ignoring, SignalboxError } from '#core/domain/basics/errors.ts';
import { canonicalJson } from '#core/domain/basics/json.ts';
import type { Outcome } from '#core/domain/session/outcome.ts';
import type { Session } from '#core/domain/session/session.ts';
import { planDelivery } from '#core/engine/inputs/answers.ts';
import { awaitOutcome } from '#core/engine/inputs/outcomes.ts';
import { checkSending, send, type Sending } from '#core/engine/inputs/send.ts';
import { type AcceptedInput, sessionsOf } from '#core/engine/inputs/sessions.ts';
import type { Firing } from '#core/engine/session/firing.ts';
import { sessionQueuesOf } from '#core/engine/session/runner.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { withDeadline } from '#core/workspace/changes.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { deciderOf } from '#core/workspace/settings/decider.ts';
import { addressed } from '../automation/requests.ts';

/** What a program may ask for with any input. */
export interface Terms {
  /** The same input under the same key is taken once. */
  key?: string;
  /** Where to post the outcome when the turn ends. */
  callback?: string;
  /** How long to wait for the session to park or finish. */
  waitMs: number | 'unlimited';
}

export interface Receipt {
  sessionId: string;
  duplicate: boolean;
  /** Absent while the session is still running. */
  outcome?: Outcome;
}

type Message = Omit<Sending, 'origin' | 'workflow'> & { workflow?: string };

/** As `send`, but an input that cannot start the workflow is refused, and leaves no session. */
export async function sendFromProgram(
  workspace: Workspace,
  principal: Principal,
  given: Message,
  terms: Terms,
): Promise<Receipt> {
  const workflow = given.workflow ?? (await findSummary(workspace, given.session ?? ''))?.workflow;
  if (workflow === undefined) throw unknownSession(given.session ?? '');
  const scope = scopeOf(principal, workflow, terms);
  const { trigger, variables = {} } = given;
  const found = addressed(workspace, `api-${scope}`, { workflow, trigger, variables, message: '' });
  const session = given.session ?? found.session;
  const sending = { ...given, workflow, session, message: given.message ?? found.request.message };
  return once(workspace, session, `api:${scope}:${digestOf(given, terms)}`, terms, async (firing) => {
    await checkSending(workspace, session, sending);
    return send(workspace, { ...sending, firing, origin: 'api', by: deciderOf(workspace.core, principal) });
  });
}

export function deliverFromProgram(
  workspace: Workspace,
  principal: Principal,
  { session, ...delivery }: Firing & { session: string; request?: string },
  terms: Terms,
): Promise<Receipt> {
  const id = `api:${scopeOf(principal, session, terms)}:${digestOf(delivery, terms)}`;
  return once(workspace, session, id, terms, (firing) =>
    sessionsOf(workspace).enter(session, (runner) => planDelivery(runner, delivery), { firing, source: 'api' }),
  );
}

/** One caller's key never meets another's. */
function scopeOf({ name }: Principal, subject: string, { key = randomUUID() }: Terms): string {
  return sha256(JSON.stringify([name, subject, key])).slice(0, 24);
}

function digestOf({ files = {}, ...rest }: Firing, { callback }: Terms): string {
  const hashes = Object.entries(files).map(([variable, { name, content }]) => [variable, [name, sha256(content)]]);
  return sha256(canonicalJson([rest, Object.fromEntries(hashes), callback])).slice(0, 16);
}

/** Enters an input unless the journal shows that the session has had it. `firing` ends in the input's digest. */
async function once(
  workspace: Workspace,
  sessionId: string,
  firing: string,
  { key, callback, waitMs }: Terms,
  enter: (firing: string) => Promise<AcceptedInput>,
): Promise<Receipt> {
  const accepted = await sessionQueuesOf(workspace).run(sessionId, async () => {
    const mayHaveHadIt = key !== undefined && (await findSummary(workspace, sessionId));
    const scope = firing.replace(/\w+$/, '');
    const sameKey = ({ firings }: Session): string | undefined => firings.values().find((had) => had.startsWith(scope));
    const had = mayHaveHadIt && (await lookAtSession(workspace, sessionId, sameKey));
    if (had === firing) return undefined;
    if (had) throw new SignalboxError('key-reused', 'This idempotency key was used with another request.');
    if (callback !== undefined)
      await (await import('../notify/callbacks.ts')).expectCallback(workspace, sessionId, firing, callback);
    // Another process may have been quicker.
    return enter(firing).catch(ignoring(['firing-repeated']));
  });
  const receipt = { sessionId, duplicate: !accepted };
  if (waitMs === 0) return receipt;

  const outcome = await withDeadline(waitMs, (signal) => {
    const journalled = (): Promise<Outcome | undefined> => awaitOutcome(workspace, sessionId, { signal, firing });
    if (!accepted || workspace.machine) return journalled();
    const late = new Promise<undefined>((resolve) => signal.addEventListener('abort', () => resolve(undefined)));
    // Whoever cancelled the turn, in this process or another, has written how it ended.
    const ending = accepted.outcome.catch((error: unknown) =>
      ['cancelled', 'conflict'].includes(codeOf(error) ?? '') ? journalled() : Promise.reject(error),
    );
    return Promise.race([ending, late]);
  });
  return { ...receipt, outcome };
}
