import { chmodSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { generateAppRunScript } from 'app-builder-lib/out/targets/appimage/appImageUtil.js';
import { execa } from 'execa';
import { describe, expect, it, vi } from 'vitest';
import { runProcess } from '#core/platform/process/run.ts';
import { tempFolder, writeFiles } from '#core/testing/folders.ts';
import manifest from '../package.json' with { type: 'json' };
import { launcherFor } from './command-launcher.ts';
import { installCommand } from './install-command.ts';
import { dialog } from './testing/electron.ts';

vi.mock('electron', () => import('./testing/electron.ts'));

const ECHO =
  'console.log(JSON.stringify([process.env.ELECTRON_RUN_AS_NODE, ...process.argv.slice(2)])); process.exitCode = 3';

/** A user's folders, and where the command goes among them. */
function user() {
  const home = tempFolder();
  const env = { HOME: home, LOCALAPPDATA: home };
  return { env, path: launcherFor(process.platform, { executable: '', script: '', env }).path };
}

const run = (args, env, PATH) => runProcess({ command: 'signalbox', args, cwd: env.HOME, env: { ...env, PATH } });

// There the command's place is the system's own.
describe.skipIf(process.platform === 'darwin')('the menu item', () => {
  it('installs a command that needs no Node.js on the PATH, and can do so again', async () => {
    const { env, path } = user();
    await installCommand(env);
    await installCommand(env);
    expect(dialog.showMessageBox.mock.lastCall[0].detail).toContain('Add that folder to your PATH');
    expect(String((await run(['--version'], env, dirname(path))).stdout).trim()).toBe(manifest.version);
  });

  it('leaves another program of that name alone', async () => {
    const { env, path } = user();
    writeFiles('', { [path]: 'from npm' });
    await installCommand(env);
    expect(dialog.showMessageBox.mock.lastCall[0].detail).toContain('belongs to something else');
    expect(readFileSync(path, 'utf8')).toBe('from npm');
  });
});

it("passes on arguments and the exit code, whatever the app's folder is called", async () => {
  const { env } = user();
  const script = join(env.HOME, "it's 100% $odd/cli.js");
  const launcher = join(env.HOME, process.platform === 'win32' ? 'signalbox.cmd' : 'signalbox');
  writeFiles('', { [script]: ECHO });
  writeFileSync(launcher, launcherFor(process.platform, { executable: process.execPath, script, env }).text, {
    mode: 0o755,
  });
  const { stdout, ending } = await run(['run', 'two words'], env, env.HOME);
  expect([JSON.parse(stdout), ending.exitCode]).toEqual([['1', 'run', 'two words'], 3]);
});

it.runIf(process.platform === 'linux')(
  "runs through an AppImage's own launcher, where that finds no sandbox",
  async () => {
    const APPDIR = tempFolder({
      AppRun: generateAppRunScript({ ExecutableName: 'signalbox-desktop' }),
      unshare: '#!/bin/sh\nexit 1',
      'resources/app.asar/bin/signalbox.js': ECHO,
    });
    symlinkSync(process.execPath, join(APPDIR, 'signalbox-desktop'));
    const env = { APPDIR, APPIMAGE: join(APPDIR, 'AppRun') };
    writeFiles(APPDIR, { signalbox: launcherFor('linux', { executable: '', script: '', env }).text });
    for (const program of ['AppRun', 'unshare', 'signalbox']) chmodSync(join(APPDIR, program), 0o755);
    const { stdout } = await execa(join(APPDIR, 'signalbox'), ['--version'], { env, reject: false });
    expect(JSON.parse(stdout)).toEqual(['1', '--version']);
  },
);
