import { chmodSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, it } from 'vitest';
import { tempFolder } from '#core/testing/folders.ts';
import { parseLaunch } from './launch.ts';
import { loginVariables } from './login-variables.ts';

it("finds the folder among Chromium's switches, installed or from source", () => {
  const wanted = { folder: resolve('my folder'), sample: false, trusted: true };
  expect(parseLaunch(['app', '--no-first-run', 'my folder', '--trust', '--lang=en'], true)).toEqual(wanted);
  expect(parseLaunch(['electron', '.', '--trust', 'my folder'], false)).toEqual(wanted);
  expect(parseLaunch(['electron', '.', '--sample'], false)).toMatchObject({ folder: undefined, sample: true });
});

it.skipIf(process.platform === 'win32')(
  "takes the login shell's PATH and proxy, whatever else that shell prints",
  async () => {
    const SHELL = join(
      tempFolder({
        shell: '#!/bin/sh\necho Welcome\nPATH="/my tools:$PATH"\nexport https_proxy=p:1 KEY=k\neval "$4"\necho Bye\n',
      }),
      'shell',
    );
    chmodSync(SHELL, 0o755);
    expect(await loginVariables({ SHELL, PATH: '/usr/bin:/bin' })).toEqual({
      PATH: '/my tools:/usr/bin:/bin',
      https_proxy: 'p:1',
    });
    expect(await loginVariables({ SHELL: `${SHELL}-gone`, PATH: '/bin' })).toEqual({ PATH: '/bin' });
  },
);
