import type { Workspace } from '#core/workspace/core.ts';
import type { EvalKind } from '../declarations/model.ts';
import type { RequestRecord, RunRecord } from '../store/records.ts';
import { runOverview } from './views.ts';

export interface RequestOutline extends Pick<
  RequestRecord,
  'id' | 'evalId' | 'title' | 'status' | 'errorCode' | 'durationMs'
> {
  kind: EvalKind;
  reused?: 'cache' | 'joined';
}

export interface RunOutline extends RunRecord {
  requests: RequestOutline[];
  /** The Artifacts that do not meet their own obligation. */
  obligations: string[];
}

/** A Run with only what a list shows of each request, since a view fetches it again on every change. */
export function outlineOf(workspace: Workspace, runId: string): RunOutline {
  const { requests, validation, evidence: _evidence, ...run } = runOverview(workspace, runId);
  return {
    ...run,
    obligations: validation.obligations,
    requests: requests.map(({ id, evalId, title, status, errorCode, durationMs, profile, source }) => ({
      id,
      evalId,
      title,
      status,
      errorCode,
      durationMs,
      kind: profile.kind,
      reused: source?.kind,
    })),
  };
}
