import { Info, X } from 'lucide-react';
import { Toast } from 'radix-ui';
import type { ReactNode } from 'react';
import { create } from 'zustand';
import { messageOf } from '#core/domain/basics/errors.ts';
import { TONE_ICONS } from './badge.tsx';
import { Button } from './button.tsx';
import styles from './overlay.module.css';

interface ToastOptions {
  description?: string;
  action?: { label: string; run: () => void };
}

interface Notice extends ToastOptions {
  tone: 'accent' | 'success' | 'danger';
  message: string;
}

const MAX_SHOWN = 3;
const useNotices = create<Notice[]>(() => []);

function without(notices: Notice[], message: string): Notice[] {
  return notices.filter((notice) => notice.message !== message);
}

function show(notice: Notice): void {
  useNotices.setState((shown) => [...without(shown, notice.message), notice].slice(-MAX_SHOWN), true);
}

/** Brief news of something that has happened. `toast.error` takes anything thrown: `call(…).catch(toast.error)`. */
export const toast = {
  info: (message: string, options?: ToastOptions): void => show({ tone: 'accent', message, ...options }),
  success: (message: string, options?: ToastOptions): void => show({ tone: 'success', message, ...options }),
  error: (error: unknown, options?: ToastOptions): void =>
    show({ tone: 'danger', message: messageOf(error), ...options }),
};

export function Toasts(): ReactNode {
  const notices = useNotices();
  return (
    <Toast.Provider>
      {notices.map(({ tone, message, description, action }) => {
        const Icon = tone === 'accent' ? Info : TONE_ICONS[tone];
        return (
          <Toast.Root
            key={message}
            className={styles.toast}
            data-tone={tone}
            duration={tone === 'danger' || action ? 12_000 : 4000}
            onOpenChange={() => useNotices.setState((shown) => without(shown, message), true)}
          >
            <Icon size={16} />
            <div className={styles.toastText}>
              <Toast.Title>{message}</Toast.Title>
              {description && <Toast.Description className={styles.toastDetail}>{description}</Toast.Description>}
            </div>
            {action && (
              <Toast.Action asChild altText={action.label}>
                <Button size="sm" className={styles.toastAction} onClick={action.run}>
                  {action.label}
                </Button>
              </Toast.Action>
            )}
            <Toast.Close asChild>
              <Button size="sm" variant="ghost" icon={X} aria-label="Dismiss" />
            </Toast.Close>
          </Toast.Root>
        );
      })}
      <Toast.Viewport className={styles.toasts} label="Notifications" hotkey={['altKey', 'KeyN']} />
    </Toast.Provider>
  );
}
