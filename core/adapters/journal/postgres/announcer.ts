import type { Postgres } from '#core/platform/storage/postgres.ts';
import type { SessionChange } from '../journal.ts';

const TOPIC = 'journal';
const GATHER_MS = 20;
/** A notification holds 8,000 bytes, and one id up to half of that. */
const MAX_BYTES = 3500;

type Message = [id: string, seq: number, epoch: number, inbox: 0 | 1][] | null;

/**
 * Tells other processes of commits, after them and several at a time. A transaction that notifies holds a lock on the
 * whole server until it is on disk, so appends that did so themselves would each wait for the one before.
 */
export class Announcer implements AsyncDisposable {
  readonly #db: Postgres;
  readonly #changes = new Map<string, SessionChange>();
  #isEverything = false;
  #isClosed = false;
  #timer?: NodeJS.Timeout;
  #sending = Promise.resolve();

  constructor(db: Postgres) {
    this.#db = db;
  }

  /** With no `change`, anything may have changed. */
  tell(change?: SessionChange): void {
    if (!change) this.#isEverything = true;
    else this.#changes.set(change.id, this.#changes.get(change.id)?.inbox ? { ...change, inbox: true } : change);
    this.#sendSoon();
  }

  #sendSoon(): void {
    this.#timer ??= setTimeout(() => (this.#sending = this.#send()), GATHER_MS).unref();
  }

  listen(listener: (change?: SessionChange) => void, until: AbortSignal): void {
    const stops = [
      this.#db.onReconnect(() => listener()),
      this.#db.listen<Message>(TOPIC, (message, isOwn) => {
        if (isOwn) return;
        if (!message) listener();
        else for (const [id, seq, epoch, inbox] of message) listener({ id, seq, epoch, inbox: inbox === 1 });
      }),
    ];
    until.addEventListener('abort', () => stops.forEach((stop) => stop()));
  }

  async #send(): Promise<void> {
    const messages: Message[] = this.#isEverything ? [null] : [];
    let bytes = Infinity;
    for (const { id, seq, epoch, inbox } of this.#changes.values()) {
      if (bytes > MAX_BYTES) {
        messages.push([]);
        bytes = 0;
      }
      messages.at(-1)!.push([id, seq, epoch, inbox ? 1 : 0]);
      bytes += Buffer.byteLength(JSON.stringify(id)) + 30;
    }
    this.#changes.clear();
    this.#isEverything = false;
    try {
      for (const message of messages) await this.#db.notify(TOPIC, message);
    } catch {
      this.#isEverything = true;
    }
    if (this.#isClosed) return;
    this.#timer = undefined;
    if (this.#isEverything || this.#changes.size > 0) this.#sendSoon();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    await this.#sending;
    await this.#send();
  }
}
