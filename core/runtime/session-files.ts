import { readFileSync } from 'node:fs';
import { basename, extname } from 'node:path/posix';
import { type Content, readBlob } from '../journal/blobs.ts';
import type { EventOf } from '../session/events.ts';
import type { Evidence } from '../session/parks.ts';
import { normalisePath } from '../kernel/paths.ts';
import { sha256 } from '../storage/files.ts';
import type { Run } from './run.ts';

/** The most that one attachment, or one piece of evidence, may hold. */
export const MAX_FILE_BYTES: number = 100 * 2 ** 20;

/** The event that writes a session file, or with `null` removes it. The file changes when the event is committed. */
export function fileChanged(run: Run, path: string, content: Content | null): EventOf<'file.changed'> {
  if (content === null) return { type: 'file.changed', path };
  return { type: 'file.changed', path, content: { hash: run.blobs.add(content), bytes: Buffer.byteLength(content) } };
}

/** A free path in `scratchpad/attachments/`: `plan.pdf`, else `plan-1.pdf`. `taken` holds those not yet committed. */
export function attachmentPath(run: Run, name: string, taken: { has(path: string): boolean }): string {
  const plain = basename(name.replaceAll('\\', '/'))
    .replaceAll(/[\p{C}\p{Default_Ignorable_Code_Point}:*?"<>|]/gu, '_')
    .replace(/[.\s]+$/, '')
    .trim();
  const extension = extname(plain).slice(0, 16);
  const stem = basename(plain, extname(plain)).slice(0, 64).toWellFormed().trim() || 'file';
  for (let copy = 0; ; copy++) {
    const path = `scratchpad/attachments/${stem}${copy > 0 ? `-${copy}` : ''}${extension}`;
    if (!taken.has(path) && !run.session.files.get(path) && !run.files().find(path)) return path;
  }
}

/** A file is written right after its commit. One that changed later than this was not changed by that write. */
const WRITE_MS = 10_000;

/**
 * Makes the session's folder and its journal agree, and gives the events that still need committing. A file that a
 * person edited is taken into the journal; any other difference is a write that a crash lost, and is made again.
 * Only an interrupted session can have lost a write that kept the file's size.
 */
export function reconcileFiles(run: Run): EventOf<'file.changed'>[] {
  const { status, stoppedAt, filesChangedAt } = run.session;
  const interrupted = status === 'running';
  const files = run.files();
  const edits: EventOf<'file.changed'>[] = [];
  for (const [path, version] of run.session.files) {
    if (files.mountOf(path)) continue;
    const found = files.find(path);
    const stats = found?.kind === 'file' ? found.stats : undefined;
    const writtenBy = Math.min((filesChangedAt.get(path) ?? 0) + WRITE_MS, interrupted ? Infinity : stoppedAt);
    const edited = stats !== undefined && stats.mtimeMs > writtenBy;
    if (!interrupted && !edited && stats?.size === version?.bytes) continue;
    const content = found && stats && readFileSync(found.real);
    if ((content && sha256(content)) === version?.hash) continue;
    if (content && edited) edits.push(fileChanged(run, path, content));
    else if (found?.kind !== 'folder')
      files.apply({ path, content: version ? readBlob(run.workspace, version.hash) : null });
  }
  return edits;
}

/** `reconcileFiles` as a step of its own, for a run that holds the lease. */
export function recoverFiles(run: Run): void {
  const edits = reconcileFiles(run);
  if (edits.length > 0) run.commit(edits);
}

/** Evidence as it is now, with its contents staged for the run's next commit. */
export function captureEvidence(run: Run, paths: readonly string[]): Evidence[] {
  return paths.map((path) => {
    const normal = normalisePath(path) ?? '';
    const found = run.files().find(normal);
    // A session file that is gone from the disk comes back before the session goes on, so that is what is decided on.
    if (found?.kind !== 'file' || !found.stats) return { path, ...run.session.files.get(normal) };
    if (found.stats.size > MAX_FILE_BYTES) return { path, bytes: found.stats.size };
    const content = readFileSync(found.real);
    return { path, hash: run.blobs.add(content), bytes: content.length };
  });
}
