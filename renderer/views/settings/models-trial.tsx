import type { ReactNode } from 'react';
import { useMutation } from '#renderer/shared/api/hooks.ts';
import { TrialBanner } from './trial-banner.tsx';

type Trial = ReturnType<typeof useMutation<'models.test'>>;

/** A test of a model, whose failure `TrialOutcome` shows in place. */
export function useTrial(): Trial {
  return useMutation('models.test', { onError: () => {} });
}

export function TrialOutcome({ trial: { data, error, isPending } }: { trial: Trial }): ReactNode {
  if (isPending)
    return (
      <TrialBanner tone="neutral">Asking the model to call a tool. A local one may need a minute to load.</TrialBanner>
    );
  const message = error?.message ?? data?.message;
  if (!message) return null;
  return (
    <TrialBanner
      key={message}
      tone={data?.ok ? 'success' : 'danger'}
      title={data?.ok ? 'It works.' : 'The test failed.'}
    >
      {message}
    </TrialBanner>
  );
}
