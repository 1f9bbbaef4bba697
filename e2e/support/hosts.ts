import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { chromium } from '@playwright/test';
import { execa } from 'execa';
import { findDesktopApp, findElectron, hasDisplay } from '../../cli/desktop-app.ts';

export const REPOSITORY = fileURLToPath(new URL('../../', import.meta.url));
export const LAUNCHER = `${REPOSITORY}bin/signalbox.js`;

/** `npm run test:windows` names Windows' Node.js here. */
export const NODE = process.env.SIGNALBOX_E2E_NODE ?? process.execPath;

/** A host gives `{ page, url, show, openFolder, stop }`. This one is the built `signalbox serve`, shown in `page`. */
export async function startServe({ root, env, page, route, port = '0', team }) {
  const server = execa(
    NODE,
    [LAUNCHER, 'serve', '--drain-seconds', '0', ...(team ? ['--listen', `127.0.0.1:${port}`] : ['--port', port])],
    {
      cwd: root,
      env,
      extendEnv: false,
      reject: false,
    },
  );
  const url = await lineOf(server, server.stdout, /^http:.+/);
  const stop = (signal) => end(server, signal);
  const openFolder = async (path) => {
    await page.keyboard.press('ControlOrMeta+o');
    await page.getByLabel('Folder path').fill(path);
    await page.keyboard.press('Enter');
  };
  return { page, url, stop, openFolder, show: () => page.goto([url, route].join('#')) };
}

/** The packaged app that `SIGNALBOX_APP` names, else this checkout's Electron. `SIGNALBOX_E2E=serve` asks for neither. */
export function desktopUnderTest() {
  const { env } = process;
  const isAvailable = env.SIGNALBOX_APP || (findElectron() && hasDisplay(env) && process.getuid?.() !== 0);
  return isAvailable && env.SIGNALBOX_E2E !== 'serve' ? findDesktopApp(env) : undefined;
}

/** Driven through Chromium's debugging port, since the fuses turn off the Node inspector that Playwright's launcher needs. */
export async function startDesktop({ root, env, route }) {
  const { command, args } = desktopUnderTest();
  const options = { env: { ...systemEnvironment(), ...env }, extendEnv: false, reject: false };
  const app = execa(command, [...args, root, '--trust', '--remote-debugging-port=0', '--use-mock-keychain'], options);
  const endpoint = await lineOf(app, app.stderr, /ws:\/\/\S+/);
  const browser = await chromium.connectOverCDP(endpoint);
  const [context] = browser.contexts();
  const page = context.pages()[0] ?? (await context.waitForEvent('page'));
  context.setDefaultTimeout(30_000);
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.setViewportSize({ width: 1280, height: 800 });
  return {
    page,
    async show() {
      await page.waitForURL('app://**');
      await page.evaluate((hash) => (location.hash = hash), route);
    },
    // A second instance hands its folder to the first.
    openFolder: (path) => execa(command, [...args, path], options),
    stop: (signal) => end(app, signal),
  };
}

/** What a window needs of the session that it opens in. */
function systemEnvironment() {
  const needed =
    /^(DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_\w+|HOME|USERPROFILE|\w*APPDATA|SYSTEMROOT|TE?MP|TMPDIR|PATHEXT)$/i;
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => needed.test(name)));
}

/** The first match of `pattern` in a process's output. */
function lineOf(child, stream, pattern) {
  return new Promise((resolve, reject) => {
    createInterface(stream).on('line', (line) => pattern.test(line) && resolve(pattern.exec(line)[0]));
    void child.then(({ stderr, shortMessage }) =>
      reject(new Error(`The app did not start: ${shortMessage}\n${stderr}`)),
    );
  });
}

async function end(child, signal) {
  child.kill(signal);
  await child;
}
