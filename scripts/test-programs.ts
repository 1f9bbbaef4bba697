// Gets the real programs that some unit tests run against, or says which tests are skipped without them.
import which from 'which';
import { postgresPrograms } from '#core/testing/postgres-server.ts';
import { installFromDebian } from './debian.ts';

const NEEDS = [
  {
    tests: 'the keychain',
    isMissing: process.platform === 'linux' && !which.sync('gnome-keyring-daemon', { nothrow: true }),
    packages: ['gnome-keyring', 'dbus'],
  },
  { tests: 'several machines', isMissing: !postgresPrograms(), packages: ['postgresql'] },
];

const missing = NEEDS.filter(({ isMissing }) => isMissing);
if (missing.length > 0 && !(await installFromDebian(...missing.flatMap(({ packages }) => packages)))) {
  for (const { tests, packages } of missing) console.error(`The tests of ${tests} are skipped without ${packages[0]}.`);
}
