// `npm start`: opens the sample in the Electron window, or says why it cannot and serves the same app.
// With arguments, such as `npm start -- --port 0`, it always serves.
import { join } from 'node:path';
import { execa } from 'execa';
import { INSTALLATION } from '#core/platform/installation.ts';
import { desktopEnvironment, ELECTRON_PACKAGE, findElectron, hasDisplay } from '../cli/desktop-app.ts';

const DOWNLOAD_MS = 120_000;
/** A failure later than this is a crash of the running app, not a window that cannot open. */
const START_UP_MS = 10_000;

/** Resolves when the app has quit, or to the reason why its window cannot open. */
async function openWindow(): Promise<string | undefined> {
  if (!hasDisplay(process.env)) return 'There is no display';
  if (!findElectron() && !process.env.ELECTRON_SKIP_BINARY_DOWNLOAD) {
    console.error('Downloading Electron, for two minutes at most. "npm start -- --port 0" needs only a browser.');
    await execa(process.execPath, [join(ELECTRON_PACKAGE, 'install.js')], { timeout: DOWNLOAD_MS, reject: false });
  }
  const electron = findElectron();
  if (!electron) return "Electron's binary is missing and was not downloaded";

  const env = desktopEnvironment(process.env);
  const ran = await execa(electron, [INSTALLATION, '--sample'], {
    env,
    extendEnv: false,
    stdio: 'inherit',
    reject: false,
  });
  if (ran.failed && ran.durationMs < START_UP_MS) return 'Electron could not start';
  process.exitCode = ran.exitCode ?? 1;
  return undefined;
}

const options = process.argv.slice(2);
const obstacle = options.length === 0 ? await openWindow() : undefined;
if (obstacle) console.error(`${obstacle}, so the app is served to a browser.`);
if (obstacle || options.length > 0) {
  // In this process, so that stopping it stops the server.
  process.argv.splice(2, 0, 'serve', '--sample');
  await import(new URL('../bin/signalbox.js', import.meta.url).href);
}
