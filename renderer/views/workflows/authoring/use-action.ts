import { useMutation, type UseMutationResult } from '@tanstack/react-query';

/** An action of several steps, whose failure a dialog shows in place. */
export function useAction(run: () => Promise<unknown>): UseMutationResult<unknown, Error, void> {
  return useMutation({ mutationFn: run });
}
