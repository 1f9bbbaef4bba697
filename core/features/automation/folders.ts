import { statSync } from 'node:fs';
import { lstat, readdir, readFile, realpath } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { storeOf } from '#core/adapters/automation/store.ts';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { fileMatcher } from '#core/domain/resources/globs.ts';
import { expandHome } from '#core/platform/home-paths.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { Config } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { sessionsFolderOf } from '#core/workspace/sessions-folder.ts';
import { firingId, isLate, sealedFiring } from './firings.ts';

type Watch = Config['watches'][string];

const MAX_FILE_BYTES = 20_000_000;
const MAX_ENTRIES = 50_000;
/** Files beyond these wait in the folder, not in the database. */
const MAX_WAITING = 20;
/** A file is taken once it has stayed the same for this long, since it may still be being written. */
const SETTLE_MS = 2000;
/** Hidden files, and those of editors and browsers at work. */
const PASSING = /^[.~]|~$|\.(tmp|part|partial|crdownload|download)$|^(thumbs\.db|desktop\.ini)$/i;

interface FoundFile {
  /** From the watched folder, with `/`. */
  path: string;
  bytes: number;
  changedAt: number;
  stamp: string;
}

function folderOf({ ownRoot }: Workspace, { path }: Watch): string {
  return resolve(ownRoot, expandHome(path));
}

export function folderProblem(workspace: Workspace, watch: Watch): string | undefined {
  const folder = folderOf(workspace, watch);
  return statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? undefined : `There is no folder at ${folder}.`;
}

/** `*.csv, *.tsv` is a list. A comma inside brackets belongs to its pattern. */
function patternsOf(glob: string): string[] {
  return glob
    .split(/[,;](?![^{[(]*[}\])])/)
    .map((pattern) => pattern.trim())
    .filter(Boolean);
}

function ruleOf({ path, glob }: Watch): string {
  return JSON.stringify([path, glob]);
}

/**
 * One watched folder. It is scanned, not subscribed to: that also works on network drives, and finds what arrived
 * during sleep or while nothing ran. A file fires when its content is new under its name.
 */
export class WatchedFolder {
  readonly #workspace: Workspace;
  readonly #name: string;
  readonly #watch: Watch;
  /** Files that changed before this were there first, and do not fire. It is 0 once all those are on record. */
  #since: number;
  /** The stamp of each file that has been dealt with. */
  readonly #handled: Map<string, string>;
  #settling = new Map<string, { stamp: string; seenAt: number }>();

  private constructor(workspace: Workspace, name: string, watch: Watch, since: number, handled: Map<string, string>) {
    this.#workspace = workspace;
    this.#name = name;
    this.#watch = watch;
    this.#since = since;
    this.#handled = handled;
  }

  static async open(workspace: Workspace, name: string, watch: Watch, addedAt: number): Promise<WatchedFolder> {
    const store = storeOf(workspace);
    const since = await store.registerWatch({ name, rule: ruleOf(watch) }, addedAt);
    const handled = (await store.watchedFiles(name)).map(({ path, stamp }) => [path, stamp] as const);
    return new WatchedFolder(workspace, name, watch, since, new Map(handled));
  }

