import { belongsTo, type Recording } from '#core/domain/session/recording.ts';
import { fateOf } from './record.ts';
import type { Place, TracedReply, TraceStep } from './trace.ts';

type Reply = Recording['replies'][number];

export interface Fit {
  /** The first place where the session did something else than was recorded. */
  divergence?: { place: Place; message: string };
  /** Something recorded that has not happened, or not yet. A script may hold branches that are never taken. */
  leftover?: string;
}

/** Holds what a replayed session has done so far against its recording. */
export function fitOf(recording: Recording, steps: readonly TraceStep[]): Fit {
  const { replies, results, paths, scripted } = recording;
  const played = new Map<TracedReply, Reply>();
  const queues = new Map<string, Reply[]>();
  const resultsUsed = new Set<unknown>();
  const moves = new Map<string, number>();

  function divergenceAt(step: TraceStep): string | undefined {
    const { child, state } = step;
    switch (step.kind) {
      case 'reply': {
        const key = `${child} ${step.as} ${state}`;
        const queue =
          queues.get(key) ??
          replies.filter((reply) => reply.state === state && reply.as === step.as && belongsTo(step, reply));
        queues.set(key, queue);
        const reply = queue.shift();
        if (reply) played.set(step, reply);
        // The runtime ends the turn for want of any other reply, but gives a notice for this one.
        else if (!scripted && replies.length > 0) return `the recording has no message about the park in '${state}'`;
        return undefined;
      }
      case 'call': {
        const { finished, origin } = step;
        resultsUsed.add(finished.outside);
        const recorded = origin && played.get(origin.reply)?.calls[origin.index];
        if (!recorded) return undefined;
        const [before, now] = [recorded, fateOf(finished)].map(({ refused, failed }) =>
          refused ? 'refused' : failed ? 'failed' : 'ok',
        );
        if (before === now) return undefined;
        const call = `the call of '${finished.tool}'`;
        if (now === 'refused')
          return `${call} is now refused by ${finished.refusal?.rule}: ${finished.refusal?.reason}`;
        if (before === 'refused') return `${call} is now allowed; ${recorded.refused} used to refuse it`;
        return now === 'ok'
          ? `${call} now succeeds, and used to fail`
          : `${call} now fails: ${finished.text.slice(0, 300)}`;
      }
      case 'move': {
        if (paths.length === 0) return undefined;
        const count = moves.get(child) ?? 0;
        moves.set(child, count + 1);
        const expected = paths.find((path) => (path.child ?? '') === child)?.states[count];
        if (expected === state) return undefined;
        return `it went to '${state}', and the recording ${expected ? `goes to '${expected}'` : 'ends before that'}`;
      }
    }
  }

  function leftover(): string | undefined {
    for (const { child = '', states } of paths) {
      const next = states[moves.get(child) ?? 0];
      if (next !== undefined)
        return `the recording goes on to '${next}'${child && ` in sub-workflow session ${child}`}`;
    }
    if (scripted) return undefined;
    const used = new Set(played.values());
    const [reply, ...more] = replies.filter((reply) => !used.has(reply));
    if (reply)
      return `${more.length > 0 ? `${more.length + 1} replies are` : 'a reply is'} left over, from state '${reply.state}'`;
    const result = results.find((_, index) => !resultsUsed.has(index));
    return result && `a result of '${result.tool}' is left over, because the call is no longer made`;
  }

  for (const step of steps) {
    const how = divergenceAt(step);
    if (how) return { divergence: { place: step, message: diverged(placeOf(step), how) } };
  }
  const rest = leftover();
  return { leftover: rest && diverged('its end', rest) };
}

function placeOf({ state, child, workflow }: Place): string {
  return child ? `state '${state}' of sub-workflow '${workflow}'` : `state '${state}'`;
}

export function diverged(place: string, how: string): string {
  return `The replay diverged at ${place}: ${how.replace(/\.$/, '')}.`;
}
