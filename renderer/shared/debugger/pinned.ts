import { useMemo } from 'react';
import type { OutputOf } from '#core/api/contract.ts';
import type { Session } from '#core/domain/session/session.ts';
import { parseWorkflow } from '#core/domain/workflow/parse.ts';
import { type Workflow, workflowFile } from '#core/domain/workflow/spec.ts';
import { useQuery } from '../api/hooks.ts';

function sourcesOf({ workflow, pinned }: Session): { workflow: string; hash: string } {
  return { workflow, hash: pinned?.sources ?? '' };
}

/** The workflow that a session runs on, whatever has happened on disk since. */
export function usePinnedWorkflow(session: Session): { workflow?: Workflow; error: Error | null } {
  const input = sourcesOf(session);
  const { data, error } = useQuery('debug.sources', input, { enabled: input.hash !== '', keepPrevious: true });
  const text = data?.[workflowFile(input.workflow)];
  const workflow = useMemo(
    () => (text === undefined ? undefined : parseWorkflow(text, input.workflow).draft),
    [text, input.workflow],
  );
  return { workflow, error };
}

/** The files that differ on disk from those that the session runs on. None while the workflow on disk does not load. */
export function useChangedSources(session: Session): OutputOf<'debug.changedSources'> {
  const input = sourcesOf(session);
  const { data, error } = useQuery('debug.changedSources', input, { topics: ['files'], enabled: input.hash !== '' });
  return error || !data ? [] : data;
}
