import { SignalboxError } from '#core/domain/basics/errors.ts';
import { changedRange } from '#core/domain/editing/scalars.ts';
import { mergeCleanly } from './merge.ts';

const MAX_STEPS = 500;

interface Change {
  start: number;
  removed: string;
  inserted: string;
  /** The text that the offsets refer to, once something other than the user has changed the file. */
  against?: string;
}

/** What one gesture changed, by file. One that the core carried out, such as moving a folder, has `act` to reverse it. */
type UndoGroup = Map<string, Change> & { act?: (direction: Direction) => Promise<void> };

export type Texts = ReadonlyMap<string, string>;
export type Direction = 'undo' | 'redo';

function changeOf(before: string, after: string): Change {
  const { start, end } = changedRange(before, after);
  // Cloned, because a slice would keep the whole of each old text in memory.
  return structuredClone({
    start,
    removed: before.slice(start, end),
    inserted: after.slice(start, end + after.length - before.length),
  });
}

/**
 * The undo stack of a workspace. It holds only the user's own acts: changes from outside stay when those are undone.
 * Steps in files that are out of sight are passed over, not lost.
 */
export class History {
  readonly #steps: Record<Direction, UndoGroup[]> = { undo: [], redo: [] };
  /** The last step, while more typing may still join it. */
  #open?: { key: string; before: Texts };

  /** Steps that follow one another with the same `key` become one. */
  record(before: Texts, after: Texts, key?: string): void {
    const open = key !== undefined && this.#open?.key === key ? this.#open : undefined;
    if (open) this.#steps.undo.pop();
    const origin = new Map([...before, ...(open?.before ?? [])]);
    const step: UndoGroup = new Map([...after].map(([path, text]) => [path, changeOf(origin.get(path) ?? '', text)]));
    const empty = [...step.values()].every(({ removed, inserted }) => removed === inserted);
    if (!empty) this.#steps.undo = [...this.#steps.undo.slice(1 - MAX_STEPS), step];
    this.#open = key === undefined || empty ? undefined : { key, before: origin };
    this.#drop('redo', (path) => after.has(path));
  }

  /** Records something that was done to whole files, which `act` can take back and do again. */
  recordAct(paths: readonly string[], act: NonNullable<UndoGroup['act']>): void {
    this.seal();
    this.#steps.undo.push(Object.assign(new Map(paths.map((path) => [path, changeOf('', '')])), { act }));
    this.#drop('redo', (path) => paths.includes(path));
  }

  /** Call when a file that has `text` is about to be changed from outside. */
  noteOutsideChange(path: string, text: string): void {
    this.seal();
    this.#anchor('undo', path, text);
    this.#anchor('redo', path, text);
  }

  /** A file's text before the step that `key` would join. */
  textBefore(key: string, path: string): string | undefined {
    return this.#open?.key === key ? this.#open.before.get(path) : undefined;
  }

  /** Ends the step that is being typed. */
  seal(): void {
    this.#open = undefined;
  }

  has(direction: Direction, inSight: (path: string) => boolean): boolean {
    return this.#next(direction, inSight) !== undefined;
  }

  /**
   * Takes one step back or forth, whole or not at all. Gives the texts that it leaves or, for an act, its outcome.
   * A step whose lines have since been changed from outside is dropped, with an error that says so.
   */
  travel(
    direction: Direction,
    inSight: (path: string) => boolean,
    textOf: (path: string) => string,
  ): Texts | Promise<void> {
    const step = this.#next(direction, inSight);
    if (!step) return new Map();
    this.seal();
    const opposite = direction === 'undo' ? 'redo' : 'undo';
    this.#steps[direction] = this.#steps[direction].filter((other) => other !== step);
    if (step.act) {
      return step.act(direction).then(
        () => void this.#steps[opposite].push(step),
        (error: unknown) => {
          this.#steps[direction].push(step);
          throw error;
        },
      );
    }

    const results = [...step].map(([path, { start, removed, inserted, against }]) => {
      const [going, coming] = direction === 'undo' ? [inserted, removed] : [removed, inserted];
      const now = textOf(path);
      const own = (against ?? now).slice(0, start) + coming + (against ?? now).slice(start + going.length);
      const text = against === undefined ? own : mergeCleanly(own, against, now);
      return { path, now, own, text };
    });
    const blocked = results.find(({ text }) => text === undefined);
    for (const { path, own, text } of results) if (blocked || text !== own) this.#anchor(direction, path, own);
    if (blocked) {
      throw new SignalboxError(
        'edit-refused',
        `Cannot ${direction} that edit: its lines in ${blocked.path} have since been changed outside Signalbox.`,
      );
    }
    const texts = results.map(({ path, now, text = now }) => ({ path, now, text }));
    this.#steps[opposite].push(
      new Map(
        texts.map(({ path, now, text }) => [path, direction === 'undo' ? changeOf(text, now) : changeOf(now, text)]),
      ),
    );
    return new Map(texts.map(({ path, text }) => [path, text]));
  }

  forget(matches: (path: string) => boolean): void {
    this.seal();
    for (const direction of ['undo', 'redo'] as const)
      this.#drop(direction, (path, step) => !step.act && matches(path));
  }

  /** Tells the next step of a file which text it was made for. */
  #anchor(direction: Direction, path: string, text: string): void {
    const change = this.#steps[direction].findLast((step) => !step.act && step.has(path))?.get(path);
    if (change) change.against ??= text;
  }

  /** The latest step in sight that no later step builds on. */
  #next(direction: Direction, inSight: (path: string) => boolean): UndoGroup | undefined {
    const builtOn = new Set<string>();
    for (const step of this.#steps[direction].toReversed()) {
      const paths = [...step.keys()];
      if (paths.some(inSight)) return paths.some((path) => builtOn.has(path)) ? undefined : step;
      for (const path of paths) builtOn.add(path);
    }
    return undefined;
  }

  /** Drops the steps of some files, and the steps of other files that could only be reached through those. */
  #drop(direction: Direction, matches: (path: string, step: UndoGroup) => boolean): void {
    const cut = new Set<string>();
    const kept = this.#steps[direction].toReversed().filter((step) => {
      const doomed = [...step.keys()].some((path) => matches(path, step) || (!step.act && cut.has(path)));
      if (doomed) for (const path of step.keys()) cut.add(path);
      return !doomed;
    });
    this.#steps[direction] = kept.toReversed();
  }
}
