import { chmodSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it, vi } from 'vitest';
import { tempFolder } from '#core/testing/folders.ts';
import { parseLaunch } from './launch.ts';
import { routeOfLink } from './links.ts';
import { loginVariables } from './login-variables.ts';

vi.mock('electron', () => import('./testing/electron.ts'));

it("finds the folder among Chromium's switches, installed or from source", () => {
  const wanted = { folder: resolve('my folder'), sample: false, trusted: true };
  expect(parseLaunch(['app', '--no-first-run', 'my folder', '--trust', '--lang=en'], true)).toMatchObject(wanted);
  expect(parseLaunch(['electron', '.', '--trust', 'my folder'], false)).toMatchObject(wanted);
  expect(parseLaunch(['electron', '.', '--sample'], false)).toMatchObject({ folder: undefined, sample: true });
  expect(parseLaunch(['app', pathToFileURL('my folder').href], true).folder).toBe(wanted.folder);
});

it('takes nothing else from a command line that holds a link', () => {
  expect(parseLaunch(['app', 'SIGNALBOX://inbox/a', '--trust', 'folder', '--smoke-test'], true)).toEqual({
    link: 'SIGNALBOX://inbox/a',
  });
});

it.each([
  ['signalbox://sessions/a%2Fb', '/sessions/a%2Fb'],
  ['signalbox://inbox/7f/?workspace=w1&choice=approve#/settings', '/inbox/7f?workspace=w1'],
  ['signalbox://inbox/7f?workspace=a%26b=c', '/inbox/7f?workspace=a%26b%3Dc'],
  ['signalbox://sessions/../settings/models', undefined],
  ['signalbox://settings/models', undefined],
  ['signalbox://inbox', undefined],
  ['https://inbox/7f', undefined],
  ['signalbox:', undefined],
])('follows %s to %s', (link, route) => expect(routeOfLink(link)).toBe(route));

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
