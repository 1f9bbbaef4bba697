import { tolerating } from '#core/domain/basics/errors.ts';
import { pollerOf } from '#core/platform/change-poller.ts';
import { service } from '#core/platform/scope.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { type Store, storeOf } from './verification-store.ts';

const THROTTLE_MS = 50;

/** Turns changes in the store into a workspace's events. In the app and `serve`, that includes other processes' changes. */
class Announcer implements Disposable {
  readonly store: Store;
  readonly #workspace: Workspace;
  readonly #unsubscribe: () => void;

  #pending?: NodeJS.Timeout;

  /** Each open sign-off's claimant and askers, as last announced. */
  #signOffs = new Map<string, string>();

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    this.store = storeOf(workspace.core);
    this.#unsubscribe = this.store.changes.subscribe(() => this.#schedule());
    this.#compareSignOffs(false);
    if (workspace.core.host.kind === 'cli') return;
    const look = (): unknown => {
      this.store.reapRuns();
      return this.store.dataVersion();
    };
    pollerOf(workspace).watch(look, () => this.#schedule());
  }

  #schedule(): void {
    this.#pending ??= setTimeout(() => {
      this.#pending = undefined;
      this.#workspace.changed('runs');
      this.#workspace.changed('artifacts');
      tolerating(() => this.#compareSignOffs(true));
    }, THROTTLE_MS).unref();
  }

  #compareSignOffs(announce: boolean): void {
    const workspace = this.#workspace;
    const before = this.#signOffs;
    const open = this.store.openSignOffs(workspace.root);
    this.#signOffs = new Map(open.map(({ start, claim, askers }) => [start.id, JSON.stringify([claim, askers])]));
    if (!announce || String([...before]) === String([...this.#signOffs])) return;
    workspace.changed('inbox');
    const fresh = open.filter(({ start }) => !before.has(start.id));
    if (fresh.length === 0) return;
    workspace.core.events.emit({
      type: 'attention',
      workspace: workspace.id,
      title: fresh.length === 1 ? 'A sign-off is waiting' : `${fresh.length} sign-offs are waiting`,
      body: fresh
        .slice(0, 3)
        .map(({ target, title }) => `${target}: ${title}`)
        .join('\n'),
      route: `#/inbox/${fresh[0]?.askers[0]?.requestId ?? ''}?workspace=${workspace.id}`,
    });
  }

  [Symbol.dispose](): void {
    this.#unsubscribe();

    clearTimeout(this.#pending);
  }
}

const announcerOf = service((workspace: Workspace) => new Announcer(workspace));

/** The store, with its changes announced to this workspace from now on. */
export function storeFor(workspace: Workspace): Store {
  return announcerOf(workspace).store;
}
