import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { service } from '#core/platform/scope.ts';
import type { PastSignOff } from '#core/verify/sign-off/actions.ts';
import type { SignOff } from '#core/verify/sign-off/sign-offs.ts';
import type { Core, Workspace } from '#core/workspace/core.ts';

// The verification engine loads, and its store is opened, only where something has been verified.

const POLL_MS = 250;

/** Knows whether the verification store exists. In a long-lived host, it reports when another process makes it. */
class StoreLookout implements Disposable {
  readonly #path: string;
  readonly #poll?: NodeJS.Timeout;

  constructor(core: Core) {
    this.#path = join(core.home, 'verification.sqlite');
    if (this.exists || core.host.kind === 'cli') return;
    this.#poll = setInterval(() => {
      if (!this.exists) return;
      clearInterval(this.#poll);
      for (const workspace of core.workspaces) workspace.changed('inbox');
    }, POLL_MS).unref();
  }

  get exists(): boolean {
    return existsSync(this.#path);
  }

  [Symbol.dispose](): void {
    clearInterval(this.#poll);
  }
}

const lookoutOf = service((core: Core) => new StoreLookout(core));

export async function waitingSignOffs(workspace: Workspace): Promise<SignOff[]> {
  if (!lookoutOf(workspace.core).exists) return [];
  const { storeFor } = await import('#core/verify/store/announcer.ts');
  if (workspace.closing.aborted || storeFor(workspace).openSignOffs(workspace.root).length === 0) return [];
  return (await import('#core/verify/sign-off/sign-offs.ts')).listSignOffs(workspace);
}

/** Newest first. */
export async function givenSignOffs(workspace: Workspace): Promise<PastSignOff[]> {
  if (!lookoutOf(workspace.core).exists) return [];
  return (await import('#core/verify/sign-off/actions.ts')).pastSignOffs(workspace, { limit: Number.MAX_SAFE_INTEGER });
}
