import { judgeGuarantees, type KeyedCall, readsOf } from '#core/domain/guarantees/enforce.ts';
import type { Guarantee } from '#core/domain/guarantees/table.ts';
import type { Refusal } from '#core/domain/session/events.ts';
import { dispatchIdOf } from '#core/domain/session/session.ts';
import type { Call } from '../session/call.ts';
import type { Runner } from '../session/runner.ts';

/** The sessions whose guarantees bind this one: itself, then its callers. Their queues are taken in that order. */
function ownersOf(runner: Runner): [Runner, Guarantee[]][] {
  return [runner, ...runner.callers.toReversed()].flatMap((owner): [Runner, Guarantee[]][] => {
    const own = runner.catalog.guarantees.filter(({ workflow }) => workflow === owner.session.workflow);
    return own.length > 0 ? [[owner, own]] : [];
  });
}

function keyed({ session }: Runner, { key, caller, tool, args }: Call): KeyedCall {
  // A grader that is retried is asked anew, so its keys may come to stand for other calls.
  const run = caller === 'grader' ? session.milestones.filter(({ kind }) => kind === 'check').length : '';
  return { state: session.state, caller, tool, args, key: `${dispatchIdOf(session.id)}#${key}#${run}` };
}

export function guaranteeRefusal(runner: Runner, call: Call): Refusal | undefined {
  return ownersOf(runner)
    .map(([{ session }, own]) => judgeGuarantees(runner.policy, own, session.milestones, keyed(runner, call)))
    .find((verdict) => verdict.kind === 'deny');
}

/** Refuses a call that would break a guarantee, or else commits what the guarantees must remember of it. */
export async function upholdGuarantees(runner: Runner, call: Call): Promise<Refusal | undefined> {
  const owners = ownersOf(runner);
  // So that no session counts a call which another then refuses.
  let refusal = owners.length > 1 ? guaranteeRefusal(runner, call) : undefined;
  for (const [owner, own] of owners) {
    refusal ??= await owner.inQueue(async () => {
      const verdict = judgeGuarantees(runner.policy, own, owner.session.milestones, keyed(runner, call));
      if (verdict.kind === 'deny') return verdict;
      if (verdict.noted.length > 0) await owner.commit([{ type: 'milestones.noted', milestones: verdict.noted }]);
      return undefined;
    });
  }
  return refusal;
}

/** A file that passes to or from a sub-workflow has been read. */
export async function noteHandOver(runner: Runner, path: string): Promise<void> {
  const call = keyed(runner, { key: '', caller: 'hook', tool: 'read_file', args: { file_path: path } });
  for (const [owner, own] of ownersOf(runner)) {
    const milestones = readsOf(runner.policy, own, call);
    if (milestones.length > 0) await owner.commit([{ type: 'milestones.noted', milestones }]);
  }
}
