import { closeSync, constants, openSync, readdirSync } from 'node:fs';
import type { Reply, Request } from './fork-server.ts';
import { type Order, supervise, type Supervised, whyUnstarted } from './supervise.ts';

/** The client's open files, under `/proc`. If they are closed to this process, it ends here and is never used. */
const files = process.argv[2] ?? '';
readdirSync(files);

const running = new Map<number, Supervised>();
const reply = (message: Reply): void => void process.send?.(message);

function start(order: Order): Supervised {
  using opened = new DisposableStack();
  const reopen = (file: number, flags: number): number => opened.adopt(openSync(`${files}/${file}`, flags), closeSync);
  try {
    const stdio = order.stdio.map((file, stream) =>
      typeof file === 'number' ? reopen(file, stream === 0 ? constants.O_RDONLY : constants.O_WRONLY) : file,
    );
    return supervise({ ...order, stdio });
  } catch (error) {
    return { ending: Promise.resolve({ kind: 'unstarted', message: whyUnstarted(error, order) }), cancel() {} };
  }
}

process.on('message', ({ id, order }: Request) => {
  if (!order) return running.get(id)?.cancel();
  const supervised = start(order);
  running.set(id, supervised);
  reply({ kind: 'started' });
  void supervised.ending.then((ending) => {
    running.delete(id);
    reply({ kind: 'ended', id, ending });
  });
});
// The watchdog stops whatever is still running.
process.on('disconnect', () => process.exit());
reply({ kind: 'ready' });
