import { service } from '#core/platform/scope.ts';
import type { Statements } from '#core/platform/storage/sql.ts';
import type { Core } from '#core/workspace/core.ts';
import { openStore, type Store } from '#core/workspace/stores.ts';
import { Attempts } from './attempts.ts';
import { Credentials } from './credentials.ts';
import { PEOPLE } from './format.ts';
import { Passkeys } from './passkeys.ts';
import { People } from './people.ts';
import { TeamSettings } from './team-settings.ts';

/** The tables, as they are now or inside one transaction. */
export class Team {
  readonly people: People;
  readonly credentials: Credentials;
  readonly passkeys: Passkeys;
  readonly attempts: Attempts;
  readonly settings: TeamSettings;

  constructor(sql: Statements) {
    this.people = new People(sql);
    this.credentials = new Credentials(sql);
    this.passkeys = new Passkeys(sql);
    this.attempts = new Attempts(sql);
    this.settings = new TeamSettings(sql);
  }
}

/** People, the hashes of what they sign in with, and all else that each server of a team must know. */
class TeamStore extends Team {
  /** Counts the changes that this process has made or heard of. Each is announced under the topic `people`. */
  changes = 0;
  readonly #core: Core;
  readonly #store: Store;

  constructor(core: Core, store: Store) {
    super(store);
    this.#core = core;
    this.#store = store;
    store.watch(() => this.#changed());
  }

  /** One change at a time, in any process. A removal must outlast a power cut, so each is synced. */
  async change<T>(work: (team: Team) => Promise<T>): Promise<T> {
    const result = await this.#store.transaction(
      async (tx) => {
        await tx.lock('people');
        await this.#store.announce(tx);
        return work(new Team(tx));
      },
      { sync: true },
    );
    this.#changed();
    return result;
  }

  #changed(): void {
    this.changes++;
    this.#core.events.emit({ type: 'changed', topic: 'people' });
  }
}

export const teamOf: (core: Core) => TeamStore = service((core: Core) => new TeamStore(core, openStore(core, PEOPLE)));
