import { setTimeout as sleep } from 'node:timers/promises';
import { sessionsOf } from '#core/engine/inputs/sessions.ts';
import { slotsOf } from '#core/engine/session/slots.ts';
import type { Core } from '#core/workspace/core.ts';
import { log } from '#core/workspace/logging/log.ts';

const LOOK_MS = 50;
/** For this last part of the time, no outside effect begins: one that is cut off would take a person to settle. */
const QUIET_SHARE = 0.25;

/** Starts nothing more, and waits until the running sessions have parked or finished. Any that is left resumes at the next start. */
export async function drain(core: Core, graceMs: number, signal: AbortSignal): Promise<void> {
  const endsAt = performance.now() + graceMs;
  const running = (): number => core.workspaces.flatMap((workspace) => sessionsOf(workspace).running).length;
  for (const workspace of core.workspaces) slotsOf(workspace).close(endsAt - graceMs * QUIET_SHARE);
  log(core, 'info', 'Draining', { running: running() });
  // Always once more, so that whoever waited for a session is answered.
  for (let left = 1; left > 0 && performance.now() < endsAt && !signal.aborted;) {
    left = running();
    await sleep(LOOK_MS);
  }
  log(core, 'info', 'Drained', { interrupted: running() });
}
