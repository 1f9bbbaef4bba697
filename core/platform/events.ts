/** What a view can be showing. Views fetch it again when it changes, so a missed event loses nothing. */
export type Topic =
  | 'workspaces'
  | 'settings'
  | 'people'
  | 'files'
  | 'drafts'
  | 'sessions'
  | 'breakpoints'
  | 'inbox'
  | 'cases'
  | 'mcp'
  | 'automation'
  | 'artifacts'
  | 'runs';

/** What the core tells its hosts. `workspace` is a workspace id. */
export type CoreEvent =
  /** `key` narrows the change to one session id, Run id or workspace-relative file. `seq` is the entry that this process has appended to that session. */
  | { type: 'changed'; topic: Topic; workspace?: string; key?: string; seq?: number }
  /** Part of a model's reply, ahead of the journal entry that holds all of it. */
  | { type: 'delta'; workspace: string; session: string; channel: 'text' | 'reasoning'; text: string }
  /** A model call failed, and is tried again after `waitMs`. The deltas so far are no part of the reply. */
  | { type: 'retry'; workspace: string; session: string; message: string; waitMs: number; isReminder?: boolean }
  /** Something has begun to wait for a person. `route` opens it. */
  | { type: 'attention'; workspace: string; title: string; body: string; route: string };

/** A list of listeners. Subscribing returns the function that unsubscribes, which `until` calls too. */
export class Emitter<T> {
  readonly #listeners = new Set<(event: T) => void>();

  /** Once `until` has aborted, nobody hears anything. */
  constructor(until?: AbortSignal) {
    until?.addEventListener('abort', () => this.#listeners.clear());
  }

  subscribe(listener: (event: T) => void, until?: AbortSignal): () => void {
    const unsubscribe = (): void => void this.#listeners.delete(listener);
    this.#listeners.add(listener);
    until?.addEventListener('abort', unsubscribe);
    return unsubscribe;
  }

  emit(event: T): void {
    for (const listener of this.#listeners) listener(event);
  }
}
