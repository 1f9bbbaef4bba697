import { messageOf } from '#core/domain/basics/errors.ts';
import { service } from '#core/platform/scope.ts';
import type { Core } from '#core/workspace/core.ts';
import { log } from '#core/workspace/logging/log.ts';

const QUIET_MS = 10_000;

/** For work that nobody waits for and that is tried again. While the database is away, it all fails alike, many times a second. */
export const faultLogOf = service((core: Core) => {
  let last = { message: '', at: 0 };
  return (error: unknown): void => {
    // pg-boss gives some errors as plain objects.
    const message = messageOf(Object(error).message ?? error);
    if (core.closing.aborted || (message === last.message && performance.now() < last.at + QUIET_MS)) return;
    last = { message, at: performance.now() };
    log(core, 'error', message);
  };
});
