import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { storeOf } from '#core/adapters/automation/store.ts';
import { messageOf } from '#core/domain/basics/errors.ts';
import {
  isObject,
  type Json,
  type JsonObject,
  MAX_JSON_DEPTH,
  nestsTooDeep,
  parseJson,
} from '#core/domain/basics/json.ts';
import { variableNameIssue } from '#core/domain/workflow/variables.ts';
import { decode, sha256 } from '#core/platform/storage/files.ts';
import { type Config, configOf } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { addFiring, firingId } from './firings.ts';
import { addressed } from './requests.ts';
import { isToken } from './tokens.ts';

type Webhook = Config['webhooks'][string];

const DEFAULT_MAX_BYTES = 1_000_000;
const MAX_WAITING = 1000;

class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function webhookUrl(port: number, name: string): string {
  return `http://127.0.0.1:${port}/hooks/${encodeURIComponent(name)}`;
}

/** Answers one request. By the time it is accepted, its firing is on disk. */
export async function answerWebhook(
  workspace: Workspace,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const send = (status: number, body: object): void => {
    response.writeHead(status, { 'content-type': 'application/json', ...(status >= 400 && { connection: 'close' }) });
    response.end(`${JSON.stringify(body)}\n`);
  };
  try {
    const [name, webhook] = await authorise(workspace, request);
    const body = await readBody(request, webhook.max_bytes ?? DEFAULT_MAX_BYTES);

    const accepted = accept(workspace, name, webhook, body, request.headersDistinct['idempotency-key']?.[0]);
    send(accepted.duplicate ? 200 : 202, accepted);
  } catch (error) {
    if (error instanceof Refusal) send(error.status, { error: error.message });
    else send(503, { error: 'Signalbox cannot take the request now. Its Settings page says why.' });
  }
}

async function authorise(
  workspace: Workspace,
  { headers, method, socket, url = '' }: IncomingMessage,
): Promise<[string, Webhook]> {
  // A web page can reach loopback, by its address or by a name that it points there.
  const hosts = ['127.0.0.1', 'localhost'].map((host) => `${host}:${socket.localPort}`);
  if (!hosts.includes(headers.host?.toLowerCase() ?? ''))
    throw new Refusal(403, `The Host header must be ${hosts[0]}.`);
  if (headers.origin !== undefined) throw new Refusal(403, 'Requests from web pages are refused.');
  if (!workspace.trusted) throw new Refusal(403, 'The folder is not trusted.');

  const path = URL.parse(url, `http://${hosts[0]}`)?.pathname;
  const found = Object.entries((await configOf(workspace)).webhooks).find(
    ([name]) => new URL(webhookUrl(1, name)).pathname === path,
  );
  const token = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? '';
  if (!found || !isToken(workspace, ...found, token)) {
    throw new Refusal(401, 'No webhook has this address and token. Send the token as "Authorization: Bearer <token>".');
  }
  if (method !== 'POST') throw new Refusal(405, 'Use POST.');
  return found;
}

async function readBody(request: IncomingMessage, maxBytes: number): Promise<Buffer> {
  const tooLarge = new Refusal(413, `The body is larger than the limit of ${maxBytes} bytes.`);
  if (Number(request.headers['content-length']) > maxBytes) throw tooLarge;
  const pieces: Buffer[] = [];
  let bytes = 0;
  for await (const piece of request.iterator({ destroyOnReturn: false })) {
    bytes += piece.length;
    if (bytes > maxBytes) throw tooLarge;
    pieces.push(piece);
  }
  return Buffer.concat(pieces);
}

function accept(
  workspace: Workspace,
  name: string,
  webhook: Webhook,
  body: Buffer,
  key?: string,
): { sessionId: string; duplicate: boolean } {
  const { workflow, trigger, message = `The webhook "${name}" was called.` } = webhook;
  const id = firingId('webhook', name, key || randomUUID());
  const digest = sha256(body);
  const { session, request } = addressed(workspace, id, {
    workflow,
    trigger,
    message,
    variables: variablesIn(body, webhook),
  });

  const store = storeOf(workspace);
  return store.transaction(() => {
    const first = store.findFiring(id);
    if (first && first.digest !== digest) throw new Refusal(409, 'This Idempotency-Key was used with another body.');
    if (first) return { sessionId: first.session, duplicate: true };
    if (store.countWaiting('webhook', name) >= MAX_WAITING)
      throw new Refusal(429, `${MAX_WAITING} requests are waiting already. Try again later.`);
    addFiring(workspace, { id, kind: 'webhook', name, dueAt: Date.now(), digest, session, request });
    return { sessionId: session, duplicate: false };
  });
}

function variablesIn(body: Buffer, { variable }: Webhook): JsonObject {
  if (!isUtf8(body)) throw new Refusal(400, 'The body is not UTF-8 text.');
  let value: Json;
  try {
    value = parseJson(decode(body).trim() || '{}');
  } catch (error) {
    throw new Refusal(400, `The body is not JSON: ${messageOf(error)}`);
  }
  if (nestsTooDeep(value)) throw new Refusal(400, `The body nests more than ${MAX_JSON_DEPTH} levels deep.`);
  if (variable) return { [variable]: value };

  const hint = 'To take any JSON, give the webhook a variable to put it in.';
  if (!isObject(value)) throw new Refusal(400, `The body must be a JSON object of variables. ${hint}`);
  const issue = Object.keys(value).map(variableNameIssue).find(Boolean);
  if (issue) throw new Refusal(400, `${issue}. ${hint}`);
  return value;
}
