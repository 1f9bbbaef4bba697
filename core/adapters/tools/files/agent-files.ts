import {
  accessSync,
  constants,
  lstatSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  type Stats,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { SignalboxError, tolerating } from '#core/domain/basics/errors.ts';
import { fold, mountOf, portabilityIssue } from '#core/domain/resources/paths.ts';
import type { Mount } from '#core/domain/resources/resources.ts';
import type { PathAccess } from '#core/domain/resources/resources.ts';
import { service } from '#core/platform/scope.ts';
import { stampOf } from '#core/platform/storage/files.ts';
import { replaceFile } from '#core/platform/storage/renames.ts';
import type { Workspace } from '#core/workspace/core.ts';
import type { FileChange } from '../tool.ts';
import { folderNamesOf } from './folder-names.ts';
import { protectionOf, realPathOf } from './protection.ts';

const MAX_NAME_BYTES = 255;
const MAX_PATH_BYTES = 700;
/** A backslash separates names on Windows. */
const UNSAFE_NAME = /^\.{0,2}$|[\p{Cc}\\]/u;
/** Folders of every session, whether or not they are on disk yet. */
export const SESSION_FOLDERS: readonly string[] = ['scratchpad', 'scratchpad/attachments'];

export interface Location {
  /** The normalised agent path. The root is the empty string. */
  path: string;
  real: string;
  /** Absent for a session file. */
  mount?: Mount;
  /** A folder can also be implied, by a mount below it. */
  kind: 'file' | 'folder' | 'missing';
  /** Present when something is on disk. */
  stats?: Stats;
}

/** A refusal or failure in words for the agent, which never learns a real path. */
export function fileError(message: string): SignalboxError {
  return new SignalboxError('file-refused', message);
}

export function confusable(path: string, twin: string): SignalboxError {
  return fileError(
    `'${path}' would be taken for '${twin}' on a disk that ignores letter case or Unicode form. Use that spelling, or another name.`,
  );
}

/** Counts the changes that agents have set out to make in mounts, for whoever keeps something derived from them. */
export const mountWritesOf = service((_workspace: Workspace) => ({ count: 0 }));

/** What an agent sees as its file system: its session folder, with the mounts laid over it. Takes normalised paths. */
export class AgentFiles {
  readonly workspace: Workspace;
  readonly sessionFolder: string;
  readonly mounts: readonly Mount[];
  /** By mount name, the real source of a mount that is served from a copy. */
  readonly #originals = new Map<string, string>();

  /** `standIns` are copies to use in place of mounts' sources, by mount name. */
  constructor(
    options: Pick<AgentFiles, 'workspace' | 'sessionFolder' | 'mounts'> & { standIns?: Record<string, string> },
  ) {
    this.workspace = options.workspace;
    this.sessionFolder = options.sessionFolder;
    const standIns = new Map(Object.entries(options.standIns ?? {}));
    this.mounts = options.mounts.map((mount) => ({ ...mount, source: standIns.get(mount.name) ?? mount.source }));
    for (const { name, source } of options.mounts) if (standIns.has(name)) this.#originals.set(name, source);
  }

  /** The mount that holds `path`. A session file has none. */
  mountOf(path: string): Mount | undefined {
    return mountOf(this.mounts, path);
  }

  mountsBelow(folder: string): Mount[] {
    return this.mounts.filter(({ name }) => folder === '' || name.startsWith(`${folder}/`));
  }

  /** Throws `file-refused` for a link, a special file, a protected place, or a change that cannot be made. */
  resolve(path: string, access: PathAccess = 'read'): Location {
    checkForm(path);
    const mount = this.mountOf(path);
    if (mount?.isElsewhere) throw fileError(`'${path}' is in the mount '${mount.name}', which is on another machine.`);
    const isChange = access === 'write' || access === 'remove';
    const names = path
      .slice(mount ? mount.name.length + 1 : 0)
      .split('/')
      .filter(Boolean);
    let real = mount ? realPathOf(mount.source) : this.sessionFolder;
    let stats = mount || names.length === 0 ? lstatSync(real, { throwIfNoEntry: false }) : undefined;
    let isAbsent = mount !== undefined && !stats;
    if (mount) {
      // A copy is protected as its original is, or a replay could pass where a real run is refused.
      const source = this.#originals.get(mount.name) ?? real;
      const protection = protectionOf(this.workspace, join(source, ...names), access);
      if (protection) throw fileError(`'${path}' is protected: ${protection}.`);
      if (isChange && !mount.writable) throw fileError(`'${path}' is in the read-only mount '${mount.name}'.`);
      if (isChange) mountWritesOf(this.workspace).count++;
    }

    const isExact = isChange || !mount;
    let deepest = stats && real;
    for (const name of names) {
      if (stats && !stats.isDirectory()) {
        if (access === 'write') throw fileError(`Cannot write '${path}': one of its folders is a file.`);
        isAbsent = true;
      }
      real += sep + name;
      stats = isAbsent ? undefined : lstatSync(real, { throwIfNoEntry: false });
      if (stats?.isSymbolicLink()) throw fileError(`'${path}' goes through a symbolic link, which is never followed.`);
      // As on a disk that tells them apart, another spelling is not this file.
      const onDisk = stats && isExact ? basename(realpathSync.native(real)) : name;
      if (onDisk !== name && isChange) throw confusable(path, onDisk);
      if (onDisk !== name) stats = undefined;
      if (stats) deepest = real;
      else isAbsent = true;
    }
    if (stats && !stats.isFile() && !stats.isDirectory()) throw fileError(`'${path}' is not a regular file.`);
    // Windows also knows a file by a short name, which no rule would match.
    if (
      process.platform === 'win32' &&
      deepest?.includes('~') &&
      mount &&
      fold(realPathOf(deepest)) !== fold(deepest)
    ) {
      throw fileError(`'${path}' uses a short name. Give the full name.`);
    }
    // Replacing a file by renaming would get round its own permissions.
    if (mount && isChange && deepest) accessSync(deepest, constants.W_OK);
    if (mount && isChange && stats) accessSync(dirname(real), constants.W_OK);

    const isImplied = path === '' || SESSION_FOLDERS.includes(path) || this.mountsBelow(path).length > 0;
    const kind = stats?.isFile() ? 'file' : stats || isImplied ? 'folder' : 'missing';
    return { path, real, mount, kind, stats };
  }

  /** Like `resolve`, but what an agent cannot reach is simply not there. */
  find(path: string): Location | undefined {
    const location = tolerating(() => this.resolve(path));
    return location?.kind === 'missing' ? undefined : location;
  }

  /** The bytes of a file, or `undefined` when the agent has no file there. */
  read(path: string): Buffer | undefined {
    const location = this.find(path);
    return location?.kind === 'file' ? readFileSync(location.real) : undefined;
  }

  /** Notes how these files are now. What it gives tells whether one of them has been touched since. */
  watch(paths: readonly string[]): (path: string) => boolean {
    const stampAt = (path: string): string | undefined => stampOf(this.find(path)?.stats);
    const stamps = new Map(paths.map((path) => [path, stampAt(path)]));
    return (path) => stampAt(path) !== stamps.get(path);
  }

  /** Applying a change again is harmless. A mount write is atomic and synced; a session file has the journal for that. */
  apply({ path, content }: FileChange): void {
    const { real, mount, stats } = this.resolve(path, content ? 'write' : 'remove');
    if (!content) {
      if (stats) folderNamesOf(this.workspace).change(real, 'remove', () => rmSync(real));
      return;
    }
    const bytes = Buffer.from(content.buffer, content.byteOffset, content.byteLength);
    const write = (): void => (mount ? replaceFile(real, bytes) : writeFileSync(real, bytes));
    if (stats) write();
    else this.make(real, write);
  }

  /** Has `write` put a file at a real path, whose folders may be missing. */
  make(real: string, write: () => void): void {
    folderNamesOf(this.workspace).change(real, 'make', () => {
      mkdirSync(dirname(real), { recursive: true });
      write();
    });
  }
}

export function checkPortable(path: string, names: string[]): void {
  const issue = names.map(portabilityIssue).find(Boolean);
  if (issue) throw fileError(`'${path}' is not a name that every system takes: ${issue}.`);
}

function checkForm(path: string): void {
  if (path === '') return;
  const names = path.split('/');
  if (names.some((name) => UNSAFE_NAME.test(name))) throw fileError(`'${path}' is not a valid path.`);
  // A colon names a drive or a hidden stream there.
  if (process.platform === 'win32') checkPortable(path, names);
  if (Buffer.byteLength(path) > MAX_PATH_BYTES || names.some((name) => Buffer.byteLength(name) > MAX_NAME_BYTES)) {
    throw fileError(`The path is too long: it may have ${MAX_PATH_BYTES} bytes, and each name ${MAX_NAME_BYTES}.`);
  }
}
