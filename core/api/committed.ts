import type { Entry } from '#core/domain/session/events.ts';
import { lastCommitOf } from '#core/engine/session/commit.ts';
import { maskedValue } from '#core/platform/masks.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Core, Workspace } from '#core/workspace/core.ts';

/**
 * Call it as a commit is announced. What it gives has that entry as `sessions.entries` would, with no reading of the
 * journal, or nothing if another entry is asked for.
 */
export function noteLastCommit(
  core: Core,
): (workspace: Workspace, session: string, seq: number) => Entry[] | undefined {
  const { session: committed, entry } = lastCommitOf(core);
  return (workspace, session, seq) =>
    committed === session && entry?.seq === seq ? [maskedValue(entry, secretsOf(workspace).masks.seal)] : undefined;
}
