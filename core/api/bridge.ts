import type { CoreEvent } from '#core/platform/events.ts';
import type { ApiResponse, Transport } from './contract.ts';

export type MenuName = 'File' | 'Edit' | 'View' | 'Run' | 'Go' | 'Help';

/** A command of the window's registry, as the native menu bar lists it. */
export interface MenuCommand {
  id: string;
  title: string;
  menu: MenuName;
  /** As in `mod+shift+p`. */
  keys?: string;
  enabled: boolean;
}

/** What the desktop's main process asks of the window. */
export type DesktopRequest = { type: 'command'; id: string } | { type: 'navigate'; route: string };

/** What only the desktop app can do. */
export interface Desktop {
  chooseFolder(): Promise<string | undefined>;
  pathOf(dropped: File): string;
  setMenu(commands: MenuCommand[]): void;
  setTheme(theme: 'system' | 'light' | 'dark'): void;
  checkForUpdates(): void;
  installCommand(): void;
  onRequest(listener: (request: DesktopRequest) => void): () => void;
}

/** `window.signalbox`, which the preload script exposes. */
export interface Bridge extends Transport {
  desktop: Desktop;
}

/** What `serve` sends over its WebSocket. The window sends `{ id, request }`. */
export type SocketMessage = { id: number; response: ApiResponse } | { event: CoreEvent } | { key: string };

/** What `POST /auth/status` answers. It has `ways` when this browser has yet to sign in to a team's server. */
export interface SignInStatus {
  /** `oidc` is the provider's host name. */
  ways?: { publicUrl: string; email: boolean; oidc?: string };
}
