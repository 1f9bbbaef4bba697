import type { ApiCaller, InputOf, OutputOf } from '#core/api/contract.ts';
import type { Draft } from '#core/workspace/documents/drafts.ts';

/** Where drafts wait while the core cannot take them. Keys that begin with `prefix` are this workspace's. */
export interface Spare {
  storage: Pick<Storage, 'getItem' | 'setItem' | 'removeItem'>;
  prefix: string;
}

/** One window's copies of its unsaved edits: in the state directory or, failing that, in the browser. */
export class Drafts {
  /** By path, the draft that this window last kept or restored. */
  readonly ids: Map<string, string> = new Map();
  readonly #call: ApiCaller;
  readonly #spare?: Spare;
  readonly #window = crypto.randomUUID();

  constructor(call: ApiCaller, spare?: Spare) {
    this.#call = call;
    this.#spare = spare;
  }

  /** All that earlier windows left, newest first. */
  async list(): Promise<OutputOf<'documents.drafts'>> {
    const { storage, prefix = '' } = this.#spare ?? {};
    for (const key of Object.keys(storage ?? {}).filter((each) => each.startsWith(prefix))) {
      const unsent = storage?.getItem(key);
      if (unsent) await this.#call('documents.keepDraft', JSON.parse(unsent) as InputOf<'documents.keepDraft'>);
      storage?.removeItem(key);
    }
    return this.#call('documents.drafts', {});
  }

  async keep(draft: Draft): Promise<void> {
    const request = { ...draft, replaces: this.ids.get(draft.path) };
    try {
      this.ids.set(draft.path, await this.#call('documents.keepDraft', request));
      this.#spare?.storage.removeItem(this.#keyOf(draft.path));
    } catch (error) {
      this.#spare?.storage.setItem(this.#keyOf(draft.path), JSON.stringify(request));
      throw error;
    }
  }

  async drop(path: string): Promise<void> {
    this.#spare?.storage.removeItem(this.#keyOf(path));
    const id = this.ids.get(path);
    if (id) await this.#call('documents.dropDraft', { id });
    this.ids.delete(path);
  }

  #keyOf(path: string): string {
    return `${this.#spare?.prefix}${this.#window} ${path}`;
  }
}
