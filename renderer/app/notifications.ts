import { useCoreEvent } from '#renderer/shared/api/hooks.ts';
import { desktop } from '#renderer/shared/api/transport.ts';
import { navigate } from '#renderer/shared/navigation/route.ts';

/** In a browser that the user has allowed to, says when something begins to wait. The desktop's main process does its own. */
export function useBrowserNotifications(): void {
  useCoreEvent('attention', ({ title, body, route, workspace }) => {
    if (desktop || window.Notification?.permission !== 'granted' || document.hasFocus()) return;
    // The tag makes one notification of those that several tabs show.
    new Notification(title, { body, tag: `${workspace}${route}` }).onclick = () => {
      focus();
      navigate(route, { params: { workspace } });
    };
  });
}
