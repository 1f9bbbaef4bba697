// Stands in for the `electron` module, with a real message channel between its two ends of IPC.
// It records what the app asks of Electron, and proves nothing about what Electron then does.
import { EventEmitter } from 'node:events';
import { statSync } from 'node:fs';
import { vi } from 'vitest';

const { port1: mainEnd, port2: pageEnd } = new MessageChannel();
const stubs = (...names) => Object.fromEntries(names.map((name) => [name, vi.fn()]));

export const app = Object.assign(
  new EventEmitter(),
  stubs(
    'enableSandbox',
    'setAppUserModelId',
    'setBadgeCount',
    'setAsDefaultProtocolClient',
    'setLoginItemSettings',
    'relaunch',
    'exit',
  ),
  {
    isPackaged: true,
    // Electron throws for a folder that does not exist.
    setPath: vi.fn((_name, path) => void statSync(path)),
    hasQuit: false,
    commandLine: { hasSwitch: (name) => process.argv.includes(`--${name}`) },
    isInApplicationsFolder: () => true,
    getVersion: () => '0.0.0',
    requestSingleInstanceLock: () => true,
    whenReady: async () => {},
    quit: () => (app.hasQuit ||= !isPrevented(app, 'before-quit')),
  },
);

/** Emits an event, and tells whether a listener refused it. */
export function isPrevented(emitter, name, details = {}, ...more) {
  const preventDefault = vi.fn();
  emitter.emit(name, { ...details, preventDefault }, ...more);
  return preventDefault.mock.calls.length > 0;
}

export class BrowserWindow extends EventEmitter {
  static all = [];
  destroyed = false;
  webContents = Object.assign(
    new EventEmitter(),
    stubs('reload', 'setWindowOpenHandler', 'isLoading', 'isCrashed', 'isDestroyed'),
    {
      executeJavaScript: vi.fn(async () => false),
      send: (channel, payload) => mainEnd.postMessage({ channel, payload }),
    },
  );

  constructor(options) {
    super();
    Object.assign(this, stubs('show', 'isMinimized', 'isFocused', 'setOverlayIcon'), { options });
    BrowserWindow.all.push(this);
    app.emit('web-contents-created', {}, this.webContents);
  }

  async loadURL(url) {
    this.frame = { url, parent: null };
  }

  isDestroyed() {
    return this.destroyed;
  }

  close() {
    this.destroyed = !isPrevented(this, 'close');
    if (this.destroyed) this.emit('closed');
  }
}

export class Notification extends EventEmitter {
  static shown = [];
  static isSupported = () => true;

  constructor(options) {
    super();
    this.show = () => Notification.shown.push(Object.assign(this, options));
  }
}

export const Tray = vi.fn(function () {
  return stubs('setToolTip', 'setContextMenu', 'on', 'destroy');
});
export const Menu = { buildFromTemplate: (template) => template, ...stubs('setApplicationMenu') };
export const dialog = stubs('showMessageBox', 'showOpenDialog', 'showErrorBox');
export const shell = stubs('openExternal');
export const protocol = stubs('registerSchemesAsPrivileged', 'handle');
export const nativeTheme = {};
export const nativeImage = { createFromPath: () => stubs('resize'), ...stubs('createFromBitmap') };
export const safeStorage = stubs('decryptStringAsync');
export const session = {
  defaultSession: {
    ...stubs(
      'setPermissionCheckHandler',
      'setPermissionRequestHandler',
      'setSpellCheckerEnabled',
      'setSpellCheckerLanguages',
    ),
    resolveProxy: async () => 'DIRECT',
    webRequest: stubs('onBeforeRequest'),
  },
};

export const ipcMain = { handlers: new Map(), handle: (channel, handler) => ipcMain.handlers.set(channel, handler) };
mainEnd.on('message', async ({ id, channel, input }) => {
  const { webContents: sender, frame: senderFrame } = BrowserWindow.all.at(-1);
  mainEnd.postMessage({ channel: id, payload: await ipcMain.handlers.get(channel)({ sender, senderFrame }, input) });
});

export const ipcRenderer = Object.assign(new EventEmitter(), {
  invoke(channel, input) {
    const id = crypto.randomUUID();
    pageEnd.postMessage({ id, channel, input });
    return new Promise((resolve) => ipcRenderer.once(id, (_event, payload) => resolve(payload)));
  },
});
pageEnd.on('message', ({ channel, payload }) => ipcRenderer.emit(channel, {}, payload));

export const webUtils = stubs('getPathForFile');
export const contextBridge = { exposeInMainWorld: (name, api) => (globalThis[name] = api) };
