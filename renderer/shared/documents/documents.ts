import { createStore, type StoreApi } from 'zustand';
import type { ApiCaller } from '#core/api/contract.ts';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { isWithin } from '#core/domain/resources/paths.ts';
import type { KeptDraft } from '#core/workspace/documents/drafts.ts';
import type { DiskFile } from '#core/workspace/documents/files.ts';
import { Drafts, type Spare } from './drafts.ts';
import { type Direction, History, type Texts } from './history.ts';
import { type Merge, mergeCleanly, mergeTexts, settle, type Side } from './merge.ts';

const DRAFT_DELAY_MS = 100;

export interface OpenFile {
  path: string;
  /** Exactly what a save writes, byte order mark and line endings included. */
  text: string;
  /** The version on disk that `text` was edited from. Its text is unknown when a draft without it outlived it. */
  base: { text?: string; version: string | null };
  /** What is on disk instead of `base`, until the user chooses between the lines that collide with their edits. */
  conflict?: DiskFile;
  /** A change on disk was merged into its unsaved edits. */
  merged?: boolean;
  /** Its edits come from a draft that another window left, and this one has added none. */
  restored?: boolean;
  /** Why it cannot be read. */
  error?: string;
}

export interface DocumentsState {
  files: ReadonlyMap<string, OpenFile>;
  canUndo: boolean;
  canRedo: boolean;
  /** Why unsaved edits are not being kept safe, when they are not. */
  draftError?: string;
  /** The files of drafts that could not be restored, until the user has taken note. */
  unreadableDrafts?: readonly string[];
}

export const isDirty = ({ text, base }: OpenFile): boolean => text !== base.text;
export const isMissing = (file: OpenFile): boolean => file.base.version === null && !isDirty(file);

/** How a file's edits and a version on disk go together. A deletion collides with all of them. */
export function mergeOf({ text, base }: OpenFile, disk: DiskFile): Merge {
  return disk.version === null ? [{ mine: text, theirs: '' }] : mergeTexts(text, base.text, disk.text);
}

/** A file or folder, or a test of paths. */
export type Scope = string | ((path: string) => boolean);

/** The open files of one workspace: their text, its history, and how it stands to the disk. */
export class Documents {
  readonly store: StoreApi<DocumentsState> = createStore(() => ({ files: new Map(), canUndo: false, canRedo: false }));
  readonly history: History = new History();
  readonly call: ApiCaller;
  /** The files and folders on screen, which undo acts on. */
  readonly #shown: string[] = [];
  readonly #staleDrafts = new Set<string>();
  readonly #drafts: Drafts;
  /** By path, the files whose unsaved edits were made in one step with its own, as by renaming a state. */
  readonly #groups = new Map<string, Set<string>>();
  #draftTimer?: ReturnType<typeof setTimeout>;
  /** Reads and writes take turns, so that a reload never judges a file in the middle of its save. */
  #queue: Promise<unknown> = Promise.resolve();

