import { createHmac, randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export interface OwnerCredentials {
  key: string;
  nonce: string;
  token: string;
}

const random = (): string => randomBytes(32).toString('base64url');

/**
 * The token is new at each start, yet a tab that was open before can work it out: it is made from a `key`, which a
 * connected tab holds in memory, a public `nonce`, and the port. Whoever takes the port meanwhile learns nothing of use.
 */
export function credentialsFor(home: string, port: number): OwnerCredentials {
  const [key, nonce] = [keptKey(home), random()];
  return { key, nonce, token: createHmac('sha256', key).update(`${nonce}:${port}`).digest('hex') };
}

function keptKey(home: string): string {
  const path = join(home, 'serve.key');
  try {
    mkdirSync(home, { recursive: true });
    writeFileSync(path, random(), { flag: 'wx', mode: 0o600 });
  } catch {
    // It is there already, or the state directory cannot be written.
  }
  try {
    return /^[\w-]{43}$/.exec(readFileSync(path, 'utf8'))?.[0] ?? random();
  } catch {
    return random();
  }
}
