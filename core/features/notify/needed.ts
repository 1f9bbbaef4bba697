import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Config, readConfig } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { originalOf } from '#core/workspace/place.ts';
import { sessionsFolderOf } from '#core/workspace/sessions-folder.ts';

/** Whether a folder can have a deadline to keep or a message to send. */
export function needsFollowUp(workspace: Workspace, { notify, callbacks, decisions }: Config): boolean {
  return (
    Object.keys({ ...notify, ...callbacks }).length > 0 ||
    Object.values(decisions).some(({ expire }) => expire) ||
    existsSync(join(sessionsFolderOf(workspace), '.journal', 'outbox.db'))
  );
}

/** For a process that is about to end: one look, and one attempt at what is due. A copy leaves that to its original. */
export async function notifyOnce(workspace: Workspace): Promise<void> {
  if (originalOf(workspace) || !needsFollowUp(workspace, (await readConfig(workspace)).config)) return;
  const followUp = (await import('./follow-up.ts')).followUpOf(workspace);
  await followUp.lookNow();
  await followUp.send();
}
