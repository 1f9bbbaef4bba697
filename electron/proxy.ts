import { session } from 'electron';

/** Chromium follows the system's settings, a PAC script included, and answers as such a script does. */
export async function systemProxyFor(url: string): Promise<string | undefined> {
  const choices = await session.defaultSession.resolveProxy(url);
  const [, kind, address] = /\b(PROXY|HTTPS|DIRECT)\b *([^\s;]*)/.exec(choices) ?? [];
  return address ? `${kind === 'HTTPS' ? 'https' : 'http'}://${address}` : undefined;
}
