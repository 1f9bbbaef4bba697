import { createHmac } from 'node:crypto';
import { describeFailure, retryAfterMs } from '#core/platform/network/failures.ts';
import { USUAL_HEADERS } from '#core/platform/network/fetch.ts';
import { networkOf } from '#core/platform/network/network.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { Undelivered } from './undelivered.ts';

const ANSWER_MS = 20_000;
/** The receiver refuses this message, and not the sender or the moment. */
const FINAL_STATUSES = [400, 410, 413, 422];

/** One attempt to post JSON. Throws `Undelivered` unless the answer is a 2xx. */
export async function postJson(
  workspace: Workspace,
  url: string,
  json: string,
  more: Record<string, string> = {},
): Promise<void> {
  workspace.requireTrust('send notifications');
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? '')) throw new Undelivered(workspace, 'its address is no URL');
  const response = await networkOf(workspace.core)
    .send(url, {
      method: 'POST',
      headers: { ...USUAL_HEADERS, 'content-type': 'application/json', ...more },
      body: [Buffer.from(json)],
      signal: AbortSignal.any([workspace.closing, AbortSignal.timeout(ANSWER_MS)]),
    })
    .catch((error: unknown) => {
      throw new Undelivered(workspace, describeFailure(error));
    });
  response.on('error', () => {}).resume();
  const { statusCode = 0, headers } = response;
  if (statusCode >= 200 && statusCode < 300) return;
  throw new Undelivered(workspace, `the server answered HTTP ${statusCode}`, {
    isFinal: FINAL_STATUSES.includes(statusCode),
    retryAfterMs: retryAfterMs(headers['retry-after']),
  });
}

/** The headers of the Standard Webhooks scheme. A secret is `whsec_` and base64, or any other text as it is. */
export function signatureHeaders(secret: string, id: string, json: string): Record<string, string> {
  const key = secret.startsWith('whsec_') ? Buffer.from(secret.slice('whsec_'.length), 'base64') : secret;
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.${json}`).digest('base64');
  return { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': `v1,${signature}` };
}
