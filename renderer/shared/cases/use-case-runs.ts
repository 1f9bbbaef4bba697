import type { Mode } from '#core/domain/experiments/experiments.ts';
import { useMutation } from '../api/hooks.ts';
import { confirm } from '../controls/confirm.tsx';
import { toast } from '../controls/toast.tsx';

export const WARNINGS = {
  live: 'The model is billed, and a tool that a case does not mock really runs, on the real mounts.',
  record:
    'The model is billed, and a tool that a case does not mock really runs. Each case that passes gets a new recording.',
};

/** Runs all of a workflow's cases, or those with `ids`. It asks first, unless the run is a replay. */
export function useCaseRuns(workflow: string): (mode: Mode, ids?: string[]) => Promise<void> {
  const { mutate } = useMutation('cases.run', {
    onSuccess: ({ skipped }) => skipped && toast.info('The workflow is disabled, so its cases were skipped.'),
  });
  return async (mode, ids) => {
    const subject = ids ? 'this case' : 'all the cases';
    const isWanted =
      mode === 'replay' ||
      (await confirm({
        title: mode === 'live' ? `Run ${subject} with a model?` : `Record ${subject}?`,
        description: WARNINGS[mode],
        confirmLabel: mode === 'live' ? 'Run' : 'Record',
      }));
    if (isWanted) mutate({ workflow, mode, ids });
  };
}
