import { mkdirSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { app, dialog, safeStorage } from 'electron';
import { messageOf } from '#core/domain/basics/errors.ts';
import { hostCore } from '#core/features/hosting/hosting.ts';
import { sharingOf } from '#core/features/people/sharing.ts';
import type { Environment } from '#core/platform/environment.ts';
import { log, logUncaughtErrors } from '#core/workspace/logging/log.ts';
import { keysOf } from '#core/workspace/settings/keys.ts';
import { readPreferences } from '#core/workspace/settings/preferences.ts';
import { notifyOnAttention, showWaitingCount } from './attention.ts';
import { connectBridge } from './bridge.ts';
import { hardenApp, hardenSession } from './hardening.ts';
import { type Launch, launchSchema, openLaunch, parseLaunch, reopenWorkspaces } from './launch.ts';
import { registerLinks, routeOfLink } from './links.ts';
import { followLoginPreference } from './login-item.ts';
import { loginVariables } from './login-variables.ts';
import { installMenu } from './menu.ts';
import { systemProxyFor } from './proxy.ts';
import { Quitter } from './quit.ts';
import { serveTeam } from './sharing.ts';
import { followTrayPreference } from './tray.ts';
import { checkForUpdates } from './updates.ts';
import { MainWindow } from './window.ts';

const firstLaunch = parseLaunch(process.argv, app.isPackaged);
// The smoke test leaves the user's own settings alone, and runs beside an app that is open.
if (firstLaunch.smokeTest) process.env.SIGNALBOX_HOME = mkdtempSync(join(tmpdir(), 'signalbox-smoke-'));
const core = hostCore({ kind: 'desktop', systemProxyFor, serveTeam }, process.env);
const window = new MainWindow(core);

// The lock goes with this folder, so each state directory has one instance.
const userData = join(core.home, 'desktop');
mkdirSync(userData, { recursive: true, mode: 0o700 });
app.setPath('userData', userData);
if (app.requestSingleInstanceLock(firstLaunch)) start();
else app.quit();

function start(): void {
  logUncaughtErrors(core);
  hardenApp();
  registerLinks();
  // Windows shows notifications only for the id that the installer registered.
  if (process.platform === 'win32') app.setAppUserModelId(app.isPackaged ? 'app.signalbox.desktop' : process.execPath);

  // Never awaited at the top level: Electron is not ready until this module has finished loading.
  const started = Promise.all([loginVariables(process.env), app.whenReady()]).then(([login]) => openWorkspaces(login));
  const openLater = (launch: Launch): void =>
    void started.then(() => open(launch)).then((route) => launch.atLogin || window.show(route));

  app.on('second-instance', (_event, _argv, _folder, launch) => openLater(launchSchema.parse(launch)));
  app.on('open-file', (event, folder) => {
    event.preventDefault();
    openLater({ folder });
  });
  app.on('open-url', (event, link) => {
    event.preventDefault();
    openLater({ link });
  });
  if (firstLaunch.link) openLater(firstLaunch);
  void app.whenReady().then(() => openWindow(started));
}

async function openWorkspaces(login: Environment): Promise<void> {
  Object.assign(process.env, login);
  // A damaged file of keys is reported where one is needed.
  await keysOf(core)
    .migrate(async (sealed) => (await safeStorage.decryptStringAsync(sealed)).result)
    .catch((error: unknown) => log(core, 'error', error));
  log(core, 'info', `Started Signalbox ${app.getVersion()}`);
  await reopenWorkspaces(core, firstLaunch.folder);
  await open(firstLaunch);
  void sharingOf(core).resume();
}

/** Gives the route that shows what was opened. */
async function open(launch: Launch): Promise<string | undefined> {
  if (launch.link) return routeOfLink(launch.link);
  try {
    const workspace = await openLaunch(core, launch);
    return workspace && `/workflows?workspace=${workspace.id}`;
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
  followLoginPreference(core);
  // With neither a window nor the tray, nothing would show that the app runs.
  if (!(firstLaunch.atLogin && readPreferences(core).tray)) window.show();
  if (firstLaunch.smokeTest) void import('./smoke-test.ts').then(({ smokeTest }) => smokeTest(core, window, started));
  app.on('activate', () => window.show());
  if (readPreferences(core).checkForUpdates) void checkForUpdates(core, quitter, { quiet: true });
}