  constructor(call: ApiCaller, spare?: Spare) {
    this.call = call;
    this.#drafts = new Drafts(call, spare);
    this.#inTurn(async () => {
      const { drafts, unreadable } = await this.#drafts.list();
      this.store.setState({ unreadableDrafts: unreadable });
      for (const draft of drafts) await this.#restore(draft);
    }).catch((error: unknown) => this.store.setState({ draftError: messageOf(error) }));
  }

  get(path: string): OpenFile | undefined {
    return this.store.getState().files.get(path);
  }

  get files(): OpenFile[] {
    return [...this.store.getState().files.values()];
  }

  /** Never rejects: a file that cannot be read carries its `error`. */
  async open(path: string): Promise<OpenFile> {
    if (!this.get(path)) await this.#inTurn(async () => this.get(path) ?? this.#sync(path));
    return this.get(path) as OpenFile;
  }

  /** Puts a file or folder within reach of undo, until the returned function is called. */
  show(place: string): () => void {
    this.#shown.push(place);
    this.#update([]);
    return () => {
      this.#shown.splice(this.#shown.indexOf(place), 1);
      this.#update([]);
    };
  }

  /** Gives open files new texts, as one undo step. Calls in a row with the same `coalesce` key share a step. */
  change(texts: Texts, coalesce?: string): void {
    const before = new Map([...texts.keys()].map((path) => [path, this.#require(path).text]));
    if ([...texts].every(([path, text]) => before.get(path) === text)) return;
    this.history.record(before, texts, coalesce);
    this.#setTexts(texts);
  }

  /** Makes an undo step of something that the core did to whole files. */
  recordAct(...act: Parameters<History['recordAct']>): void {
    this.history.recordAct(...act);
    this.#update([]);
  }

  /** Texts change before this returns. Rejects when the step cannot be taken. */
  async travel(direction: Direction): Promise<void> {
    try {
      const outcome = this.history.travel(direction, this.inSight, (path) => this.#require(path).text);
      if (outcome instanceof Promise) await outcome;
      else this.#setTexts(outcome);
    } finally {
      this.#update([]);
    }
  }

  edited(scope: Scope): OpenFile[] {
    return this.files.filter(
      (file) => isDirty(file) && (typeof scope === 'string' ? isWithin(file.path, scope) : scope(file.path)),
    );
  }

  /**
   * Saves the edited files in `scope`. Files that one edit changed are saved together or not at all, wherever they
   * are. Rejects when some could not be saved.
   */
  save(scope: Scope): Promise<void> {
    this.history.seal();
    return this.#inTurn(async () => {
      const failures: string[] = [];
      for (const group of new Set(this.edited(scope).map(({ path }) => this.#groups.get(path) ?? new Set([path])))) {
        await this.#write([...group]).catch((error: unknown) => failures.push(messageOf(error)));
      }
      await this.#writeDrafts();
      if (failures.length > 0) throw new SignalboxError('not-saved', failures.join('\n'));
    });
  }

  /** Looks at the disk again for the open files at or below `place`, or all. */
  refresh(place?: string): Promise<void> {
    return this.#inTurn(async () => {
      for (const { path } of this.files) if (place === undefined || isWithin(path, place)) await this.#sync(path);
    });
  }

  /**
   * Settles a conflict that the user has seen, by a side for each collision. The next save replaces `seen`. Undo gives
   * the lines on disk, and then the user's own, so neither side is lost.
   */
  resolve(path: string, seen: DiskFile, choose: (collision: number) => Side): void {
    const file = this.#require(path);
    if (file.conflict?.version !== seen.version) return;
    const merge = mergeOf(file, seen);
    const [mine, theirs] = [settle(merge, () => 'mine'), settle(merge, () => 'theirs')];
    this.history.noteOutsideChange(path, file.text);
    const chosen = settle(merge, choose);
    this.history.record(new Map([[path, mine]]), new Map([[path, theirs]]));
    if (chosen !== theirs) this.history.record(new Map([[path, theirs]]), new Map([[path, chosen]]));
    this.#update([{ path, text: chosen, base: seen }]);
  }

  /** Goes back to what is on disk. Undo brings the edits back. */
  discard(path: string): void {
    const file = this.#require(path);
    if (file.conflict) return this.#giveWay(file, file.conflict);
    const { text, version } = file.base;
    // A version must never be paired with a text that is not its own: the next save would replace the file unseen.
    this.#giveWay(file, text === undefined ? { text: '', version: null } : { text, version });
    if (text === undefined) void this.refresh(path);
  }

  /**
   * Call when a draft has left the state directory. If another window took this one's, it is kept again. A copy that
   * was only restored here goes with it: the other window has saved, discarded or continued those edits.
   */
  draftDropped(id: string): Promise<void> {
    return this.#inTurn(async () => {
      const file = this.files.find(({ path }) => this.#drafts.ids.get(path) === id);
      if (!file) return;
      // The same text is kept under the same id, and that draft is not this window's to drop.
      this.#drafts.ids.delete(file.path);
      if (file.restored) this.discard(file.path);
      else this.#update([file]);
    });
  }

  /** Keeps unsaved edits safe now, without the usual short delay. */
  flushDrafts(): Promise<void> {
    return this.#inTurn(() => this.#writeDrafts());
  }

  readonly inSight = (path: string): boolean => this.#shown.some((place) => isWithin(path, place));

  #inTurn<T>(task: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(task);
    this.#queue = result.catch(() => undefined);
    return result;
  }

  #require(path: string): OpenFile {
    const file = this.get(path);
    if (!file) throw new SignalboxError('not-open', `${path} is not open.`);
    return file;
  }

  #setTexts(texts: Texts): void {
    const group = new Set([...texts.keys()].flatMap((path) => [...(this.#groups.get(path) ?? [path])]));
    for (const path of group) this.#groups.set(path, group);
    this.#update([...texts].map(([path, text]) => ({ ...this.#require(path), text, restored: false })));
    // Once the edits are gone there is nothing left to choose between.
    for (const path of texts.keys()) {
      const file = this.#require(path);
      if (file.conflict && (file.conflict.text === file.text || !isDirty(file))) this.#meet(file, file.conflict);
    }
  }

  #update(changed: OpenFile[]): void {
    const { files } = this.store.getState();
    for (const file of changed) {
      const old = files.get(file.path);
      if (isDirty(file) || (old && isDirty(old))) this.#staleDrafts.add(file.path);
      if (isDirty(file)) continue;
      this.#groups.get(file.path)?.delete(file.path);
      this.#groups.delete(file.path);
    }
    if (this.#staleDrafts.size > 0) this.#draftTimer ??= setTimeout(() => void this.flushDrafts(), DRAFT_DELAY_MS);
    this.store.setState({
      files: changed.length === 0 ? files : new Map([...files, ...changed.map((file) => [file.path, file] as const)]),
      canUndo: this.history.has('undo', this.inSight),
      canRedo: this.history.has('redo', this.inSight),
    });
  }

  #giveWay({ path, text }: OpenFile, disk: DiskFile): void {
    this.history.record(new Map([[path, text]]), new Map([[path, disk.text]]));
    this.#update([{ path, text: disk.text, base: disk }]);
  }

  /** Takes in a version from outside: whole, merged with the edits or, where lines collide, as a conflict. */
  #meet(file: OpenFile, disk: DiskFile): void {
    const { path, base, restored } = file;
    const follows = !isDirty(file) || file.text === disk.text;
    const text = follows
      ? disk.text
      : disk.version === null
        ? undefined
        : mergeCleanly(file.text, base.text, disk.text);
    if (text === undefined) return this.#update([{ ...file, conflict: disk, error: undefined }]);
    if (!isDirty(file) && (disk.version === null || base.version === null))
      this.history.forget((other) => other === path);
    else if (text !== file.text) this.history.noteOutsideChange(path, file.text);
    this.#update([{ path, text, base: disk, ...(text !== disk.text && { merged: true, restored }) }]);
  }

  async #sync(path: string): Promise<void> {
    let disk: DiskFile;
    try {
      disk = await this.call('documents.read', { path });
    } catch (error) {
      // What is on screen stays usable while the core is away.
      if (codeOf(error) === 'disconnected' && this.get(path)) return;
      const file = this.get(path) ?? { path, text: '', base: { text: '', version: null } };
      return this.#update([{ ...file, error: messageOf(error) }]);
    }
    const file = this.get(path);
    if (!file) this.#update([{ path, text: disk.text, base: disk }]);
    else if (disk.version === file.base.version) {
      if (file.conflict || file.error || file.base.text === undefined) {
        this.#update([{ ...file, base: disk, conflict: undefined, error: undefined }]);
      }
    } else if (file.conflict?.version !== disk.version) this.#meet(file, disk);
  }

  async #restore({ id, path, text, base, baseText }: KeptDraft): Promise<void> {
    // An older draft, from another window, stays where it is until the newer one is settled.
    if (this.#drafts.ids.has(path)) return;
    this.#drafts.ids.set(path, id);
    await this.#sync(path);
    const file = this.#require(path);
    this.#staleDrafts.add(path);
    if (text === file.text) return this.#update([]);
    const disk = { text: file.text, version: file.base.version };
    const origin = disk.version === base ? disk : { text: baseText, version: base };
    if (origin.text !== undefined) this.history.record(new Map([[path, origin.text]]), new Map([[path, text]]));
    const restored = { ...file, text, base: origin, restored: true };
    if (origin === disk || file.error) this.#update([restored]);
    else this.#meet(restored, disk);
  }

  /** A change on disk that the watcher has not told of yet is merged, and the save tried again. */
  async #write(paths: string[], attempts = 3): Promise<void> {
    const files = paths.map((path) => this.#require(path)).filter(isDirty);
    const result = await this.call('documents.saveTogether', {
      files: files.map(({ path, text, base }) => ({ path, text, replaces: base.version })),
    });
    if (result.saved) {
      return this.#update(
        files.map(({ path, text }, index) => ({
          path,
          text: this.#require(path).text,
          base: { text, version: result.versions[index]! },
        })),
      );
    }
    for (const { path, disk } of result.conflicts) this.#meet(this.#require(path), disk);
    if (attempts > 1 && !paths.some((path) => this.get(path)?.conflict)) return this.#write(paths, attempts - 1);
    const lines = result.conflicts.map(({ path }) => `${path} has changed on disk, so your edit was not saved.`);
    throw new SignalboxError('conflict', `${lines.join(' ')} Choose which lines stay.`);
  }

  async #writeDrafts(): Promise<void> {
    clearTimeout(this.#draftTimer);
    this.#draftTimer = undefined;
    let draftError: string | undefined;
    for (const path of Array.from(this.#staleDrafts)) {
      const file = this.#require(path);
      this.#staleDrafts.delete(path);
      try {
        const { text, base } = file;
        await (isDirty(file)
          ? this.#drafts.keep({ path, text, base: base.version, baseText: base.text })
          : this.#drafts.drop(path));
      } catch (error) {
        this.#staleDrafts.add(path);
        draftError = messageOf(error);
      }
    }
    this.store.setState({ draftError });
  }
}
