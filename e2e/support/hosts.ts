import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

export const REPOSITORY = fileURLToPath(new URL('../../', import.meta.url));
export const LAUNCHER = `${REPOSITORY}bin/signalbox.js`;

/** A host gives `{ page, url, show, openFolder, stop }`. This one is the built `signalbox serve`, shown in `page`. */
export async function startServe({ root, env, page, route }) {
  const server = execa(process.execPath, [LAUNCHER, 'serve', '--port', '0'], {
    cwd: root,
    env,
    extendEnv: false,
    reject: false,
  });
  const [url] = await Promise.race([once(createInterface(server.stdout), 'line'), server.then(() => [])]);
  if (!url) throw new Error(`signalbox serve did not start:\n${(await server).stderr}`);
  const stop = async (signal) => {
    server.kill(signal);
    await server;
  };
  const openFolder = async (path) => {
    await page.keyboard.press('ControlOrMeta+o');
    await page.getByLabel('Folder path').fill(path);
    await page.keyboard.press('Enter');
  };
  return { page, url, stop, openFolder, show: () => page.goto(`${url}#${route}`) };
}
