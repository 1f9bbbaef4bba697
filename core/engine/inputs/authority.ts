import { nameKey, type Principal } from '#core/domain/access/principal.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { judgeDecider, type Standing } from '#core/domain/kernel/deciders.ts';
import type { Blobs, SessionEvent } from '#core/domain/session/events.ts';
import type { Park } from '#core/domain/session/parks.ts';
import type { Approval } from '#core/domain/session/progress.ts';
import { hasExpired, standingOf } from '#core/domain/session/standing.ts';
import { configOf } from '#core/workspace/config/config.ts';
import type { Change } from '../session/commit.ts';
import type { Runner } from '../session/runner.ts';
import { presenting } from './answers.ts';

/** Puts a principal to the kernel under today's rules, and throws its refusal. */
export async function authorise(
  runner: Runner,
  park: Park,
  principal: Principal,
): Promise<{ standing: Standing; isOverride: boolean }> {
  const standing = standingOf((await configOf(runner.workspace)).decisions, park, Date.now());
  const verdict = judgeDecider(standing, principal);
  if (verdict.kind === 'deny') throw new SignalboxError('forbidden', verdict.message);
  // The deadline holds even if nothing was running to act on it.
  const isLate = hasExpired(standing, park);
  if (isLate && principal.kind !== 'owner') throw new SignalboxError('already-decided', 'This has expired.');
  return { standing, isOverride: verdict.isOverride || isLate };
}

/** The earlier approvals once `next` is given. Each person counts once, and only for what is being approved now. */
export function approvalsBefore(next: Approval, earlier: readonly Approval[] = [], isCorrecting: boolean): Approval[] {
  return earlier.map((approval) => {
    const stands = !approval.voided && !isCorrecting && approval.basis === next.basis;
    const isOwn = nameKey(approval.by) === nameKey(next.by);
    if (stands && isOwn && approval.choice === next.choice)
      throw new SignalboxError('already-decided', 'You have approved this already. It waits for someone else.');
    return stands && !isOwn ? approval : { ...approval, voided: true };
  });
}

/** Changes a request that stays open, in every session of its chain. `more` happens in the session that asked. */
export function updating(
  chain: readonly Runner[],
  update: Partial<Park>,
  more: SessionEvent[] = [],
  blobs?: Blobs,
): Change[] {
  return chain.map((runner) => [
    runner,
    [
      ...presenting(runner),
      ...(runner === chain.at(-1) ? more : []),
      { type: 'park.updated', park: { ...runner.session.park, ...update } as Park, blobs },
    ],
  ]);
}
