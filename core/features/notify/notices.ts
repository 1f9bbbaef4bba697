import { journalOf } from '#core/adapters/journal/open.ts';
import { outboxStoreOf } from '#core/adapters/notify/store.ts';
import type { NotifyTable, Occasion } from '#core/domain/access/notify-table.ts';
import { durationMs } from '#core/domain/basics/duration.ts';
import { escalatedTo, isAmong, judgeDecider, type Standing } from '#core/domain/kernel/deciders.ts';
import { type Park, titleOf } from '#core/domain/session/parks.ts';
import { standingApprovals } from '#core/domain/session/progress.ts';
import { standingOf, standingOfSignOff } from '#core/domain/session/standing.ts';
import { headlineOf } from '#core/engine/session/announce.ts';
import { type Config, configOf } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { waitingSignOffs } from '../inbox/sign-offs.ts';
import { listPeople, type Person } from '../people/people.ts';
import { publicLink } from '../people/public-link.ts';
import type { Notice } from './formats.ts';
import { messageOf } from './outbox.ts';

/** Well within the time for which the outbox remembers what it sent. */
const FAILURE_NEWS_MS = 7 * 24 * 3_600_000;

const LONG_OUTAGE_MS = 15 * 60_000;

export interface News extends Omit<Notice, 'link'> {
  /** Names the event. Whatever is raised again under it reaches nobody twice. */
  id: string;
  /** What the link opens, such as `#/sessions/abc`. */
  route: string;
  /** When it happened. A channel that was added later is not told. */
  at?: number;
  /** Who is mailed, besides a channel's `to`. Without it, the admins of a channel that has no `to`. */
  isFor?: (person: Person) => boolean;
}

/** Puts news in the outbox, for each channel that wants it and each of its readers. */
export async function raise(workspace: Workspace, news: readonly News[]): Promise<void> {
  const { core, id: workspaceId } = workspace;
  const channels = Object.entries((await configOf(workspace)).notify);
  const store = outboxStoreOf(workspace);
  const people = channels.some(([, { smtp }]) => smtp) && news.length > 0 ? await listPeople(core) : [];
  const base = await publicLink(core, '');
  // A command first meets a new channel as it ends, and must still tell it of what it did.
  const unwatchedMs = core.host.kind === 'cli' ? process.uptime() * 1000 : 5000;
  const sinces = await Promise.all(channels.map(([name]) => store.sinceOf(name, Math.floor(Date.now() - unwatchedMs))));
  const messages = channels.flatMap(([channel, table], index) => {
    const since = sinces[index]!;
    return news.flatMap(({ id, route, at = since, isFor, ...rest }) => {
      if (at < since || !wants(table, rest)) return [];
      const notice = { ...rest, link: base && `${base}${route}?workspace=${workspaceId}` };
      const isReader = isFor ?? (({ role }: Person): boolean => !table.to && role === 'admin');
      const addresses = [...(table.to ?? []), ...people.filter(isReader).flatMap(({ email }) => email ?? [])];
      const recipients = table.smtp ? addresses.map((address) => address.toLowerCase()) : [''];
      return recipients.map((recipient) => messageOf(workspace, id, { channel, recipient }, notice));
    });
  });
  await store.add(messages, Date.now());
}

function wants({ on, workflows }: NotifyTable, { occasion, workflow }: Omit<Notice, 'link'>): boolean {
  return (!on || on.includes(occasion)) && (!workflows || workflows.includes(workflow ?? ''));
}

/** Something that waits for a person. */
export interface Waiting {
  standing: Standing;
  about: Pick<News, 'headline' | 'title' | 'workflow' | 'session'> & { request: string };
  park?: Park;
}

export async function waitingIn(workspace: Workspace, { decisions }: Config, now: number): Promise<Waiting[]> {
  const requests = (await journalOf(workspace).openRequests()).flatMap(({ session, park }): Waiting[] => {
    const [headline, { workflow }] = [headlineOf(park), park];
    if (!headline) return [];
    const about = { headline, title: `${titleOf(park)} (${workflow})`, workflow, session, request: park.id };
    return [{ standing: standingOf(decisions, park, now), about, park }];
  });
  const signOffs = (await waitingSignOffs(workspace)).map((signOff) => ({
    standing: standingOfSignOff(decisions, signOff, now),
    about: { headline: 'Waiting for a sign-off', title: `${signOff.title} (${signOff.evalId})`, request: signOff.id },
  }));
  return [...requests, ...signOffs];
}

/** All that there is to say about a request by now. After a long sleep that is one reminder, not each that was missed. */
export function newsOfRequest({ standing, about, park }: Waiting): News[] {
  const { request } = about;
  const { approvals = [], handedOver } = park?.progress ?? {};
  const done = standingApprovals(park?.progress).map(({ by }) => by);
  const news: News[] = [];
  /** Tells those of `only` who may decide and have not. */
  function tell(event: string, occasion: Occasion, headline: string, only?: readonly string[], when = standing): void {
    const isFor = (person: Person): boolean =>
      judgeDecider(when, { kind: 'person', ...person }).kind === 'allow' &&
      !isAmong(done, { name: person.name }) &&
      (!only || isAmong(only, person));
    news.push({ ...about, id: `${request} ${event}`, route: `#/inbox/${request}`, occasion, headline, isFor });
  }

  tell('asked', 'waiting', about.headline, undefined, { ...standing, waitedMs: 0 });
  const voided = approvals.filter((each) => each.voided).map(({ by }) => by);
  if (voided.length > 0) tell(`voided ${voided.length}`, 'waiting', 'Changed since it was approved', voided);
  if (handedOver)
    tell(`handed ${handedOver.at}`, 'waiting', `${handedOver.by} handed this to ${handedOver.to}`, [handedOver.to]);
  const reminders = Math.floor(standing.waitedMs / durationMs(standing.rule.remind_after ?? ''));
  if (reminders > 0) tell(`reminder ${reminders}`, 'overdue', 'Still waiting');
  const escalated = escalatedTo(standing);
  if (escalated.length > 0) tell('escalated', 'overdue', 'Overdue, and escalated', escalated);
  return news;
}

/** The reason of a failure may quote the session's data, so it stays behind the link. */
export async function newsOfFailures(workspace: Workspace, now: number): Promise<News[]> {
  const failed = await journalOf(workspace).list({ statuses: ['failed', 'rejected'], since: now - FAILURE_NEWS_MS });
  // What is tried again is no failure yet. An outage that lasts is told once, for all its sessions.
  const since = failed.reduce((first, { stop }) => (stop?.retryAt ? Math.min(first, stop.since) : first), now);
  const outage: News = {
    id: `outage ${since}`,
    occasion: 'failed',
    headline: 'An outage is holding up sessions',
    title: 'They go on when the provider is back',
    route: '#/inbox',
  };
  const ended = failed
    .filter(({ stop }) => stop?.retryAt === undefined)
    .filter(({ origin, exit }) => origin !== 'import' && !(exit?.success === false && exit.code === 'turn-cancelled'))
    .map(({ sessionId: session, workflow, workflowState, updatedAt: at, exit }): News => {
      const isCap = exit?.success === false && exit.code === 'spending-cap';
      return {
        id: `${session} failed ${at}`,
        occasion: isCap ? 'cap' : 'failed',
        headline: isCap ? 'A session has hit its spending cap' : 'A session has failed',
        title: `${workflowState} (${workflow})`,
        route: `#/sessions/${encodeURIComponent(session)}`,
        workflow,
        session,
        at,
      };
    });
  return now - since > LONG_OUTAGE_MS ? [...ended, outage] : ended;
}
