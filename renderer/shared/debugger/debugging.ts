import { useDeferredValue, useMemo } from 'react';
import type { Stall } from '#core/api/areas/sessions.ts';
import { fold } from '#core/domain/session/fold.ts';
import { type Summary, summaryOf } from '#core/domain/session/outcome.ts';
import { rootOf, type Session } from '#core/domain/session/session.ts';
import { useQuery } from '../api/hooks.ts';
import type { Overlay } from '../diagram/overlay.ts';
import type { Journal } from './feed.ts';
import { useStalled } from './stalled.ts';
import { lookOfStatus } from './status.tsx';
import { overlayOf } from './timeline/progress.ts';
import type { TimelineStep } from './timeline/timeline.ts';

/** What the parts of the debugger share, in the run panel and in the Sessions view. */
export interface Debugging {
  journal: Journal;
  summary: Summary;
  /** Set while the session shows as running though nothing runs it. */
  stall?: Stall;
  /** The step being looked at. With none, it is the present. */
  step?: TimelineStep;
  select: (step: TimelineStep | undefined) => void;
  /** The session as it was just after that step, and its path up to there. */
  past: Session;
  overlay: Overlay;
  /** For a case's latest replay: where it left its recording, and how. */
  divergence?: { step?: TimelineStep; message?: string };
  /** Shows another session of the same workflow in this one's place. */
  open: (session: string) => void;
}

export function useDebugging(
  journal: Journal,
  stepId: string | undefined,
  setStepId: (id: string | undefined) => void,
  open: Debugging['open'],
): Debugging {
  const { session, entries, steps } = journal;
  const summary = summaryOf(session);
  const stall = useStalled(session.status === 'running').find(({ sessionId }) => sessionId === rootOf(session.id));
  const index = useMemo(() => (stepId === undefined ? -1 : indexOf(steps, stepId)), [steps, stepId]);
  const step = steps[index];
  // A long session takes a frame or two to fold, which dragging the scrubber should not wait for.
  const seq = useDeferredValue(step?.seq);
  const past = useMemo(
    () => (seq === undefined ? session : fold(session.id, entries.slice(0, seq))),
    [session, entries, seq],
  );
  // A turn that stopped short has not succeeded, and is not painted as if it had.
  const status = (stall ?? summary.stoppedShort) ? 'paused' : session.status;
  const label = session.park && session.park.kind !== 'person' ? undefined : lookOfStatus(summary, stall).label;
  const overlay = useMemo(
    () =>
      index < 0 ? overlayOf(steps, status, label) : overlayOf(steps.slice(0, index + 1), 'paused', `Step ${index + 1}`),
    [steps, index, status, label],
  );
  const divergence = useDivergence(journal);
  return { journal, summary, stall, step, select: (next) => setStepId(next?.id), past, overlay, divergence, open };
}

/** An entry's number alone stands for the last step up to that entry. */
function indexOf(steps: readonly TimelineStep[], stepId: string): number {
  return /^\d+$/.test(stepId)
    ? steps.findLastIndex(({ seq }) => seq <= Number(stepId))
    : steps.findIndex(({ id }) => id === stepId);
}

function useDivergence({ session, steps }: Journal): Debugging['divergence'] {
  const options = { topics: ['cases'], enabled: session.origin === 'case' } as const;
  const root = useQuery('sessions.get', { session: rootOf(session.id) }, options).data;
  const { data } = useQuery('cases.progress', { workflow: root?.workflow ?? '' }, { ...options, enabled: !!root });
  const result = data?.results.find(({ divergedAt }) => divergedAt?.session === session.id);
  return result && { step: steps[indexOf(steps, String(result.divergedAt?.seq))], message: result.error };
}
