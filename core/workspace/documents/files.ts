import { isUtf8 } from 'node:buffer';
import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
} from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { Emitter } from '#core/platform/events.ts';
import { service } from '#core/platform/scope.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { replaceFile } from '#core/platform/storage/renames.ts';
import type { Workspace } from '../core.ts';
import { recordIntent } from './intents.ts';

export const MAX_DOCUMENT_BYTES = 8_000_000;
const MAX_LISTED = 5000;

/** A file as it is on disk, byte order mark and line endings included. */
export interface DiskFile {
  text: string;
  /** The hash of its bytes, or `null` when there is no such file. */
  version: string | null;
}

type SaveResult = { saved: true; version: string } | { saved: false; disk: DiskFile };

/** `replaces` is the version that was read, or `null` for a new file, which alone may be other than text. */
export type FileToSave =
  | { path: string; text: string; replaces: string | null }
  | { path: string; bytes: Buffer; replaces: null };

type SavedTogether =
  | { saved: true; versions: string[] }
  | { saved: false; conflicts: { path: string; disk: DiskFile }[] };

/** A file that the app itself has written or moved, as it was and as the app left it. */
export type OwnEdit = Record<'before' | 'after', { path: string; text: string }>;

/** Tells of each such edit before anything can have read the file again. */
export const ownEditsOf = service(() => new Emitter<OwnEdit>());

function realPathOf(path: string): string {
  if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync.native(path);
  return join(realPathOf(dirname(path)), basename(path));
}

function namesBelow(folder: string, path: string): string[] | undefined {
  const inner = relative(folder, path);
  const names = inner.split(sep);
  return isAbsolute(inner) || names[0] === '..' ? undefined : names;
}

/** Why the editor does not serve this absolute path, if it does not. */
function barrier({ root, core }: Pick<Workspace, 'root' | 'core'>, path: string): string | undefined {
  // Other systems ignore letter case, and Windows also a name's trailing dots and stream.
  const names = namesBelow(root, path)?.map((name) => name.toLowerCase().replace(/[. ]*(:.*)?$/, ''));
  if (!names) return 'it is outside the workspace';
  if (names.some((name) => name.startsWith('.env'))) return 'it may hold keys';
  if (names[0] === 'sessions' || names.includes('.git')) return 'it is not a file to edit by hand';
  const home = realPathOf(core.home);
  return namesBelow(home, path) && !namesBelow(home, root) ? "it is in Signalbox's state directory" : undefined;
}

/** The real path of a workspace-relative one. Judged as written, and again by where its links lead. */
export function confine(workspace: Pick<Workspace, 'root' | 'core'>, path: string): string {
  const written = resolve(workspace.root, path);
  const cause = barrier(workspace, written) ?? explaining('open', path, () => barrier(workspace, realPathOf(written)));
  if (cause) throw new SignalboxError('not-a-document', `Cannot open ${path}: ${cause}.`);
  return realPathOf(written);
}

function explaining<T>(verb: string, path: string, act: () => T): T {
  try {
    return act();
  } catch (error) {
    if (error instanceof SignalboxError || !codeOf(error)) throw error;
    throw new SignalboxError('storage', `Cannot ${verb} ${path}: ${messageOf(error)}.`, { cause: error });
  }
}

export function readDocument(workspace: Workspace, path: string): DiskFile {
  const file = confine(workspace, path);
  const refusal = (cause: string): Error => new SignalboxError('not-text', `Cannot open ${path}: ${cause}.`);
  return explaining('open', path, () => {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) return { text: '', version: null };
    if (!stats.isFile()) throw refusal('it is not a file');
    if (stats.size > MAX_DOCUMENT_BYTES) throw refusal(`it is larger than the limit of ${MAX_DOCUMENT_BYTES / 1e6} MB`);
    const bytes = readFileSync(file);
    if (!isUtf8(bytes) || bytes.includes(0)) throw refusal('it is not UTF-8 text. Save it as UTF-8 in another editor');
    return { text: bytes.toString(), version: sha256(bytes) };
  });
}

/** Saves atomically, unless the file is no longer the version that the text `replaces`. */
export function saveDocument(workspace: Workspace, path: string, text: string, replaces: string | null): SaveResult {
  const result = saveTogether(workspace, [{ path, text, replaces }]);
  return result.saved ? { saved: true, version: sha256(text) } : { saved: false, disk: result.conflicts[0]!.disk };
}

/** For the app's own edits, where a conflict leaves the user nothing to choose between. */
export function saveOrThrow(workspace: Workspace, files: readonly FileToSave[]): void {
  const result = saveTogether(workspace, files);
  if (result.saved) return;
  const paths = result.conflicts.map(({ path }) => path).join(', ');
  throw new SignalboxError('conflict', `Nothing was saved, because ${paths} has just changed on disk. Try again.`);
}

/** Saves all of the files, in order, or none. Nothing is awaited, so no other request comes between check and write. */
export function saveTogether(workspace: Workspace, files: readonly FileToSave[]): SavedTogether {
  const saves = files.map((file) => {
    const content = 'text' in file ? savable(file.path, file.text) : file.bytes;
    return { ...file, content, version: sha256(content), disk: readDocument(workspace, file.path) };
  });
  const changes = saves.filter(({ disk, version }) => disk.version !== version);
  const conflicts = changes.filter(({ disk, replaces }) => disk.version !== replaces);
  if (conflicts.length > 0) return { saved: false, conflicts: conflicts.map(({ path, disk }) => ({ path, disk })) };

  using _intent = changes.length > 1 ? recordIntent(workspace, { files: changes }) : undefined;
  using undo = new DisposableStack();
  for (const { path, content, disk } of changes) {
    const file = confine(workspace, path);
    explaining('save', path, () => {
      // A rename would replace a read-only file without complaint.
      if (existsSync(file)) accessSync(file, constants.W_OK);
      const made = mkdirSync(dirname(file), { recursive: true });
      if (made) undo.defer(() => rmSync(made, { recursive: true }));
      replaceFile(file, content);
      undo.defer(() => (disk.version === null ? rmSync(file) : replaceFile(file, disk.text)));
    });
  }
  undo.move();

  for (const { path, content: text, disk } of changes) {
    if (typeof text === 'string')
      ownEditsOf(workspace).emit({ before: { path, text: disk.text }, after: { path, text } });
  }
  for (const { path } of changes) workspace.changed('files', path);
  return { saved: true, versions: saves.map(({ version }) => version) };
}

function savable(path: string, text: string): string {
  if (text.isWellFormed() && !text.includes('\0') && Buffer.byteLength(text) <= MAX_DOCUMENT_BYTES) return text;
  throw new SignalboxError(
    'not-text',
    `Cannot save ${path}: it must be Unicode text of at most ${MAX_DOCUMENT_BYTES / 1e6} MB.`,
  );
}

/** The files at any depth of a workspace-relative folder, but for hidden folders and dependencies. */
export async function listDocuments(workspace: Workspace, folder: string): Promise<string[]> {
  const files: string[] = [];
  const queue = statSync(confine(workspace, folder), { throwIfNoEntry: false })?.isDirectory() ? [folder] : [];
  for (const current of queue) {
    for (const entry of await readdir(join(workspace.root, current), { withFileTypes: true })) {
      const path = current ? `${current}/${entry.name}` : entry.name;
      if (files.length >= MAX_LISTED || barrier(workspace, join(workspace.root, path))) continue;
      if (!entry.isDirectory()) files.push(path);
      else if (!entry.name.startsWith('.') && entry.name !== 'node_modules') queue.push(path);
    }
  }
  return files.sort();
}
