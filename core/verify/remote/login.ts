import * as z from 'zod';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { isLoopback } from '#core/domain/resources/urls.ts';
import { service } from '#core/platform/scope.ts';
import type { Core } from '#core/workspace/core.ts';
import { keysOf } from '#core/workspace/settings/keys.ts';
import { SettingsFile } from '#core/workspace/settings/settings-file.ts';
import { type Identity, type Remote, RemoteClient } from './client.ts';
import { REMOTE_FILE } from './open.ts';

const KEY_NAME = 'Team store';

export const shareLevel = z.enum(['summary', 'full']);
const stored = z.object({ url: z.string().optional(), share: shareLevel.optional() });

const fileOf = service((core: Core) => new SettingsFile<z.output<typeof stored>>(core, REMOTE_FILE, {}, () => stored));

function addressOf(text: string): { url: string; origin: string } {
  const url = URL.parse(text.trim());
  const isSafe = url && (url.protocol === 'https:' || (url.protocol === 'http:' && isLoopback(url.href)));
  if (!isSafe || url.username || url.password || url.search || url.hash)
    throw new SignalboxError(
      'usage',
      "A team store's address is https://host, or plain HTTP on loopback, with no user or query.",
    );
  return { url: url.href.replace(/\/+$/, ''), origin: url.origin };
}

/** The store that the environment names, or else the one that was logged in to. */
export function clientOf(core: Core): RemoteClient | undefined {
  const { ARTIFACTIZE_REMOTE: named, ARTIFACTIZE_REMOTE_TOKEN: given, ARTIFACTIZE_REMOTE_SHARE: level } = core.env;
  const saved = fileOf(core).read();
  const address = named || saved.url;
  if (!address || address === 'off') return undefined;
  const { url, origin } = addressOf(address);
  const token = given?.trim() || keysOf(core).get(KEY_NAME, origin);
  if (!token)
    throw new SignalboxError(
      'remote-refused',
      `There is no token for ${origin}. Set ARTIFACTIZE_REMOTE_TOKEN, or run "signalbox remote login".`,
    );
  const share = shareLevel.safeParse(level || (url === saved.url && saved.share) || 'summary').data;
  if (!share) throw new SignalboxError('usage', 'ARTIFACTIZE_REMOTE_SHARE is "summary" or "full".');
  return new RemoteClient(core, { url, token, share });
}

/** Nothing is kept unless the store knows the token. */
export async function logIn(core: Core, remote: Remote): Promise<Identity & { url: string }> {
  const { url, origin } = addressOf(remote.url);
  const identity = await new RemoteClient(core, { ...remote, url }).whoAmI();
  await keysOf(core).set(KEY_NAME, origin, remote.token);
  await fileOf(core).update(() => ({ url, share: remote.share }));
  return { url, ...identity };
}

export async function logOut(core: Core): Promise<void> {
  await keysOf(core).remove(KEY_NAME);
  await fileOf(core).update(() => ({}));
}
