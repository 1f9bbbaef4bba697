import { SignalboxError } from '#core/domain/basics/errors.ts';

/** Owns services that are opened on first use, and closes them in reverse order. */
export class Scope {
  readonly #services = new Map<unknown, object>();
  readonly #closing = new AbortController();

  /** Aborts when the scope begins to close. */
  get closing(): AbortSignal {
    return this.#closing.signal;
  }

  /**
   * The scope's one instance of what `open` makes. A disposable one is disposed on close. A closing scope opens nothing
   * more and a closed one has nothing, so work that outlives it ends here, with the error `closed`.
   */
  use<T extends object>(open: (scope: this) => T): T {
    if (!this.#services.has(open)) {
      this.closing.throwIfAborted();
      this.#services.set(open, open(this));
    }
    return this.#services.get(open) as T;
  }

  /** Settles as `work` does, unless the scope has begun to close by then: what waited for it then ends with `closed`. */
  whileOpen<T>(work: Promise<T>): Promise<T> {
    return work.finally(() => this.closing.throwIfAborted());
  }

  async close(): Promise<void> {
    this.#closing.abort(new SignalboxError('closed', 'The workspace was closed.'));
    await using stack = new AsyncDisposableStack();
    stack.defer(() => this.#services.clear());
    for (const service of this.#services.values()) {
      if (Symbol.dispose in service || Symbol.asyncDispose in service) stack.use(service as Disposable);
    }
  }
}

/** Declares a service: `const journalOf = service((workspace: Workspace) => new Journal(workspace))`. */
export function service<S extends Scope, T extends object>(open: (scope: S) => T): (scope: S) => T {
  return (scope) => scope.use(open);
}
