import { service } from '#core/platform/scope.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { Journal } from './journal.ts';
import type { PostgresJournal } from './postgres/journal.ts';
import { sealed } from './sealed.ts';
import { SqliteJournal } from './sqlite/journal.ts';

export const journalOf: (workspace: Workspace) => Journal = service((workspace: Workspace) =>
  sealed(workspace, workspace.core.postgres ? onceOpen(openingOf(workspace)) : new SqliteJournal(workspace)),
);

/** Loads the adapter and makes its tables on first use, and again after a failure. */
class Opening implements AsyncDisposable {
  readonly #workspace: Workspace;
  #journal?: Promise<PostgresJournal>;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  get journal(): Promise<PostgresJournal> {
    const { core, closing } = this.#workspace;
    return (this.#journal ??= import('./postgres/journal.ts')
      .then(({ PostgresJournal }) => PostgresJournal.open(core.postgres!, closing))
      .catch((error: unknown) => {
        this.#journal = undefined;
        throw error;
      }));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await (await this.#journal?.catch(() => {}))?.[Symbol.asyncDispose]();
  }
}

const openingOf = service((workspace: Workspace) => new Opening(workspace));

/** The adapter behind `journalOf` when `core.postgres` is set. It seals nothing. */
export function postgresJournalOf(workspace: Workspace): Promise<PostgresJournal> {
  return openingOf(workspace).journal;
}

/** A journal whose every method waits for the one that is opening. */
function onceOpen(opening: Opening): Journal {
  const others: Partial<Journal> & { then: undefined } = {
    // oxlint-disable-next-line unicorn/no-thenable -- or the proxy would pass for a promise
    then: undefined,
    async *answeredRequests(...args) {
      yield* (await opening.journal).answeredRequests(...args);
    },
    async *delete(choice) {
      yield* (await opening.journal).delete(choice);
    },
    // A journal that cannot be opened is reported by whatever reads it.
    onOthersChange: (listener) =>
      void opening.journal.then((journal) => journal.onOthersChange(listener)).catch(() => {}),
  };
  return new Proxy(others as unknown as Journal, {
    get: (_, name: keyof Journal) =>
      name in others
        ? others[name]
        : (...args: unknown[]) => opening.journal.then((journal) => Reflect.apply(journal[name], journal, args)),
  });
}
