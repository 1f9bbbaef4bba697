import { addAbortListener } from 'node:events';
import { readTree } from '#core/adapters/journal/read.ts';
import { fromErrorData, messageOf, SignalboxError, toErrorData } from '#core/domain/basics/errors.ts';
import type { CaseRecord, CaseResult } from '#core/domain/experiments/case-results.ts';
import type { Recording } from '#core/domain/session/recording.ts';
import type { Workflow } from '#core/domain/workflow/spec.ts';
import { planDelivery } from '#core/engine/inputs/answers.ts';
import { decide } from '#core/engine/inputs/decide.ts';
import { cancel } from '#core/engine/inputs/lifecycle.ts';
import { send, type Sending } from '#core/engine/inputs/send.ts';
import { type AcceptedInput, sessionsOf } from '#core/engine/inputs/sessions.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { type Check, evaluate, STRUCTURAL } from './assertions.ts';
import { NO_JUDGE } from './check.ts';
import { diverged, fitOf } from './divergence.ts';
import { type Action, type Assertion, type Case, isAction, type ValueOf } from './format.ts';
import { askJudge, type Grade } from './judge.ts';
import { brokeDown, type Trace, traceOf } from './trace.ts';

export interface Staging {
  workflow: Workflow;
  case: Case;
  session: string;
  /** What the first `send` sets up. */
  opening: Pick<Sending, 'replies' | 'rehearsal' | 'seedFiles'>;
  /** Present in a replay. */
  recording?: Recording;
  signal: AbortSignal;
}

export interface Performance extends Pick<CaseResult, 'divergedAt'> {
  records: CaseRecord[];
  /** The session as the last action left it. Absent when none started. */
  trace?: Trace;
  grades: Grade[];
  error?: string;
}

/** Takes a case through its steps on a new session. Whatever kills the case is its `error`: this never throws. */
export async function rehearse(workspace: Workspace, staging: Staging): Promise<Performance> {
  const { workflow, case: subject, session, recording, signal } = staging;
  const done: Performance = { records: [], grades: [] };
  let leftover: string | undefined;

  function start({ kind, value }: Action): Promise<AcceptedInput> {
    if (kind === 'send') {
      const { trigger, variables } = subject;
      const firing = { trigger: trigger?.id ?? 'manual', variables, message: value };
      const opening = done.trace ? undefined : staging.opening;
      return send(workspace, { workflow: workflow.slug, session, origin: 'case', ...firing, ...opening });
    }
    if (!done.trace) throw new SignalboxError('no-session', 'There is no session yet. Begin with "send".');
    if (kind === 'deliver') return sessionsOf(workspace).enter(session, (runner) => planDelivery(runner, value));
    return decide(workspace, session, { ...value, by: 'case', messages: done.trace.session.lateMessages.length });
  }

  async function act(action: Action, index: number): Promise<Trace> {
    const accepted = await Promise.try(start, action).catch((error: unknown) => {
      throw fromErrorData({ ...toErrorData(error), message: `steps[${index}] ${action.kind}: ${messageOf(error)}` });
    });
    try {
      await settled(workspace, accepted, signal);
    } finally {
      const tree = await readTree(workspace, session);
      done.trace = traceOf(session, (id) => tree.get(id) ?? []);
    }
    const fit = recording && fitOf(recording, done.trace.steps);
    leftover = fit?.leftover;
    const { ending } = done.trace.session;
    if (fit?.divergence) {
      const { child, seq } = fit.divergence.place;
      done.divergedAt = { session: child ? `${session}~${child}` : session, seq };
    } else if (ending?.code === 'replay-diverged') done.divergedAt = { session, seq: done.trace.session.seq };
    const fault = fit?.divergence?.message ?? (brokeDown(ending) ? ending?.reason : undefined);
    if (fault !== undefined) throw new SignalboxError('case-failed', fault);
    return done.trace;
  }

  async function grade(
    { closedQA: criterion, atLeast }: ValueOf<'grade'>,
    trace: Trace,
    index: number,
  ): Promise<Check> {
    const { judge } = workflow.tests;
    if (!judge) return { passed: false, score: 0, detail: NO_JUDGE };
    const isSame = (other: Grade): boolean => other.criterion === criterion;
    const answer = recording
      ? recording.grades.filter(isSame)[done.grades.filter(isSame).length]
      : await askJudge(workspace, judge, { criterion, trace, signal });
    if (!answer) {
      const how = "the recording has no judge's answer for this criterion";
      throw new SignalboxError('case-failed', diverged(`steps[${index}]`, how));
    }
    done.grades.push(answer);
    return { passed: answer.score >= atLeast, score: answer.score, detail: answer.reason };
  }

  let next = 0;
  try {
    for (const step of subject.steps) {
      signal.throwIfAborted();
      if (isAction(step)) await act(step, next);
      else if (done.trace) {
        const checks = step.kind === 'grade' ? [await grade(step.value, done.trace, next)] : evaluate(step, done.trace);
        for (const { passed, ...check } of checks)
          done.records.push({ ...recordOf(step, next), status: passed ? 'passed' : 'failed', ...check });
        if (STRUCTURAL.includes(step.kind) && checks.some(({ passed }) => !passed)) {
          next++;
          break;
        }
      }
      next++;
    }
    // What a stopped case did not get to is no fault of its recording.
    if (!subject.steps.slice(next).some(isAction)) done.error = leftover;
  } catch (error) {
    done.error = messageOf(signal.aborted ? signal.reason : error);
  }
  done.records.push(...notExecuted(subject, next));
  return done;
}

/** A record for each assertion from the step `from` on. */
export function notExecuted({ steps }: Case, from: number): CaseRecord[] {
  return steps.flatMap((step, index) => (index < from || isAction(step) ? [] : recordOf(step, index)));
}

function recordOf({ kind, value }: Assertion, step: number): CaseRecord {
  const isGrade = kind === 'grade';
  return {
    kind: isGrade ? 'grade.closedQA' : kind,
    status: 'not-executed',
    step,
    threshold: isGrade ? value.atLeast : null,
  };
}

/** Waits for the session to park or finish. An abort cancels its turn. */
async function settled(
  workspace: Workspace,
  { sessionId, outcome }: AcceptedInput,
  signal: AbortSignal,
): Promise<void> {
  let cancelled: Promise<unknown> | undefined;
  using _listening = addAbortListener(signal, () => {
    // The turn may finish first, and then there is nothing to cancel.
    cancelled = cancel(workspace, sessionId)
      .then((accepted) => accepted.outcome)
      .catch(() => {});
  });
  await outcome.finally(() => cancelled);
  signal.throwIfAborted();
}
