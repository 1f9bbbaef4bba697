import { createStore, type StoreApi } from 'zustand';
import type { ApiCaller } from '#core/api/contract.ts';
import { messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { isWithin } from '#core/domain/resources/paths.ts';
import type { KeptDraft } from '#core/workspace/documents/drafts.ts';
import type { DiskFile } from '#core/workspace/documents/files.ts';
import { type Direction, History, type Texts } from './history.ts';

const DRAFT_DELAY_MS = 100;

export interface OpenFile {
  path: string;
  /** Exactly what a save writes, byte order mark and line endings included. */
  text: string;
  /** The version on disk that `text` was edited from. Its text is unknown when a draft outlived it. */
  base: { text?: string; version: string | null };
  /** What is on disk instead of `base`, until the user chooses between that and their edits. */
  conflict?: DiskFile;
  /** Its edits come from a draft that an earlier run of the app left. */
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

/** The open files of one workspace: their text, its history, and how it stands to the disk. */
export class Documents {
  readonly store: StoreApi<DocumentsState> = createStore(() => ({ files: new Map(), canUndo: false, canRedo: false }));
  readonly history: History = new History();
  readonly call: ApiCaller;
  /** The files and folders on screen, which undo acts on. */
  readonly #shown: string[] = [];
  readonly #staleDrafts = new Set<string>();
  /** By path, the draft that this window last kept or restored. */
  readonly #draftIds = new Map<string, string>();
  /** By path, the files whose unsaved edits were made in one step with its own, as by renaming a state. */
  readonly #groups = new Map<string, Set<string>>();
  #draftTimer?: ReturnType<typeof setTimeout>;
  /** Reads and writes take turns, so that a reload never judges a file in the middle of its save. */
  #queue: Promise<unknown> = Promise.resolve();

  constructor(call: ApiCaller) {
    this.call = call;
    this.#inTurn(async () => {
      const { drafts, unreadable } = await call('documents.drafts', {});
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

  travel(direction: Direction): void {
    this.#setTexts(this.history.travel(direction, this.inSight, (path) => this.#require(path).text));
  }

  /**
   * Saves the edited files at or below `place`, or all. Files that one edit changed are saved together or not at all,
   * wherever they are. Rejects when some could not be saved.
   */
  save(place?: string): Promise<void> {
    this.history.seal();
    return this.#inTurn(async () => {
      const failures: string[] = [];
      const edited = this.files.filter((file) => isDirty(file) && (place === undefined || isWithin(file.path, place)));
      for (const group of new Set(edited.map(({ path }) => this.#groups.get(path) ?? new Set([path])))) {
        const files = [...group].map((path) => this.#require(path)).filter(isDirty);
        await this.#write(files).catch((error: unknown) => failures.push(messageOf(error)));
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

  /** Settles a conflict that the user has seen: their text stands, and the next save replaces `seen`. */
  keepMine(path: string, seen: DiskFile): void {
    const file = this.#require(path);
    if (file.conflict?.version === seen.version) this.#update([{ ...file, base: seen, conflict: undefined }]);
  }

  /** Goes back to what is on disk. Undo brings the edits back. */
  discard(path: string): void {
    const file = this.#require(path);
    const { text, version } = file.conflict ?? file.base;
    // A version must never be paired with a text that is not its own: the next save would replace the file unseen.
    this.#adopt(file, text === undefined ? { text: '', version: null } : { text, version });
    if (text === undefined) void this.refresh(path);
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
    this.#update([...texts].map(([path, text]) => ({ ...this.#require(path), text })));
    // Once the edits are gone there is nothing left to choose between.
    for (const path of texts.keys()) {
      const file = this.#require(path);
      if (file.conflict?.text === file.text) this.#adopt(file, file.conflict);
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

  #adopt(file: OpenFile, disk: DiskFile): void {
    const { path, text } = file;
    if (!isDirty(file) && (disk.version === null || file.base.version === null))
      this.history.forget((other) => other === path);
    else if (text !== disk.text) this.history.record(new Map([[path, text]]), new Map([[path, disk.text]]));
    this.#update([{ path, text: disk.text, base: disk }]);
  }

  async #sync(path: string): Promise<void> {
    let disk: DiskFile;
    try {
      disk = await this.call('documents.read', { path });
    } catch (error) {
      const file = this.get(path) ?? { path, text: '', base: { text: '', version: null } };
      return this.#update([{ ...file, error: messageOf(error) }]);
    }
    const file = this.get(path);
    if (!file) this.#update([{ path, text: disk.text, base: disk }]);
    else if (disk.version === file.base.version) {
      if (file.conflict || file.error || file.base.text === undefined) {
        this.#update([{ ...file, base: disk, conflict: undefined, error: undefined }]);
      }
    } else if (!isDirty(file) || file.text === disk.text) this.#adopt(file, disk);
    else if (file.conflict?.version !== disk.version) this.#update([{ ...file, conflict: disk, error: undefined }]);
  }

  async #restore({ id, path, text, base }: KeptDraft): Promise<void> {
    // An older draft, from another window, stays where it is until the newer one is settled.
    if (this.#draftIds.has(path)) return;
    this.#draftIds.set(path, id);
    await this.#sync(path);
    const file = this.#require(path);
    this.#staleDrafts.add(path);
    if (text === file.text) return this.#update([]);
    const disk = { text: file.text, version: file.base.version };
    const movedOn = disk.version !== base;
    if (!movedOn) this.history.record(new Map([[path, disk.text]]), new Map([[path, text]]));
    this.#update([
      {
        ...file,
        text,
        restored: true,
        ...(movedOn && { base: { version: base }, conflict: file.error ? undefined : disk }),
      },
    ]);
  }

  async #write(files: OpenFile[]): Promise<void> {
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
    this.#update(result.conflicts.map(({ path, disk }) => ({ ...this.#require(path), conflict: disk })));
    const lines = result.conflicts.map(({ path }) => `${path} has changed on disk, so your edit was not saved.`);
    throw new SignalboxError('conflict', `${lines.join(' ')} Compare the two versions and choose one.`);
  }

  async #writeDrafts(): Promise<void> {
    clearTimeout(this.#draftTimer);
    this.#draftTimer = undefined;
    let draftError: string | undefined;
    for (const path of Array.from(this.#staleDrafts)) {
      const file = this.#require(path);
      this.#staleDrafts.delete(path);
      try {
        await this.#writeDraft(file);
      } catch (error) {
        this.#staleDrafts.add(path);
        draftError = messageOf(error);
      }
    }
    this.store.setState({ draftError });
  }

  async #writeDraft(file: OpenFile): Promise<void> {
    const { path, text, base } = file;
    const id = this.#draftIds.get(path);
    if (isDirty(file)) {
      this.#draftIds.set(
        path,
        await this.call('documents.keepDraft', { path, text, base: base.version, replaces: id }),
      );
    } else if (id) {
      await this.call('documents.dropDraft', { id });
      this.#draftIds.delete(path);
    }
  }
}
