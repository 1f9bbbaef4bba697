import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Core } from '#core/workspace/core.ts';

export const REMOTE_FILE = 'remote.json';

/** False for nearly everyone, who then loads nothing more of this folder. A project's files have no say in it. */
export function mayHaveRemote({ env, home }: Core): boolean {
  return env.ARTIFACTIZE_REMOTE ? env.ARTIFACTIZE_REMOTE !== 'off' : existsSync(join(home, REMOTE_FILE));
}
