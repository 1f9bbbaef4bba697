import { changedRange } from '#core/domain/editing/scalars.ts';

const MAX_STEPS = 500;

interface Change {
  start: number;
  removed: string;
  inserted: string;
}

/** What one gesture changed, by file. */
type UndoGroup = Map<string, Change>;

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

/** The undo stack of a workspace. Steps in files that are out of sight are passed over, not lost. */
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

  /** Takes one step back or forth, and returns the texts that it leaves. */
  travel(direction: Direction, inSight: (path: string) => boolean, textOf: (path: string) => string): Texts {
    const step = this.#next(direction, inSight);
    if (!step) return new Map();
    this.seal();
    this.#steps[direction] = this.#steps[direction].filter((other) => other !== step);
    this.#steps[direction === 'undo' ? 'redo' : 'undo'].push(step);
    return new Map(
      [...step].map(([path, { start, removed, inserted }]) => {
        const [going, coming] = direction === 'undo' ? [inserted, removed] : [removed, inserted];
        const text = textOf(path);
        return [path, text.slice(0, start) + coming + text.slice(start + going.length)];
      }),
    );
  }

  forget(matches: (path: string) => boolean): void {
    this.seal();
    this.#drop('undo', matches);
    this.#drop('redo', matches);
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
  #drop(direction: Direction, matches: (path: string) => boolean): void {
    const cut = new Set<string>();
    const kept = this.#steps[direction].toReversed().filter((step) => {
      const doomed = [...step.keys()].some((path) => matches(path) || cut.has(path));
      if (doomed) for (const path of step.keys()) cut.add(path);
      return !doomed;
    });
    this.#steps[direction] = kept.toReversed();
  }
}
