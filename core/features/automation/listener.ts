import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { storeOf } from '#core/adapters/automation/store.ts';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import type { Workspace } from '#core/workspace/core.ts';

/** The webhook port. Of several processes on one folder, one listens, and another takes over when that one ends. */
export class Listener {
  readonly #workspace: Workspace;
  readonly #answer: RequestListener;
  #open?: { server: Server; wanted: number };

  constructor(workspace: Workspace, answer: RequestListener) {
    this.#workspace = workspace;
    this.#answer = answer;
  }

  /** Listens on `wanted`; for 0, on the port of last time if that is free. Gives whether it began to. */
  async keepOpen(wanted: number): Promise<boolean> {
    if (this.#open?.wanted === wanted) return false;
    await this.close();
    const store = storeOf(this.#workspace);
    const lastPort = await this.#workspace.whileOpen(store.takeListener());
    if (lastPort === undefined) return false;

    const server = createServer({ requestTimeout: 30_000 }, this.#answer);
    const listen = (port: number): Promise<unknown> => once(server.listen(port, '127.0.0.1'), 'listening');
    this.#open = { server, wanted };
    try {
      await (wanted ? listen(wanted) : listen(lastPort).catch(() => listen(0)));
    } catch (error) {
      await this.close();
      const cause = codeOf(error) === 'EADDRINUSE' ? 'another program is using it' : messageOf(error);
      throw new SignalboxError(
        'port',
        `Cannot listen on port ${wanted}: ${cause}. Change webhook_port in signalbox.toml.`,
      );
    }
    await store.setListenerPort((server.address() as AddressInfo).port);
    return true;
  }

  async close(): Promise<void> {
    if (!this.#open) return;
    this.#open.server.close().closeAllConnections();
    this.#open = undefined;
    // Failing that, the port is free for others once this process ends.
    await storeOf(this.#workspace)
      .releaseListener()
      .catch(() => {});
  }
}
