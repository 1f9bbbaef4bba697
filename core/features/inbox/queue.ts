import type { RequestRecord } from '#core/adapters/journal/journal.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { may, type Principal } from '#core/domain/access/principal.ts';
import { codeOf, messageOf } from '#core/domain/basics/errors.ts';
import { isAmong } from '#core/domain/kernel/deciders.ts';
import { choicesOf } from '#core/domain/session/choices.ts';
import { headingOfRequest, type RequestHeading } from '#core/domain/session/decided.ts';
import type { Choice, Park } from '#core/domain/session/parks.ts';
import { standingApprovals } from '#core/domain/session/progress.ts';
import { standingOf } from '#core/domain/session/standing.ts';
import type { SignOff } from '#core/verify/sign-off/sign-offs.ts';
import { type Config, readConfig } from '#core/workspace/config/config.ts';
import type { Core, Workspace } from '#core/workspace/core.ts';
import { filtered, isFor, signOffIsFor } from './audience.ts';
import { waitingSignOffs } from './sign-offs.ts';
import { type StoppedGroup, stoppedGroups } from './stopped.ts';

export type ItemKind = RequestHeading['kind'] | 'stopped';

export interface Heading extends Omit<RequestHeading, 'kind'> {
  /** A workspace id. */
  workspace: string;
  kind: ItemKind;
  /** The title of the workflow that asks, in the queue and on an item's screen. */
  sourceTitle?: string;
}

export interface Item extends Heading {
  choices: Choice[];
  /** When the session wakes by itself, if nobody answers first. */
  resumeAt?: string;
  /** For a decision that takes several people. */
  approvals?: { given: number; needed: number };
  /** The caller has done their part. */
  hasApproved?: boolean;
  handedTo?: string;
  /** For the kind `stopped`, which is no request: the sessions that one cause has stopped. */
  stopped?: Pick<StoppedGroup, 'reason' | 'sessions'>;
}

/** Why one workspace's part of a list is missing. */
export interface Problem {
  workspace: string;
  message: string;
}

/** What waits in every open workspace, oldest first. The waits that will end by themselves come last. */
export async function queueOf(core: Core, principal: Principal): Promise<{ items: Item[]; problems: Problem[] }> {
  const { found, problems } = await gather<Item>(core, principal, [
    (workspace) => requestItems(workspace, principal),
    async (workspace) => (await signOffsFor(workspace, principal)).map((signOff) => itemOfSignOff(workspace, signOff)),
    async (workspace) =>
      may(principal, 'operate') ? (await stoppedGroups(workspace)).map((group) => itemOfGroup(workspace, group)) : [],
  ]);
  const items = found.sort(
    (a, b) => Number(!needsPerson(a)) - Number(!needsPerson(b)) || Date.parse(a.askedAt) - Date.parse(b.askedAt),
  );
  return { items, problems };
}

export async function signOffsFor(workspace: Workspace, principal: Principal, runId?: string): Promise<SignOff[]> {
  return filtered(await waitingSignOffs(workspace, runId), (signOff) => signOffIsFor(workspace, signOff, principal));
}

async function requestItems(workspace: Workspace, principal: Principal): Promise<Item[]> {
  // A session that waits for sign-offs is answered by answering those.
  const open = (await journalOf(workspace).openRequests()).filter(({ park }) => park.kind !== 'sign-off');
  const requests = await filtered(open, (request) => isFor(workspace, request, principal));
  if (requests.length === 0) return [];
  const { latestValidWorkflow } = await import('#core/workspace/catalog/workflows.ts');
  const slugs = new Set(requests.map(({ park }) => park.workflow));
  const titles = new Map<string, string | undefined>();
  for (const slug of slugs) titles.set(slug, latestValidWorkflow(workspace, slug)?.title);
  const { decisions } = (await readConfig(workspace)).config;
  return requests.map((request) => ({
    ...headingOf(workspace, request),
    choices: choicesOf(request.park),
    resumeAt: request.park.kind === 'input' ? request.park.resumeAt : undefined,
    ...progressOf(decisions, request.park, principal),
    sourceTitle: titles.get(request.park.workflow),
  }));
}

export function needsPerson(item: Item): boolean {
  return item.resumeAt === undefined && !item.hasApproved;
}

/** Reads each source in each workspace. One that cannot be read is reported, and hides nothing of the others. */
export async function gather<T>(
  core: Core,
  principal: Principal,
  sources: ((workspace: Workspace) => T[] | Promise<T[]>)[],
): Promise<{ found: T[]; problems: Problem[] }> {
  const parts: T[][] = [];
  const problems: Problem[] = [];
  for (const workspace of core.workspaces) {
    for (const read of sources) {
      try {
        workspace.requireFolder();
        parts.push(await read(workspace));
      } catch (error) {
        if (codeOf(error) === undefined) throw error;
        if (codeOf(error) === 'closed') break;
        const message = may(principal, 'read') ? messageOf(error) : 'Ask an administrator to look at the inbox.';
        if (!problems.some((known) => known.workspace === workspace.id && known.message === message))
          problems.push({ workspace: workspace.id, message });
        if (codeOf(error) === 'no-folder') break;
      }
    }
  }
  return { found: parts.flat(), problems };
}

export function headingOf(workspace: Workspace, { park, session, sessionTitle }: RequestRecord): Heading {
  return { ...headingOfRequest(park, session, sessionTitle), workspace: workspace.id };
}

function progressOf(rules: Config['decisions'], park: Park, principal: Principal): Partial<Item> {
  const { approvals: needed = 1 } = standingOf(rules, park, Date.now()).rule;
  const given = standingApprovals(park.progress).map(({ by }) => by);
  const approvals = { given: given.length, needed };
  return {
    ...(needed > 1 && { approvals, hasApproved: isAmong(given, { name: principal.name }) }),
    handedTo: park.progress?.handedOver?.to,
  };
}

function itemOfSignOff(workspace: Workspace, { id, title, target, evalId, createdAt }: SignOff): Item {
  return {
    id,
    workspace: workspace.id,
    kind: 'sign-off',
    title,
    subject: target,
    source: evalId,
    askedAt: createdAt,
    choices: [],
  };
}

function itemOfGroup(workspace: Workspace, { id, since, retryAt, reason, sessions, workflows }: StoppedGroup): Item {
  const count = sessions.length === 1 ? 'A session' : `${sessions.length} sessions`;
  return {
    id,
    workspace: workspace.id,
    kind: 'stopped',
    title: `${count} ${retryAt === undefined ? 'stopped on an error' : 'held up by an outage'}`,
    source: workflows.join(', '),
    askedAt: new Date(since).toISOString(),
    choices: [],
    resumeAt: retryAt === undefined ? undefined : new Date(retryAt).toISOString(),
    stopped: { reason, sessions },
  };
}
