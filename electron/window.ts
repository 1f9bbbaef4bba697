import { join } from 'node:path';
import { app, BrowserWindow, dialog, Menu, nativeTheme, type WebContents } from 'electron';
import type { DesktopRequest } from '#core/api/bridge.ts';
import { INSTALLATION } from '#core/platform/installation.ts';
import type { Core } from '#core/workspace/core.ts';
import { log } from '#core/workspace/logging/log.ts';
import { CHANNELS } from './channels.ts';
import { APP_URL } from './hardening.ts';

export const ICON: string = join(INSTALLATION, 'out/renderer/icon.png');

/** A view that crashes again this soon would only go on crashing. */
const CRASH_LOOP_MS = 10_000;

/** The app's one window. It may be closed while the app runs on, and is then made anew. */
export class MainWindow {
  /** Asked when the user closes the window. */
  mayClose: () => boolean = () => true;
  readonly #core: Core;
  #current?: BrowserWindow;
  #crashedAt = 0;

  constructor(core: Core) {
    this.#core = core;
  }

  get current(): BrowserWindow | undefined {
    return this.#current?.isDestroyed() ? undefined : this.#current;
  }

  owns(contents: WebContents): boolean {
    return contents === this.current?.webContents;
  }

  /** Brings the window to the front, at `route` if one is given. */
  show(route?: string): BrowserWindow {
    const existing = this.current;
    const window = existing ?? this.#create();
    if (!existing || (route && window.webContents.isLoading())) this.#load(window, `${APP_URL}#${route ?? '/'}`);
    else if (route) this.ask({ type: 'navigate', route });
    if (window.isMinimized()) window.restore();
    window.show();
    return window;
  }

  ask(request: DesktopRequest): void {
    this.send(CHANNELS.request, request);
  }

  send(channel: string, payload: unknown): void {
    const contents = this.current?.webContents;
    if (contents && !contents.isDestroyed() && !contents.isCrashed()) contents.send(channel, JSON.stringify(payload));
  }

  #create(): BrowserWindow {
    const window = new BrowserWindow({
      name: 'main',
      windowStatePersistence: true,
      title: 'Signalbox',
      icon: ICON,
      width: 1360,
      height: 860,
      minWidth: 900,
      minHeight: 560,
      backgroundColor: nativeTheme.shouldUseDarkColors ? '#0d0e11' : '#f3f4f6',
      webPreferences: {
        preload: join(INSTALLATION, 'out/preload/index.cjs'),
        contextIsolation: true,
        sandbox: true,
        nodeIntegration: false,
        webviewTag: false,
        spellcheck: process.platform === 'darwin',
        devTools: !app.isPackaged,
      },
    });
    window.on('close', (event) => {
      if (!this.mayClose()) event.preventDefault();
    });
    // Drafts are kept by the core, so a page's "unsaved changes" objection would only block quitting, unseen.
    window.webContents.on('will-prevent-unload', (event) => event.preventDefault());
    window.webContents.on('render-process-gone', (_event, { reason }) => {
      if (reason !== 'clean-exit') void this.#recover(window, reason);
    });
    window.webContents.on('context-menu', (_event, { isEditable, selectionText }) => {
      const roles = isEditable ? (['cut', 'copy', 'paste', 'selectAll'] as const) : (['copy'] as const);
      if (isEditable || selectionText) Menu.buildFromTemplate(roles.map((role) => ({ role }))).popup({ window });
    });
    return (this.#current = window);
  }

  #load(window: BrowserWindow, url: string): void {
    window.loadURL(url).catch((error: unknown) => log(this.#core, 'error', error));
  }

  /** Sessions run in this process and drafts are on disk, so a reload loses nothing. */
  async #recover(window: BrowserWindow, reason: string): Promise<void> {
    log(this.#core, 'error', `The window's process ended: ${reason}`);
    const isLoop = Date.now() - this.#crashedAt < CRASH_LOOP_MS;
    this.#crashedAt = Date.now();
    if (isLoop) {
      await dialog.showMessageBox(window, {
        type: 'error',
        message: 'This view keeps crashing.',
        detail: 'Your work is saved, and sessions are still running. Help > Copy diagnostics has the details.',
        buttons: ['Open Settings'],
      });
    }
    // Not from within the crash event itself, which Chromium does not allow.
    setImmediate(() => {
      if (window.isDestroyed()) return;
      if (isLoop) this.#load(window, `${APP_URL}#/settings`);
      else window.webContents.reload();
    });
  }
}
