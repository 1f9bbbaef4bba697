import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { service } from '#core/platform/scope.ts';
import type { Core } from '#core/workspace/core.ts';
import { type TeamOptions, teamSettingsOf } from '#core/workspace/settings/team.ts';

/** The desktop app's server for a team. No port is open until the user asks for one. */
class Sharing implements AsyncDisposable {
  /** Why what the settings ask for is not being served. */
  problem?: string;
  readonly #core: Core;
  #server?: AsyncDisposable;

  constructor(core: Core) {
    this.#core = core;
  }

  /** Shares as the settings say. */
  async resume(): Promise<void> {
    try {
      await this.#serve(teamSettingsOf(this.#core).read().sharing);
    } catch (error) {
      this.problem = messageOf(error);
      this.#core.events.emit({ type: 'changed', topic: 'settings' });
    }
  }

  /** Options that do not work are not kept, and leave things as they were. */
  async set(options?: TeamOptions): Promise<void> {
    await this.#serve(options).catch(async (error: unknown) => {
      await this.resume();
      throw error;
    });
    await teamSettingsOf(this.#core).update((settings) => ({ ...settings, sharing: options }));
  }

  async #serve(options?: TeamOptions): Promise<void> {
    const { host } = this.#core;
    await this[Symbol.asyncDispose]();
    this.problem = undefined;
    if (!options) return;
    if (!host.serveTeam) throw new SignalboxError('usage', 'Only the desktop app shares. Use "serve --listen".');
    this.#server = await host.serveTeam(this.#core, options);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#server?.[Symbol.asyncDispose]();
    this.#server = undefined;
  }
}

export const sharingOf: (core: Core) => Sharing = service((core: Core) => new Sharing(core));