  /** Stores a firing for each file that has arrived and settled. Throws what it could not read, after the rest. */
  async scan(runningSince: number): Promise<void> {
    const now = Date.now();
    const fresh = (await this.#list()).filter(({ path, stamp }) => this.#handled.get(path) !== stamp);
    const before = this.#settling;
    this.#settling = new Map(
      fresh.map(({ path, stamp }) => [
        path,
        before.get(path)?.stamp === stamp ? before.get(path)! : { stamp, seenAt: now },
      ]),
    );

    let unreadable: SignalboxError | undefined;
    for (const file of fresh.sort((a, b) => a.changedAt - b.changedAt)) {
      const { seenAt } = this.#settling.get(file.path)!;
      // An empty file is most often one whose content has yet to come.
      if (file.changedAt >= this.#since && (Math.abs(now - seenAt) < SETTLE_MS || file.bytes === 0)) continue;
      if ((await storeOf(this.#workspace).countWaiting('watch', this.#name)) >= MAX_WAITING) break;
      try {
        await this.#take(file, isLate(file.changedAt, file.changedAt, runningSince));
      } catch (error) {
        if (error instanceof SignalboxError) throw error;
        if (codeOf(error) !== 'ENOENT')
          unreadable ??= new SignalboxError('storage', `Cannot read ${file.path}: ${messageOf(error)}.`);
      }
    }
    if (unreadable) throw unreadable;
    if (this.#since === 0) return;
    // From now on any unknown file is new, also one in a folder that is moved in, which keeps its times.
    await storeOf(this.#workspace).setWatchSince(this.#name, 0);
    this.#since = 0;
  }

  async #take({ path, bytes, changedAt, stamp }: FoundFile, late: boolean): Promise<void> {
    const name = this.#name;
    const { workflow, trigger, variable, message = `The file ${basename(path)} has arrived.` } = this.#watch;
    const content =
      bytes <= MAX_FILE_BYTES ? await readFile(resolve(folderOf(this.#workspace, this.#watch), path)) : undefined;
    const hash = content ? sha256(content) : String(bytes);
    if (content && content.length !== bytes) return;

    await storeOf(this.#workspace).noteFile({ name, rule: ruleOf(this.#watch) }, { path, stamp, hash }, (known) => {
      if (known === hash || (known === undefined && changedAt < this.#since)) return undefined;
      const id = firingId('watch', name, path, hash, changedAt);
      return sealedFiring(this.#workspace, {
        id,
        session: id,
        kind: 'watch',
        name,
        detail: path,
        dueAt: changedAt,
        late,
        content,
        request: { workflow, trigger, message, variables: {}, file: { variable, name: basename(path) } },
        error: content ? undefined : `The file is larger than the limit of ${MAX_FILE_BYTES / 1e6} MB.`,
      });
    });
    this.#handled.set(path, stamp);
  }

  async #list(): Promise<FoundFile[]> {
    const { core } = this.#workspace;
    const { glob = '*' } = this.#watch;
    const matchers = patternsOf(glob).map((pattern) => fileMatcher(pattern, { ignoresCase: true, negates: true }));
    const top = await realpath(folderOf(this.#workspace, this.#watch)).catch((error: unknown) => {
      throw new SignalboxError('no-folder', folderProblem(this.#workspace, this.#watch) ?? messageOf(error));
    });
    // A session's own files must never start another, nor may saved keys reach one.
    const barred = [sessionsFolderOf(this.#workspace), await realpath(core.home).catch(() => core.home)];
    const paths: string[] = [];
    const folders = [''];
    let entries = 0;
    for (const folder of folders) {
      if (barred.includes(resolve(top, folder))) continue;
      for (const entry of await readdir(join(top, folder), { withFileTypes: true })) {
        if (++entries > MAX_ENTRIES)
          throw new SignalboxError(
            'too-large',
            `${top} holds more than ${MAX_ENTRIES} entries. Watch a smaller folder.`,
          );
        if (PASSING.test(entry.name)) continue;
        const path = folder + entry.name;
        if (entry.isDirectory() && /\/|\*\*/.test(glob)) folders.push(`${path}/`);
        else if (entry.isFile() && matchers.some((matches) => matches(path))) paths.push(path);
      }
    }

    const found: FoundFile[] = [];
    for (const path of paths) {
      const stats = await lstat(join(top, path)).catch(() => undefined);
      // The change time, since a file that is moved or copied in keeps its old modification time.
      if (stats)
        found.push({
          path,
          bytes: stats.size,
          changedAt: Math.floor(stats.ctimeMs),
          stamp: `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`,
        });
    }
    return found;
  }
}
