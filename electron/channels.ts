/** Calls and events cross as JSON text, so that the window gets exactly what it would get from `serve`. */
export const CHANNELS = {
  call: 'signalbox:call',
  event: 'signalbox:event',
  chooseFolder: 'signalbox:choose-folder',
  setMenu: 'signalbox:set-menu',
  setTheme: 'signalbox:set-theme',
  checkForUpdates: 'signalbox:check-for-updates',
  installCommand: 'signalbox:install-command',
  request: 'signalbox:request',
} as const;
