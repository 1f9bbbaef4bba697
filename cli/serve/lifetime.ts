import { SignalboxError } from '#core/domain/basics/errors.ts';
import { pollerOf } from '#core/platform/change-poller.ts';
import { identityOf } from '#core/platform/storage/files.ts';
import type { Core, Workspace } from '#core/workspace/core.ts';
import { log } from '#core/workspace/logging/log.ts';

/** More than this waits unread on stderr, so nobody is reading it. */
const MAX_UNREAD_BYTES = 1_000_000;

/** The first signal to stop, and `hurry` for a second. Ask for it before start-up, so that an early one is not fatal. */
export function stopRequest(): { signal: Promise<string>; hurry: AbortSignal } {
  const { promise: signal, resolve } = Promise.withResolvers<string>();
  const hurry = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.once(name, () => {
      resolve(name);
      if (name === 'SIGTERM') process.once(name, () => hurry.abort());
      else hurry.abort();
    });
  }
  return { signal, hurry: hurry.signal };
}

/** Rejects once the folder is deleted, moved or replaced, so that a supervisor sees the service fail. */
export function folderLoss(workspace: Workspace): Promise<never> {
  const { core, root } = workspace;
  return new Promise((_, reject) => {
    pollerOf(workspace).watch(
      () => identityOf(root),
      () => {
        const message = `The folder ${root} was moved, deleted or replaced.`;
        log(core, 'error', message);
        reject(new SignalboxError('no-folder', message));
      },
    );
  });
}

/** A supervisor collects the log from stderr. A person at a terminal has the app. */
export function logToStderr(core: Core): void {
  if (process.stderr.isTTY) return;
  process.stderr.on('error', () => {});
  core.logLines.subscribe((line) => {
    if (process.stderr.writableLength < MAX_UNREAD_BYTES) process.stderr.write(line);
  });
}
