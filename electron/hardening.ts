import { app, protocol, session, shell } from 'electron';
import { readAsset } from '#core/platform/assets.ts';

const SCHEME = 'app';
const HOST = 'signalbox';
export const APP_URL = `${SCHEME}://${HOST}/`;

/** By its parts, since Node gives every custom scheme the origin "null". */
export function isAppUrl(url: string): boolean {
  const parsed = URL.parse(url);
  return parsed?.protocol === `${SCHEME}:` && parsed.host === HOST;
}

function openOutside(url: string): void {
  const parsed = URL.parse(url);
  if (parsed?.protocol === 'https:' || parsed?.protocol === 'http:') void shell.openExternal(parsed.href);
}

/** What must be settled before the app is ready. */
export function hardenApp(): void {
  // An AppImage's launcher passes this switch where the system allows no sandbox, as Ubuntu 24.04 does. `enableSandbox`
  // would take it away again, and the window's process could not start.
  if (!app.commandLine.hasSwitch('no-sandbox')) app.enableSandbox();
  protocol.registerSchemesAsPrivileged([
    { scheme: SCHEME, privileges: { standard: true, secure: true, supportFetchAPI: true, codeCache: true } },
  ]);
  app.on('web-contents-created', (_event, contents) => {
    contents.on('will-attach-webview', (event) => event.preventDefault());
    // Routes are hashes, which do not count as navigation.
    contents.on('will-frame-navigate', (event) => {
      if (!isAppUrl(event.url)) event.preventDefault();
    });
    contents.setWindowOpenHandler(({ url }) => {
      openOutside(url);
      return { action: 'deny' };
    });
  });
}

/** Serves the window from the app's own protocol, and leaves it no network and no permission but the clipboard. */
export function hardenSession(): void {
  protocol.handle(SCHEME, async ({ url }) => {
    if (!isAppUrl(url)) return new Response(null, { status: 404 });
    const { body, ...init } = await readAsset(new URL(url).pathname);
    return new Response(body, init);
  });

  const { defaultSession } = session;
  const isAllowed = (permission: string): boolean =>
    ['clipboard-read', 'clipboard-sanitized-write'].includes(permission);
  defaultSession.setPermissionCheckHandler((_contents, permission) => isAllowed(permission));
  defaultSession.setPermissionRequestHandler((_contents, permission, answer) => answer(isAllowed(permission)));
  defaultSession.webRequest.onBeforeRequest(
    { urls: ['*://*/*', 'ws://*/*', 'wss://*/*', 'file:///*'] },
    (_request, answer) => answer({ cancel: true }),
  );
  // Outside macOS, it would fetch its dictionaries from a CDN.
  defaultSession.setSpellCheckerEnabled(process.platform === 'darwin');
  if (process.platform !== 'darwin') defaultSession.setSpellCheckerLanguages([]);
}
