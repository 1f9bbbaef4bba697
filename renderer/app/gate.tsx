import type { ReactNode } from 'react';
import { useWaysIn } from '#renderer/shared/api/transport.ts';
import { deferred } from '#renderer/shared/controls/deferred.tsx';
import { useRoute } from '#renderer/shared/navigation/route.ts';

const SignInView = deferred<object>(
  async () => (await import('#renderer/views/sign-in/sign-in-view.tsx')).SignInView,
  () => null,
);

/** On a team's server, the sign-in page stands in for the window until this browser is somebody's. */
export function Gate({ children }: { children: ReactNode }): ReactNode {
  const isSigningIn = useRoute(({ view }) => view === 'sign-in');
  return useWaysIn() || isSigningIn ? <SignInView /> : children;
}
