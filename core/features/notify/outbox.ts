import { sendMail } from '#core/adapters/notify/mail.ts';
import { postJson, signatureHeaders } from '#core/adapters/notify/post.ts';
import { type Message, type NewMessage, outboxStoreOf, type Route } from '#core/adapters/notify/store.ts';
import { credentialIn, Undelivered } from '#core/adapters/notify/undelivered.ts';
import type { NotifyTable } from '#core/domain/access/notify-table.ts';
import { type JsonObject, parseJson } from '#core/domain/basics/json.ts';
import { getOrMake } from '#core/domain/basics/maps.ts';
import { maskedValue } from '#core/platform/masks.ts';
import { service } from '#core/platform/scope.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { configOf } from '#core/workspace/config/config.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { publicLink } from '../people/public-link.ts';
import { digestOf, mailText, type Notice, slackMessage, teamsMessage } from './formats.ts';

const MINUTE_MS = 60_000;
/** After `count` messages within `withinMs`, a reader gets one digest every `everyMs`. */
const BURST = { count: 3, withinMs: 10 * MINUTE_MS, everyMs: 2 * MINUTE_MS };
const RETRY = { firstMs: 2000, longestMs: 60 * MINUTE_MS, forMs: 3 * 24 * 60 * MINUTE_MS };
/** The channel of posts that name their own address, which is then their recipient. No table can have this name. */
const CALLBACK = '\u0001callback';

interface Callback {
  secretEnv: string;
  body: JsonObject;
}

/** Stores a signed post to `url`, which is then sent and retried as notifications are. An `id` is sent once. */
export function addCallback(
  workspace: Workspace,
  { id, url, ...callback }: Callback & { id: string; url: string },
): Promise<void> {
  const recipient = secretsOf(workspace).masks.seal(url);
  return outboxStoreOf(workspace).add(
    [messageOf(workspace, id, { channel: CALLBACK, recipient }, callback)],
    Date.now(),
  );
}

export function messageOf(workspace: Workspace, id: string, route: Route, content: Notice | Callback): NewMessage {
  return {
    ...route,
    id: `msg_${sha256(JSON.stringify([id, route.channel, route.recipient])).slice(0, 32)}`,
    content: JSON.stringify(maskedValue(content, secretsOf(workspace).masks.redact)),
    request: 'request' in content ? content.request : undefined,
  };
}

/** The work under way on each route. A slow server holds up no other. */
const sendingOf = service((_workspace: Workspace) => new Map<string, Promise<void>>());

/** Sends what is due, at least once each. A message about a request that no longer waits is dropped. */
export async function sendDue(workspace: Workspace, openRequests: () => Promise<Set<string>>): Promise<void> {
  const sending = sendingOf(workspace);
  const routes = await outboxStoreOf(workspace).dueRoutes(Date.now());
  await Promise.all(
    routes.map((route) => {
      const key = JSON.stringify(route);
      return getOrMake(sending, key, () =>
        sendAlong(workspace, route, openRequests).finally(() => sending.delete(key)),
      );
    }),
  );
}

async function sendAlong(workspace: Workspace, route: Route, openRequests: () => Promise<Set<string>>): Promise<void> {
  const store = outboxStoreOf(workspace);
  const table: NotifyTable | undefined =
    route.channel === CALLBACK
      ? { webhook: secretsOf(workspace).masks.unseal(route.recipient) }
      : (await configOf(workspace)).notify[route.channel];
  // A program gets each message by itself, and at once.
  const isProgram = table?.webhook !== undefined;
  if (!isProgram && isResting(await store.lastSent(route, BURST.count))) return;
  let open: Set<string> | undefined;
  do {
    const claimed = await store.claim(route, Date.now(), isProgram ? 1 : undefined);
    if (claimed.length === 0) return;
    // Read again for one that is missing, which may only be newer.
    if (claimed.some(({ request }) => request && !open?.has(request))) open = await openRequests();
    const { wanted = [], stale = [] } = Object.groupBy(claimed, ({ request }) =>
      table && (!request || open?.has(request)) ? 'wanted' : 'stale',
    );
    await store.settle(stale, {});
    if (!table || wanted.length === 0) continue;
    try {
      await deliver(workspace, table, wanted);
      await store.settle(wanted, { sentAt: Date.now() });
    } catch (error) {
      if (!(error instanceof Undelivered)) throw error;
      workspace.closing.throwIfAborted();
      return store.settle(wanted, { error: error.message, dueAt: nextAttemptAt(wanted.at(-1)!, error) });
    }
  } while (isProgram);
}

function isResting(sentAt: number[]): boolean {
  const ages = sentAt.map((time) => Date.now() - time).filter((age) => age >= 0 && age < BURST.withinMs);
  return ages.length === BURST.count && ages[0]! < BURST.everyMs;
}

function nextAttemptAt({ attempts, addedAt }: Message, { isFinal, retryAfterMs = 0 }: Undelivered): number | undefined {
  if (isFinal || Date.now() - addedAt > RETRY.forMs) return undefined;
  return Date.now() + Math.min(Math.max(RETRY.firstMs * 2 ** attempts, retryAfterMs), RETRY.longestMs);
}

async function deliver(workspace: Workspace, table: NotifyTable, messages: Message[]): Promise<void> {
  const { id, recipient, channel, content, addedAt } = messages.at(-1)!;
  if (table.webhook) {
    const { secretEnv, body } =
      channel === CALLBACK
        ? parseJson<Callback>(content)
        : { secretEnv: table.secret_env ?? '', body: eventOf(parseJson(content), addedAt) };
    const json = JSON.stringify(body);
    return postJson(workspace, table.webhook, json, signatureHeaders(credentialIn(workspace, secretEnv), id, json));
  }
  const notices = messages.map((message) => parseJson<Notice>(message.content));
  const digest = digestOf(notices, await publicLink(workspace.core, '#/inbox'));
  if (table.smtp)
    return sendMail(workspace, table, { id, to: recipient, subject: digest.subject, text: mailText(digest) });
  const url = credentialIn(workspace, table.slack_env ?? table.teams_env ?? '');
  return postJson(workspace, url, JSON.stringify(table.slack_env ? slackMessage(digest) : teamsMessage(digest)));
}

function eventOf({ occasion, ...data }: Notice, at: number): object {
  return { type: occasion, timestamp: new Date(at).toISOString(), data };
}

/** What has kept messages from going out lately, a sentence for each route. */
export async function outboxProblems(workspace: Workspace): Promise<string[]> {
  const failures = await outboxStoreOf(workspace).failures(Date.now() - RETRY.forMs);
  return failures.map(({ channel, recipient, error, dueAt }) => {
    const what =
      channel === CALLBACK
        ? `A callback to ${URL.parse(recipient)?.host}`
        : `notify.${channel}${recipient && ` to ${recipient}`}`;
    return `${what} was not sent: ${error}. ${dueAt ? 'It will be tried again.' : 'It was given up.'}`;
  });
}
