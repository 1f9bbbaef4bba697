import { contextBridge, ipcRenderer, webUtils } from 'electron';
import type { Bridge } from '#core/api/bridge.ts';
import { parseJson } from '#core/domain/basics/json.ts';
import { CHANNELS } from './channels.ts';

/** The page gets the payload alone: the event object would hand it `ipcRenderer`. */
function listen<T>(channel: string, listener: (payload: T) => void): () => void {
  const hear = (_event: unknown, json: string): void => listener(parseJson(json));
  ipcRenderer.on(channel, hear);
  return () => void ipcRenderer.off(channel, hear);
}

// Each mounted view may listen, which is no leak.
ipcRenderer.setMaxListeners(0);

const bridge: Bridge = {
  call: async (request) => parseJson(await ipcRenderer.invoke(CHANNELS.call, JSON.stringify(request))),
  subscribe: (listener) => listen(CHANNELS.event, listener),
  desktop: {
    chooseFolder: () => ipcRenderer.invoke(CHANNELS.chooseFolder),
    pathOf: (dropped) => webUtils.getPathForFile(dropped),
    setMenu: (commands) => void ipcRenderer.invoke(CHANNELS.setMenu, commands),
    setTheme: (theme) => void ipcRenderer.invoke(CHANNELS.setTheme, theme),
    checkForUpdates: () => void ipcRenderer.invoke(CHANNELS.checkForUpdates),
    installCommand: () => void ipcRenderer.invoke(CHANNELS.installCommand),
    onRequest: (listener) => listen(CHANNELS.request, listener),
  },
};

contextBridge.exposeInMainWorld('signalbox', bridge);
