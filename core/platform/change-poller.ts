import { tolerating } from '#core/domain/basics/errors.ts';
import { type Scope, service } from './scope.ts';

const POLL_MS = 200;

/** Notices what nothing announces, such as another process's commit, with one timer for a whole scope. */
class ChangePoller {
  readonly #looks: (() => void)[] = [];

  constructor({ closing }: Scope) {
    // A storage fault in a timer has nobody to tell, and must not end the app. The next request meets it and reports it.
    const timer = setInterval(() => this.#looks.forEach((look) => tolerating(look)), POLL_MS).unref();
    closing.addEventListener('abort', () => clearInterval(timer));
  }

  /** Calls `onChange` whenever `read` gives something else than it last did. */
  watch(read: () => unknown, onChange: () => void): void {
    let last = tolerating(read);
    this.#looks.push(() => {
      if (last !== (last = read())) onChange();
    });
  }
}

export const pollerOf: (scope: Scope) => ChangePoller = service((scope: Scope) => new ChangePoller(scope));
