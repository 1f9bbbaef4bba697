import { existsSync } from 'node:fs';
import { execa } from 'execa';

/** Installs system packages where that needs no question: as root on Debian, which is how CI runs. */
export async function installFromDebian(...packages: string[]): Promise<boolean> {
  if (!existsSync('/etc/debian_version') || process.getuid?.() !== 0) return false;
  console.error(`Installing Debian's ${packages.join(', ')}.`);
  const run = execa({
    stdio: ['ignore', 'ignore', 'inherit'],
    reject: false,
    env: { DEBIAN_FRONTEND: 'noninteractive' },
  });
  await run`apt-get update -qq`;
  return !(await run`apt-get install -y -qq --no-install-recommends ${packages}`).failed;
}
