import { LogIn } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AccountName } from '#core/domain/session/parks.ts';
import { useMutation } from '../api/hooks.ts';
import { Button } from '../controls/button.tsx';
import { Banner } from '../controls/states.tsx';

/** A button that opens the sign-in page in the browser, and a banner that says how it goes. */
export function useSignIn(account: AccountName, workspace?: string): { button: ReactNode; notice: ReactNode } {
  const finish = useMutation('connections.signedIn', { workspace, onError: () => {} });
  const begin = useMutation('connections.signIn', {
    workspace,
    onError: () => {},
    onSuccess({ url }) {
      window.open(url, '_blank', 'noopener');
      finish.mutate(account);
    },
  });
  const error = begin.isPending ? null : (begin.error ?? finish.error);
  const waiting = finish.isPending && (
    <Banner>
      Finish signing in in your browser. If no page opened,{' '}
      <a href={begin.data?.url} target="_blank" rel="noreferrer">
        open the sign-in page
      </a>
      .
    </Banner>
  );
  return {
    button: (
      <Button variant="primary" icon={LogIn} busy={begin.isPending} onClick={() => begin.mutate(account)}>
        Sign in
      </Button>
    ),
    notice: error ? <Banner tone="danger">{error.message}</Banner> : waiting,
  };
}
