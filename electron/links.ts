import { app } from 'electron';

const LINK_SCHEME = 'signalbox';

export function isLink(text: string): boolean {
  return text.toLowerCase().startsWith(`${LINK_SCHEME}:`);
}

/**
 * Any web page can make the user follow a link. So one leads only to a session or an inbox item, in a workspace that is
 * open already, and its route is built anew from those parts.
 */
export function routeOfLink(link: string): string | undefined {
  const url = URL.parse(link);
  if (!url || !isLink(url.protocol) || !['sessions', 'inbox'].includes(url.host)) return undefined;
  const [, id] = /^\/([^/]+)\/?$/.exec(url.pathname) ?? [];
  const workspace = url.searchParams.get('workspace');
  return id && `/${url.host}/${id}${workspace ? `?${new URLSearchParams({ workspace })}` : ''}`;
}

/** The installers for macOS and Linux do this themselves. After `--`, nothing in a link is taken for a switch. */
export function registerLinks(): void {
  if (process.platform === 'win32' && app.isPackaged)
    app.setAsDefaultProtocolClient(LINK_SCHEME, process.execPath, ['--']);
}
