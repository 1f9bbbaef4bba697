import { once } from 'node:events';
import { app, dialog } from 'electron';
import { workUnderWay } from '#core/features/hosting/work.ts';
import type { Core } from '#core/workspace/core.ts';
import { log } from '#core/workspace/logging/log.ts';
import { readPreferences } from '#core/workspace/settings/preferences.ts';
import type { MainWindow } from './window.ts';

const PAGE_GRACE_MS = 2000;

/** Quitting asks first when work is under way, and closes the core, which stops every child process. */
export class Quitter {
  readonly #core: Core;
  readonly #window: MainWindow;
  #asking?: Promise<boolean>;
  #closing?: Promise<void>;
  #closed = false;

  constructor(core: Core, window: MainWindow) {
    this.#core = core;
    this.#window = window;
    window.mayClose = () => {
      if (this.#closing || process.platform === 'darwin' || readPreferences(core).tray) return true;
      // After this event: a quit begun inside a close that is then refused is dropped.
      setImmediate(() => app.quit());
      return false;
    };
    // With no listener, Electron would quit with its last window.
    app.on('window-all-closed', () => {});
    app.on('before-quit', (event) => {
      if (this.#closed) return;
      event.preventDefault();
      void this.prepare().then((ready) => ready && app.quit());
    });
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => void this.#close().then(() => app.quit()));
  }

  /** Resolves to whether the user agrees to quit. If so, everything has stopped. */
  async prepare(): Promise<boolean> {
    const agreed = this.#closing || (await (this.#asking ??= this.#ask().finally(() => (this.#asking = undefined))));
    if (agreed) await this.#close();
    return !!agreed;
  }

  async #ask(): Promise<boolean> {
    const work = workUnderWay(this.#core);
    if (work.length === 0) return true;
    const { response } = await dialog.showMessageBox(this.#window.show(), {
      type: 'question',
      message: 'Quit while work is under way?',
      detail: `${work.join('\n')}\n\nSessions continue at the next start. A verification stops, and keeps the results it has.`,
      buttons: ['Keep working', 'Quit'],
      defaultId: 0,
      cancelId: 0,
    });
    return response === 1;
  }

  #close(): Promise<void> {
    return (this.#closing ??= Promise.resolve().then(async () => {
      // The page goes first, so that it can hand over its last draft.
      const window = this.#window.current;
      const gone = window && once(window, 'closed', { signal: AbortSignal.timeout(PAGE_GRACE_MS) });
      window?.close();
      await gone?.catch(() => this.#window.current?.destroy());
      await this.#core.close().catch((error: unknown) => log(this.#core, 'error', error));
      this.#closed = true;
    }));
  }
}
