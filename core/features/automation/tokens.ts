import { randomBytes, timingSafeEqual } from 'node:crypto';
import { storeOf } from '#core/adapters/automation/store.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { Webhook } from '#core/workspace/config/config.ts';
import { environmentOf } from '#core/workspace/config/environment.ts';
import type { Workspace } from '#core/workspace/core.ts';

const MIN_TOKEN_LENGTH = 16;

/** Replaces a webhook's token. Only its hash is kept, so this is the one time that it can be shown. */
export async function makeToken(workspace: Workspace, name: string): Promise<string> {
  const token = randomBytes(24).toString('base64url');
  await storeOf(workspace).setTokenHash(name, sha256(token));
  workspace.changed('automation');
  return token;
}

/** Why a webhook refuses every request, if it does. */
export async function tokenProblem(workspace: Workspace, name: string, webhook: Webhook): Promise<string | undefined> {
  if (webhook.signature)
    return signingSecret(workspace, webhook)
      ? undefined
      : `Set ${webhook.secret_env} to the sender's signing secret, in the environment or in .env.`;
  if (await expectedHash(workspace, name, webhook)) return undefined;
  return webhook.token_env
    ? `Set ${webhook.token_env} to a token of at least ${MIN_TOKEN_LENGTH} characters, in the environment or in .env.`
    : 'It has no token on this computer. Make one in Settings.';
}

/** Empty while it is unset. */
export function signingSecret(workspace: Workspace, { secret_env = '' }: Webhook): string {
  return environmentOf(workspace)[secret_env]?.trim() ?? '';
}

export async function isToken(workspace: Workspace, name: string, webhook: Webhook, offered: string): Promise<boolean> {
  const expected = await expectedHash(workspace, name, webhook);
  return expected !== undefined && timingSafeEqual(Buffer.from(expected), Buffer.from(sha256(offered)));
}

async function expectedHash(workspace: Workspace, name: string, { token_env }: Webhook): Promise<string | undefined> {
  if (!token_env) return storeOf(workspace).tokenHash(name);
  const token = environmentOf(workspace)[token_env]?.trim() ?? '';
  return token.length >= MIN_TOKEN_LENGTH ? sha256(token) : undefined;
}
