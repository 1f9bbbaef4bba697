import '@fontsource-variable/inter/index.css';
import '@fontsource-variable/jetbrains-mono/index.css';
import './shared/controls/base.css';
import { QueryClientProvider } from '@tanstack/react-query';
import { Tooltip } from 'radix-ui';
import { createRoot } from 'react-dom/client';
import { config } from 'zod/v4/core';
import { App } from './app/app.tsx';
import { Gate } from './app/gate.tsx';
import { VIEWS } from './app/views.ts';
import { call } from './shared/api/call.ts';
import { queryClient } from './shared/api/query-client.ts';
import { desktop } from './shared/api/transport.ts';
import { Confirmations } from './shared/controls/confirm.tsx';
import { ErrorBoundary } from './shared/controls/error-boundary.tsx';
import { dropRepeatedPress } from './shared/controls/repeats.ts';
import { type Theme, useThemeChoice } from './shared/controls/theme.ts';
import { Toasts } from './shared/controls/toast.tsx';
import { runShortcut } from './shared/navigation/commands.ts';
import { useRoute } from './shared/navigation/route.ts';

// zod would otherwise try `eval`, which the content security policy refuses and reports.
config({ jitless: true });

function applyTheme({ theme }: { theme: Theme }): void {
  document.documentElement.dataset.theme = theme;
  desktop?.setTheme(theme);
}
applyTheme(useThemeChoice.getState());
useThemeChoice.subscribe(applyTheme);

function reportFault(error: unknown): void {
  const text = error instanceof Error ? (error.stack ?? error.message) : String(error);
  call('app.reportFault', { text }).catch(console.warn);
}
addEventListener('error', (event) => event.error && reportFault(event.error));
addEventListener('unhandledrejection', (event) => reportFault(event.reason));
addEventListener('keydown', runShortcut);
for (const type of ['click', 'keydown'] as const) addEventListener(type, dropRepeatedPress, { capture: true });

// With no token this is a team's server, perhaps on a phone, and nothing is loaded that the role may not need.
const isOwner = desktop || (localStorage.getItem('token') ?? 'none') !== 'none';
document.documentElement.toggleAttribute('data-system-fonts', !isOwner);

// Fetched alongside the first request, not after it.
const wanted = useRoute.getState().view;
const firstView = isOwner ? wanted || 'workflows' : wanted === 'inbox' && wanted;
VIEWS.find(({ id }) => id === firstView)?.Component.preload();

createRoot(document.getElementById('root')!, { onCaughtError: (error) => reportError(error) }).render(
  <QueryClientProvider client={queryClient}>
    <Tooltip.Provider delayDuration={400} disableHoverableContent>
      <ErrorBoundary>
        <Gate>
          <App />
        </Gate>
      </ErrorBoundary>
      <Confirmations />
      <Toasts />
    </Tooltip.Provider>
  </QueryClientProvider>,
);
