import { browserSupportsWebAuthn, startAuthentication, startRegistration } from '@simplewebauthn/browser';
import { useQuery } from '@tanstack/react-query';
import { Building2, KeyRound, Mail } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import type { SignInStatus } from '#core/api/bridge.ts';
import { useAction } from '#renderer/shared/api/hooks.ts';
import { postToAuth, startOver } from '#renderer/shared/api/sign-in.ts';
import { useConnection, useWaysIn } from '#renderer/shared/api/transport.ts';
import { Button } from '#renderer/shared/controls/button.tsx';
import { Field } from '#renderer/shared/controls/field.tsx';
import { TextInput } from '#renderer/shared/controls/input.tsx';
import { Banner, Loading } from '#renderer/shared/controls/states.tsx';
import { navigate, useRoute } from '#renderer/shared/navigation/route.ts';
import styles from './sign-in.module.css';

const PROBLEMS: Record<string, string> = {
  'unknown-person': 'That account belongs to nobody here. Ask an administrator to add you with its email address.',
  failed: 'The sign-in did not go through. Try again.',
};

/** A passkey belongs to a name, never to an IP address. */
const canUsePasskeys = (): boolean => browserSupportsWebAuthn() && !/^[\d.]+$|:/.test(location.hostname);

/** `#/sign-in/<secret>` is a link, `#/sign-in/passkey` adds one, and any other route is where to go afterwards. */
export function SignInView(): ReactNode {
  const { view, id, params } = useRoute();
  const isOwnRoute = view === 'sign-in';
  const next = isOwnRoute ? (params.next ?? '#/') : location.hash;
  const step = isOwnRoute ? id : undefined;
  return (
    <main className={styles.page}>
      <title>Sign in · Signalbox</title>
      <div className={styles.panel}>
        <img src="./icon.svg" alt="" width={48} height={48} />
        {step === 'passkey' ? (
          <NewPasskey next={next} />
        ) : step ? (
          <Link key={step} secret={step} next={next} />
        ) : (
          <Ways next={next} problem={PROBLEMS[params.problem ?? '']} />
        )}
      </div>
    </main>
  );
}

function Trouble({ error }: { error: Error | null }): ReactNode {
  if (!error) return null;
  const isDeclined = error.name === 'NotAllowedError';
  return (
    <Banner tone="danger">
      {isDeclined ? 'No passkey was used. Try again, or go on another way.' : error.message}
    </Banner>
  );
}

function Link({ secret, next }: { secret: string; next: string }): ReactNode {
  const holder = useQuery({
    queryKey: ['link', secret],
    queryFn: () => postToAuth<{ name?: string }>('link/holder', { secret }),
    staleTime: 'static',
  });
  const use = useAction({
    mutationFn: () => postToAuth('link', { secret }),
    // Whoever is on the way to an item is not held up.
    onSuccess: () =>
      canUsePasskeys() && next === '#/' ? navigate('/sign-in/passkey', { replace: true }) : startOver(next),
  });
  if (holder.isPending) return <Loading />;
  const name = holder.data?.name;
  return name ? (
    <>
      <h1>Welcome, {name}</h1>
      <p>This link signs you in to Signalbox on this device. It works once.</p>
      <Trouble error={use.error} />
      <Button variant="primary" busy={use.isPending || use.isSuccess} onClick={() => use.mutate()}>
        Sign in as {name}
      </Button>
    </>
  ) : (
    <>
      <h1>This link does not work</h1>
      <p>{holder.error?.message ?? 'It has been used, has expired, or a newer one took its place.'}</p>
      <Button onClick={() => startOver(next)}>Sign in another way</Button>
    </>
  );
}

function NewPasskey({ next }: { next: string }): ReactNode {
  const add = useAction({
    async mutationFn() {
      await postToAuth(
        'new-passkey',
        await startRegistration({ optionsJSON: await postToAuth('new-passkey/options') }),
      );
    },
    onSuccess: () => startOver(next),
  });
  return (
    <>
      <h1>Add a passkey</h1>
      <p>Next time, you sign in with your face, your fingerprint or your screen lock.</p>
      <Trouble error={add.error} />
      <Button variant="primary" icon={KeyRound} busy={add.isPending} onClick={() => add.mutate()}>
        Add a passkey
      </Button>
      <Button variant="ghost" onClick={() => startOver(next)}>
        Not now
      </Button>
    </>
  );
}

function Ways({ next, problem }: { next: string; problem?: string }): ReactNode {
  const ways = useWaysIn();
  // It may be another tab that signs in, from the emailed link.
  const isIn = useConnection((state) => state === 'open');
  useEffect(() => {
    if (isIn) startOver(next);
  }, [isIn, next]);
  if (!ways) return <Loading />;
  return (
    <>
      <h1>Sign in to Signalbox</h1>
      {ways.publicUrl === location.origin ? (
        <Choices {...{ ways, next, problem }} />
      ) : (
        <p>
          The team signs in at <a href={`${ways.publicUrl}/${next}`}>{ways.publicUrl}</a>.
        </p>
      )}
    </>
  );
}

function Choices({
  ways,
  next,
  problem,
}: {
  ways: NonNullable<SignInStatus['ways']>;
  next: string;
  problem?: string;
}): ReactNode {
  const [email, setEmail] = useState('');
  const passkey = useAction({
    async mutationFn() {
      await postToAuth('passkey', await startAuthentication({ optionsJSON: await postToAuth('passkey/options') }));
    },
    onSuccess: () => startOver(next),
  });
  const company = useAction({
    mutationFn: () => postToAuth<{ url: string }>('oidc', { next }),
    onSuccess: ({ url }) => location.assign(url),
  });
  const mail = useAction({ mutationFn: (to: string) => postToAuth('email', { email: to, next }) });
  return (
    <>
      {problem && <Banner tone="danger">{problem}</Banner>}
      <Trouble error={mail.error ?? company.error ?? passkey.error} />
      {canUsePasskeys() && (
        <Button variant="primary" icon={KeyRound} busy={passkey.isPending} onClick={() => passkey.mutate()}>
          Sign in with a passkey
        </Button>
      )}
      {ways.oidc && (
        <Button icon={Building2} title={ways.oidc} busy={company.isPending} onClick={() => company.mutate()}>
          Sign in with your company account
        </Button>
      )}
      {ways.email && (
        <form
          onSubmit={(event) => {
            event.preventDefault();
            mail.mutate(email);
          }}
        >
          <Field label="Email address">
            <TextInput type="email" autoComplete="email" required value={email} onChange={setEmail} />
          </Field>
          <Button type="submit" icon={Mail} busy={mail.isPending}>
            Email me a link
          </Button>
          {mail.isSuccess && <Banner tone="success">If {mail.variables} is known here, a link is on its way.</Banner>}
        </form>
      )}
      <p>New here, or locked out? Ask an administrator for an invitation.</p>
    </>
  );
}
