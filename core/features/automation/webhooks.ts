import { randomUUID } from 'node:crypto';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { storeOf, type Waiting } from '#core/adapters/automation/store.ts';
import { hasCode, messageOf } from '#core/domain/basics/errors.ts';
import { isObject } from '#core/domain/basics/json.ts';
import type { Outcome } from '#core/domain/session/outcome.ts';
import { maskedValue } from '#core/platform/masks.ts';
import { withDeadline } from '#core/workspace/changes.ts';
import { configOf, type Webhook } from '#core/workspace/config/config.ts';
import { redactorOf, secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { slackEscaped } from '../notify/formats.ts';
import { readBody } from './bodies.ts';
import { decoded, firingId, type FiringRequest, sealedFiring } from './firings.ts';
import { inputsOf, type Payload, payloadOf } from './payloads.ts';
import { addressed } from './requests.ts';
import { deliveryKey, signatureIssue } from './signatures.ts';
import { isToken, signingSecret } from './tokens.ts';

type Answer = [status: number, body?: object];

interface FiringReceipt {
  id: string;
  sessionId: string;
  duplicate: boolean;
}

const DEFAULT_MAX_BYTES = 1_000_000;
const MAX_WAITING = 1000;
const DEFAULT_WAIT_S = 30;
/** Slack shows an error after three seconds. */
const SLACK_WAIT_S = 2.5;

class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function webhookPath(name: string): string {
  return `/hooks/${encodeURIComponent(name)}`;
}

export function webhookUrl(port: number, name: string): string {
  return `http://127.0.0.1:${port}${webhookPath(name)}`;
}

/** Answers one request. By the time it is accepted, its firing is on disk; `launch` is then called. */
export async function answerWebhook(
  workspace: Workspace,
  request: IncomingMessage,
  response: ServerResponse,
  launch: (firing: Waiting) => void,
): Promise<void> {
  const left = new AbortController();
  response.once('close', () => left.abort());
  const [status, body] = await take(workspace, request, launch, left.signal).catch(refusalOf);
  response.writeHead(status, {
    ...(body && { 'content-type': 'application/json' }),
    ...(status >= 400 && { connection: 'close' }),
  });
  response.end(body && `${JSON.stringify(body)}\n`);
}

function refusalOf(error: unknown): Answer {
  if (error instanceof Refusal) return [error.status, { error: error.message }];
  if (hasCode(error, ['invalid-request'])) return [400, { error: messageOf(error) }];
  if (hasCode(error, ['too-large'])) return [413, { error: messageOf(error) }];
  return [503, { error: 'Signalbox cannot take the request now. Its Settings page says why.' }];
}

async function take(
  workspace: Workspace,
  request: IncomingMessage,
  launch: (firing: Waiting) => void,
  left: AbortSignal,
): Promise<Answer> {
  const { headers } = request;
  const [name, webhook] = await authorise(workspace, request);
  const { signature: sender } = webhook;
  const body = await readBody(request, webhook.max_bytes ?? DEFAULT_MAX_BYTES);
  const forged = sender && signatureIssue(sender, signingSecret(workspace, webhook), headers, body);
  if (forged) throw new Refusal(401, forged);

  const payload = await payloadOf(workspace, webhook, headers, body);
  const greeting = greetingFor(webhook, headers, payload);
  if (greeting) return greeting;
  const key = sender
    ? deliveryKey(sender, headers, body, payload.value)
    : request.headersDistinct['idempotency-key']?.[0] || randomUUID();
  const { id, ...accepted } = await accept(workspace, name, webhook, headers, payload, key);
  if (!accepted.duplicate) launch({ id, kind: 'webhook', name, session: accepted.sessionId });

  const outcome = await outcomeFor(workspace, webhook, { id, ...accepted }, left);
  // Slack takes only 200, and shows the body to whoever typed the command.
  if (sender === 'slack') return [200, outcome && { text: slackEscaped(outcome.reply) }];
  if (outcome) return [200, outcome];
  return [accepted.duplicate && webhook.respond !== 'wait' ? 200 : 202, accepted];
}

async function authorise(
  workspace: Workspace,
  { headers, method, socket, url = '' }: IncomingMessage,
): Promise<[string, Webhook]> {
  const path = URL.parse(url, 'http://127.0.0.1')?.pathname;
  if (!workspace.trusted) throw new Refusal(403, 'The folder is not trusted.');
  const found = Object.entries((await configOf(workspace)).webhooks).find(
    ([name]) => new URL(webhookUrl(1, name)).pathname === path,
  );
  const isSigned = found?.[1].signature !== undefined;

  // A web page can reach loopback, by its address or by a name that it points there. A sender's tunnel has such a name.
  const hosts = ['127.0.0.1', 'localhost'].map((host) => `${host}:${socket.localPort}`);
  // A server on several machines takes webhooks at its own address, and has checked that.
  if (!isSigned && !workspace.machine && !hosts.includes(headers.host?.toLowerCase() ?? ''))
    throw new Refusal(403, `The Host header must be ${hosts[0]}.`);
  if (headers.origin !== undefined) throw new Refusal(403, 'Requests from web pages are refused.');

  const token = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? '';
  if (!found || !(isSigned || (await isToken(workspace, ...found, token)))) {
    throw new Refusal(401, 'No webhook has this address and token. Send the token as "Authorization: Bearer <token>".');
  }
  if (method !== 'POST') throw new Refusal(405, 'Use POST.');
  return found;
}

/** The answer to a request with which a sender only checks the address. */
function greetingFor({ signature }: Webhook, headers: IncomingHttpHeaders, { value }: Payload): Answer | undefined {
  if (signature === 'github' && headers['x-github-event'] === 'ping') return [200, { ping: 'ok' }];
  if (signature !== 'slack' || !isObject(value)) return undefined;
  if (value.type === 'url_verification') return [200, { challenge: value.challenge }];
  return value.ssl_check === undefined ? undefined : [200];
}

async function accept(
  workspace: Workspace,
  name: string,
  webhook: Webhook,
  headers: IncomingHttpHeaders,
  payload: Payload,
  key: string,
): Promise<FiringReceipt> {
  const { workflow, trigger, message = `The webhook "${name}" was called.` } = webhook;
  const id = firingId('webhook', name, key);
  const { digest } = payload;
  const inputs = inputsOf(webhook, headers, payload);
  const { session, request } = addressed(workspace, id, { workflow, trigger, message, ...inputs });

  const store = storeOf(workspace);
  if (!(await store.findFiring(id))) await refuseUnfit(workspace, session, request);
  const firing = sealedFiring(workspace, { id, kind: 'webhook', name, dueAt: Date.now(), digest, session, request });
  const first = await store.admitFiring(firing, MAX_WAITING);
  if (first === 'added') return { id, sessionId: session, duplicate: false };
  if (first === 'full') throw new Refusal(429, `${MAX_WAITING} requests are waiting already. Try again later.`);
  // A sender that signs may word its retry differently.
  if (first.digest !== digest && !webhook.signature)
    throw new Refusal(409, 'This Idempotency-Key was used with another body.');
  return { id, sessionId: first.session, duplicate: true };
}

/** Only the body's faults are the sender's. While the workflow has one, the firing is stored and waits. */
async function refuseUnfit(workspace: Workspace, session: string, request: FiringRequest): Promise<void> {
  const { checkSending } = await import('#core/engine/inputs/send.ts');
  try {
    await checkSending(workspace, session, { ...request, files: decoded(request.attachments) });
  } catch (error) {
    if (hasCode(error, ['invalid-variable', 'usage'])) throw new Refusal(400, redactorOf(workspace)(messageOf(error)));
  }
}

async function outcomeFor(
  workspace: Workspace,
  { respond, signature, wait_seconds: seconds = signature === 'slack' ? SLACK_WAIT_S : DEFAULT_WAIT_S }: Webhook,
  { id, sessionId }: FiringReceipt,
  left: AbortSignal,
): Promise<Outcome | undefined> {
  if (respond !== 'wait') return undefined;
  const { awaitOutcome } = await import('#core/engine/inputs/outcomes.ts');
  const outcome = await withDeadline(seconds * 1000, (late) =>
    awaitOutcome(workspace, sessionId, { signal: AbortSignal.any([left, late]), firing: id }),
  );
  return maskedValue(outcome, secretsOf(workspace).masks.redact);
}
