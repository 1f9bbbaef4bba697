import { journalOf } from '#core/adapters/journal/open.ts';
import type { Account } from '#core/adapters/oauth/account.ts';
import { beginSignIn } from '#core/adapters/oauth/sign-in.ts';
import { openConnection } from '#core/adapters/tools/http/connection.ts';
import { mcpOf } from '#core/adapters/tools/mcp/servers.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { AccountName } from '#core/domain/session/parks.ts';
import { service } from '#core/platform/scope.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { decideRequest } from '../inbox/request.ts';

/** The sessions that waited for a sign-in, and when they have next stopped. */
interface Resumed {
  sessions: number;
  stopped: Promise<unknown>;
}

interface Attempt {
  controller: AbortController;
  /** Resolves once the person is signed in. */
  finished: Promise<Resumed>;
}

/** The latest attempt for each account. */
const attemptsOf = service((_workspace: Workspace) => new Map<string, Attempt>());
const keyOf = ({ of, name }: AccountName): string => `${of}/${name}`;

/** Gives the page to open. It ends an earlier attempt, whose port it may need. */
export async function startSignIn(workspace: Workspace, named: AccountName): Promise<{ url: string }> {
  const { account, challenge } = await accountOf(workspace, named);
  if (account?.grant !== 'sign_in') throw new SignalboxError('no-sign-in', `"${named.name}" is not one to sign in to.`);
  const attempts = attemptsOf(workspace);
  const earlier = attempts.get(keyOf(named));
  earlier?.controller.abort();
  await earlier?.finished.catch(() => {});

  const controller = new AbortController();
  const signal = AbortSignal.any([controller.signal, workspace.closing]);
  const signIn = await beginSignIn(workspace, account, { challenge, signal });
  const finished = signIn.finished.then(() => goOn(workspace, named));
  // Nobody need be waiting: the browser's tab tells of a failure too.
  finished.catch(() => {});
  attempts.set(keyOf(named), { controller, finished });
  return { url: signIn.url };
}

/** With `wait`, it also waits for the sessions that go on. */
export async function awaitSignIn(
  workspace: Workspace,
  named: AccountName,
  wait: boolean,
): Promise<{ sessions: number }> {
  const attempt = attemptsOf(workspace).get(keyOf(named));
  if (!attempt) throw new SignalboxError('no-sign-in', `No sign-in to "${named.name}" has begun.`);
  const { sessions, stopped } = await attempt.finished;
  if (wait) await stopped;
  return { sessions };
}

async function accountOf(
  workspace: Workspace,
  { of, name }: AccountName,
): Promise<{ account?: Account; challenge?: Response }> {
  return of === 'server'
    ? mcpOf(workspace).signInOf(name)
    : { account: (await openConnection(workspace, name)).account };
}

async function goOn(workspace: Workspace, named: AccountName): Promise<Resumed> {
  // Its card shows why, should it not start.
  if (named.of === 'server')
    await mcpOf(workspace)
      .start(named.name)
      .catch(() => {});
  const waiting = (await journalOf(workspace).openRequests()).filter(
    ({ park }) => park.kind === 'sign-in' && keyOf(park.account) === keyOf(named),
  );
  const goingOn = waiting.map(
    async ({ park }) => (await decideRequest(workspace, { request: park.id, to: 'continue' })).outcome,
  );
  // One may have been answered meanwhile.
  return { sessions: waiting.length, stopped: Promise.allSettled(goingOn) };
}
