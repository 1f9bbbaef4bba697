import { mkdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Environment, homeOf } from '#core/platform/environment.ts';
import { INSTALLATION } from '#core/platform/installation.ts';
import { readTextIfPresent } from '#core/platform/storage/files.ts';
import { replaceFile } from '#core/platform/storage/renames.ts';

// The paths come from the environment, so one copy serves every installation and nothing needs quoting.
const LAUNCHERS: Readonly<Record<string, string>> =
  process.platform === 'win32'
    ? {
        'node.cmd': '@setlocal\r\n@set ELECTRON_RUN_AS_NODE=1\r\n@"%SIGNALBOX_NODE%" %*\r\n',
        'signalbox.cmd': '@setlocal\r\n@set ELECTRON_RUN_AS_NODE=1\r\n@"%SIGNALBOX_NODE%" "%SIGNALBOX_CLI%" %*\r\n',
      }
    : {
        node: '#!/bin/sh\nELECTRON_RUN_AS_NODE=1 exec "$SIGNALBOX_NODE" "$@"\n',
        signalbox: '#!/bin/sh\nELECTRON_RUN_AS_NODE=1 exec "$SIGNALBOX_NODE" "$SIGNALBOX_CLI" "$@"\n',
      };

/** `env`, with this installation's `signalbox` and `node` at the end of its `PATH`: the user's own come first. */
export function withOwnPrograms(env: Environment): Environment {
  const folder = join(homeOf(env), 'bin');
  for (const [name, text] of Object.entries(LAUNCHERS)) install(folder, name, text);
  // Windows spells it `Path`.
  const key = (process.platform === 'win32' && Object.keys(env).find((name) => /^path$/i.test(name))) || 'PATH';
  return {
    ...env,
    [key]: [env[key] || '/usr/bin:/bin', folder].join(delimiter),
    SIGNALBOX_NODE: process.execPath,
    SIGNALBOX_CLI: join(INSTALLATION, 'bin', 'signalbox.js'),
  };
}

/** Whole or not at all, since another process may be starting the launcher, and half a script would exit with 0 too. */
function install(folder: string, name: string, text: string): void {
  const file = join(folder, name);
  if (readTextIfPresent(file) === text) return;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // One that a power cut has emptied is written again before its next use.
  replaceFile(file, text, { mode: 0o700, fsync: false });
}
