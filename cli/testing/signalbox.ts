import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

const launcher = fileURLToPath(new URL('../../bin/signalbox.js', import.meta.url));

/** Runs the built CLI in `root`. Build first; `npm test` does. `home` is its state directory. */
export function signalbox(args, { root, home = `${root}/sessions/.home`, env = {}, ...options }) {
  return execa(process.execPath, [launcher, ...args], {
    cwd: root,
    reject: false,
    extendEnv: false,
    env: { PATH: process.env.PATH, SIGNALBOX_HOME: home, SIGNALBOX_KEYCHAIN: 'off', ...env },
    ...options,
  });
}
