import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { app, dialog } from 'electron';
import { messageOf } from '#core/domain/basics/errors.ts';
import { hostCore } from '#core/features/hosting/hosting.ts';
import type { Environment } from '#core/platform/environment.ts';
import { log, logUncaughtErrors } from '#core/workspace/logging/log.ts';
import { keysOf } from '#core/workspace/settings/keys.ts';
import { readPreferences } from '#core/workspace/settings/preferences.ts';
import { notifyOnAttention, showWaitingCount } from './attention.ts';
import { connectBridge } from './bridge.ts';
import { hardenApp, hardenSession } from './hardening.ts';
import { systemKeychain } from './keychain.ts';
import { type Launch, launchSchema, openLaunch, parseLaunch, reopenWorkspaces } from './launch.ts';
import { loginVariables } from './login-variables.ts';
import { installMenu } from './menu.ts';
import { systemProxyFor } from './proxy.ts';
import { Quitter } from './quit.ts';
import { followTrayPreference } from './tray.ts';
import { checkForUpdates } from './updates.ts';
import { MainWindow } from './window.ts';

const core = hostCore({ kind: 'desktop', systemProxyFor }, process.env);
const window = new MainWindow(core);
const firstLaunch = parseLaunch(process.argv, app.isPackaged);

// The lock goes with this folder, so each state directory has one instance.
const userData = join(core.home, 'desktop');
mkdirSync(userData, { recursive: true, mode: 0o700 });
app.setPath('userData', userData);
if (app.requestSingleInstanceLock(firstLaunch)) start();
else app.quit();

function start(): void {
  logUncaughtErrors(core);
  hardenApp();
  // Windows shows notifications only for the id that the installer registered.
  if (process.platform === 'win32') app.setAppUserModelId(app.isPackaged ? 'app.signalbox.desktop' : process.execPath);

  // Never awaited at the top level: Electron is not ready until this module has finished loading.
  const started = Promise.all([loginVariables(process.env), app.whenReady()]).then(([login]) => openWorkspaces(login));
  const openLater = (launch: Launch): void =>
    void started.then(() => open(launch)).then((id) => window.show(id && `/workflows?workspace=${id}`));

  app.on('second-instance', (_event, _argv, _folder, launch) => openLater(launchSchema.parse(launch)));
  app.on('open-file', (event, folder) => {
    event.preventDefault();
    openLater({ folder });
  });
  void app.whenReady().then(() => openWindow(started));
}

async function openWorkspaces(login: Environment): Promise<void> {
  Object.assign(process.env, login);
  core.host.keychain = await systemKeychain();
  // A damaged file of keys is reported where one is needed.
  await keysOf(core)
    .unseal()
    .catch((error: unknown) => log(core, 'error', error));
  log(core, 'info', `Started Signalbox ${app.getVersion()}`);
  await reopenWorkspaces(core, firstLaunch.folder);
  await open(firstLaunch);
}

async function open(launch: Launch): Promise<string | undefined> {
  try {
    return (await openLaunch(core, launch))?.id;
  } catch (error) {
    void dialog.showMessageBox(window.show(), {
      type: 'error',
      message: 'The folder could not be opened.',
      detail: messageOf(error),
    });
    return undefined;
  }
}

function openWindow(started: Promise<void>): void {
  const quitter = new Quitter(core, window);
  hardenSession();
  connectBridge(core, window, { started, checkForUpdates: () => checkForUpdates(core, quitter, { quiet: false }) });
  installMenu(window, []);
  notifyOnAttention(core, window);
  showWaitingCount(core, window);
  followTrayPreference(core, window);
  window.show();
  app.on('activate', () => window.show());
  if (readPreferences(core).checkForUpdates) void checkForUpdates(core, quitter, { quiet: true });
}
