import { pace } from '#core/platform/pace.ts';
import { isLargeYaml } from '../background/background.ts';
import type { Workspace } from '../core.ts';

const KEPT = 4;

type Parse<T> = (text: string, name: string) => T;

/**
 * The last few YAML texts of one kind, parsed. `get` is always right, and parses on the spot if it must. A caller that
 * can wait calls `prepare` first, so that it need not.
 */
export class ParsedTexts<T> {
  readonly #workspace: Workspace;
  readonly #parse: Parse<T>;
  readonly #parseInBackground: Parse<Promise<T>>;
  #recent: { text: string; name: string; value?: T; ready?: Promise<unknown> }[] = [];

  constructor(workspace: Workspace, parse: Parse<T>, parseInBackground: Parse<Promise<T>>) {
    this.#workspace = workspace;
    this.#parse = parse;
    this.#parseInBackground = parseInBackground;
  }

  get(text: string, name: string): T {
    return (this.#slotOf(text, name).value ??= this.#parse(text, name));
  }

  /** It never fails: what is wrong with the text is for `get` to say. */
  async prepare(text: string, name: string): Promise<void> {
    const slot = this.#slotOf(text, name);
    if (slot.value) return;
    await (slot.ready ??= this.#parseAside(text, name).then(
      (value) => (slot.value ??= value),
      () => {},
    ));
    await pace();
  }

  async #parseAside(text: string, name: string): Promise<T> {
    if (isLargeYaml(this.#workspace, text.length)) return this.#parseInBackground(text, name);
    await pace();
    return this.get(text, name);
  }

  #slotOf(text: string, name: string): { value?: T; ready?: Promise<unknown> } {
    const slot = this.#recent.find((known) => known.name === name && known.text === text) ?? { text, name };
    this.#recent = [slot, ...this.#recent.filter((known) => known !== slot)].slice(0, KEPT);
    return slot;
  }
}
