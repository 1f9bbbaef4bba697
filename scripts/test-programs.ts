// Gets the real programs that some unit tests run against, or says which tests are skipped without them.
import which from 'which';
import { installFromDebian } from './debian.ts';

const NEEDS = [{ tests: 'the keychain', program: 'gnome-keyring-daemon', packages: ['gnome-keyring', 'dbus'] }];

const missing =
  process.platform === 'linux' ? NEEDS.filter(({ program }) => !which.sync(program, { nothrow: true })) : [];
if (missing.length > 0 && !(await installFromDebian(...missing.flatMap(({ packages }) => packages)))) {
  for (const { tests, program } of missing) console.error(`The tests of ${tests} are skipped: there is no ${program}.`);
}
