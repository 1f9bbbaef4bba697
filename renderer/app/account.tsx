import { CircleUserRound, KeyRound, LogOut, SunMoon } from 'lucide-react';
import type { ReactNode } from 'react';
import { mayAddPasskey, type Principal } from '#core/domain/access/principal.ts';
import { postToAuth, startOver } from '#renderer/shared/api/sign-in.ts';
import { Menu } from '#renderer/shared/controls/menu.tsx';
import { useIsNarrow } from '#renderer/shared/controls/narrow.ts';
import { toast } from '#renderer/shared/controls/toast.tsx';
import { runCommand } from '#renderer/shared/navigation/commands.ts';
import { navigate } from '#renderer/shared/navigation/route.ts';
import styles from './rail.module.css';

/** Who is signed in. The owner has no account. */
export function Account({ you }: { you: Principal }): ReactNode {
  const { name, role, groups } = you;
  const addPasskey = (): void => navigate('/sign-in/passkey', { params: { next: location.hash } });
  const signOut = (): void => void postToAuth('sign-out').then(() => startOver('#/'), toast.error);
  return (
    <Menu
      side={useIsNarrow() ? 'top' : 'right'}
      trigger={
        <button type="button" className={`${styles.link} ${styles.account}`} aria-label={`Signed in as ${name}`}>
          <span className={styles.icon}>
            <CircleUserRound size={18} strokeWidth={1.75} />
          </span>
          <span>{name}</span>
        </button>
      }
      items={[
        { heading: [name, role, ...groups].join(' · ') },
        mayAddPasskey(you) && { label: 'Add a passkey…', icon: KeyRound, onSelect: addPasskey },
        { label: 'Switch the theme', icon: SunMoon, onSelect: () => runCommand('app.theme') },
        { label: 'Sign out', icon: LogOut, onSelect: signOut },
      ]}
    />
  );
}
