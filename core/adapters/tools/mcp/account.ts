import type { ServerSettings } from '#core/workspace/config/mcp-config.ts';
import type { Account } from '../../oauth/account.ts';

/** A remote server may ask for a sign-in, unless its entry gives it a key. */
export function accountOf(name: string, settings: ServerSettings): Account | undefined {
  if (settings.type === 'stdio') return undefined;
  const { url, headers, oauth } = settings;
  if (!oauth && Object.keys(headers).some((header) => /auth|key|token|secret/i.test(header))) return undefined;
  const { grant = 'sign_in', callbackPort: redirectPort, ...client } = oauth ?? {};
  return { of: 'server', name, url, grant, redirectPort, ...client };
}
