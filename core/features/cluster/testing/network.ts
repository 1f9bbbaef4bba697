import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import which from 'which';

/** Making network namespaces takes root and iproute2. */
export const lacksNamespaces = process.getuid?.() !== 0 || !which.sync('ip', { nothrow: true });

const ip = (line) => execa('ip', line.split(' '));
// From the range that is set aside for tests of networks.
const address = (last) => `198.19.77.${last}`;

/** A switch with this process on it, at two addresses, and hosts in namespaces of their own. It lasts for the test. */
export async function startNetwork() {
  const bridge = `sbx${process.pid}`;
  const [outside, database] = [address(1), address(2)];
  await ip(`link add ${bridge} type bridge`);
  onTestFinished(() => ip(`link delete ${bridge}`));
  // A bridge with no address of its own takes that of a port, and changes it as ports come and go.
  await ip(`link set ${bridge} address 02:00:00:00:77:01 up`);
  for (const own of [outside, database]) await ip(`address add ${own}/24 dev ${bridge}`);
  let hosts = 0;

  async function addHost() {
    const number = 10 + hosts++;
    const name = `${bridge}h${number}`;
    await ip(`netns add ${name}`);
    onTestFinished(() => ip(`netns delete ${name}`));
    await ip(`link add ${name} type veth peer name eth0 netns ${name}`);
    await ip(`link set ${name} master ${bridge} up`);
    await ip(`-n ${name} address add ${address(number)}/24 dev eth0`);
    for (const device of ['lo', 'eth0']) await ip(`-n ${name} link set ${device} up`);
    /** Each cut drops packets without a word, and gives what mends it. */
    const cut = (how, mend) => () => ip(how).then(() => () => ip(mend));
    return {
      address: address(number),
      /** The words that run a command there, as the same process. */
      inside: ['ip', 'netns', 'exec', name],
      cutOff: cut(`link set ${name} nomaster`, `link set ${name} master ${bridge}`),
      cutFromDatabase: cut(
        `-n ${name} neighbour replace ${database} lladdr 02:00:00:00:77:ff dev eth0`,
        `-n ${name} neighbour delete ${database} dev eth0`,
      ),
    };
  }

  return { outside, database, addHost };
}
