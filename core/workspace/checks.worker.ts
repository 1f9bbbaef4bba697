import { parentPort, workerData } from 'node:worker_threads';
import { Core } from '../core.ts';
import { toErrorData } from '../pure/errors.ts';
import { type CheckReply, type CheckRequest, type CheckerSetup, runCheck } from './checks.ts';

const { root, kind, env }: CheckerSetup = workerData;
let trusted = false;
const workspace = new Core({ kind, trusts: () => trusted }, env).open(root);

// Replies go out in the order of the requests.
let queue = Promise.resolve();
parentPort?.on('message', (request: CheckRequest) => {
  queue = queue.then(async () => {
    trusted = request.trusted;
    const reply: CheckReply = await runCheck(workspace, request.check).then(
      (result) => ({ result }),
      (error: unknown) => ({ error: toErrorData(error) }),
    );
    parentPort?.postMessage(reply);
  });
});
