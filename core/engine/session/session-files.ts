import { createHash } from 'node:crypto';
import { createReadStream, readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, extname } from 'node:path/posix';
import { journalOf } from '#core/adapters/journal/open.ts';
import { fold, normalisePath, pathFormIssue, portabilityIssue } from '#core/domain/resources/paths.ts';
import { approvalsOn } from '#core/domain/session/approvals.ts';
import type { Blobs, SessionEvent, EventOf, FileVersion } from '#core/domain/session/events.ts';
import { MAX_FILE_BYTES } from '#core/domain/session/limits.ts';
import type { Evidence } from '#core/domain/session/parks.ts';
import { CHUNK_BYTES, hashInChunks } from '#core/platform/large-content.ts';
import { pace } from '#core/platform/pace.ts';
import { stampOf } from '#core/platform/storage/files.ts';
import { writeSessionFile } from './commit.ts';
import { isLostWrite } from './outside-edits.ts';
import type { Runner } from './runner.ts';
import { lostSecret } from './sources.ts';

/** The event that writes a session file, or with `null` removes it. The file changes when the event is committed. */
export async function fileChanged(
  runner: Runner,
  path: string,
  content: string | Uint8Array | null,
): Promise<EventOf<'file.changed'>> {
  if (content === null) return { type: 'file.changed', path };
  const bytes = typeof content === 'string' ? Buffer.from(content) : content;
  const hash = await hashInChunks(bytes);
  return { type: 'file.changed', path, content: { hash, bytes: bytes.length }, blobs: new Map([[hash, bytes]]) };
}

export async function filesChanged(
  runner: Runner,
  changes: readonly { path: string; content: Uint8Array | null }[],
): Promise<EventOf<'file.changed'>[]> {
  const events: EventOf<'file.changed'>[] = [];
  for (const { path, content } of changes) events.push(await fileChanged(runner, path, content));
  return events;
}

/**
 * A free path in `scratchpad/attachments/`: `plan.pdf`, else `plan-1.pdf`. Every system can hold it, and none takes it
 * for another. `taken` holds those not yet committed.
 */
export function attachmentPath(runner: Runner, name: string, taken: { keys(): Iterable<string> }): string {
  const given = basename(name.replaceAll('\\', '/')).trim();
  const plain = (
    pathFormIssue(given) ? given.replaceAll(/[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu, '_') : given
  )
    .replaceAll(/[:*?"<>|]/g, '_')
    .replace(/[.\s]+$/, '');
  const extension = extname(plain).slice(0, 16).toWellFormed().trim();
  const stem = basename(plain, extname(plain)).slice(0, 64).toWellFormed().trim() || 'file';
  const start = `scratchpad/attachments/${portabilityIssue(stem + extension) ? '_' : ''}${stem}`;
  const { files } = runner.session;
  const used = new Set([...taken.keys(), ...files.keys().filter((path) => files.get(path))].map(fold));
  for (let copy = 0; ; copy++) {
    const path = `${start}${copy > 0 ? `-${copy}` : ''}${extension}`;
    if (!used.has(fold(path)) && !runner.files().find(path)) return path;
  }
}

/** More than the coarsest step of a file system's clock. */
const CLOCK_STEP_MS = 3000;
/** How a file was when it was last found to hold this version. It lasts as long as the session's fold is kept. */
const checkedStamps = new WeakMap<FileVersion, string | undefined>();

/**
 * Makes the session's folder and its journal agree, and gives the events that still need committing. A file that a
 * person edited is taken into the journal; one that is missing, or whose write a crash lost, is written again.
 */
export async function reconcileFiles(runner: Runner): Promise<SessionEvent[]> {
  const { status, stoppedAt } = runner.session;
  const files = runner.files();
  const edits: EventOf<'file.changed'>[] = [];
  for (const [path, version] of runner.session.files) {
    if (files.mountOf(path)) continue;
    await pace();
    const found = files.find(path);
    if (found?.kind === 'folder' || (!found && !version)) continue;
    if (found?.stats) {
      const { real, stats } = found;
      // A large file is not read again when it has plainly been left alone.
      const isStill =
        status !== 'running' && stats.size === version?.bytes && stats.ctimeMs < stoppedAt - CLOCK_STEP_MS;
      if (isStill && stats.size > CHUNK_BYTES && !runner.workspace.machine) continue;
      if (version && checkedStamps.get(version) === stampOf(stats)) continue;
      // A clock that shows fractions of a second has far finer steps.
      const isSettled = stats.ctimeMs < Date.now() - (stats.ctimeMs % 1000 === 0 ? CLOCK_STEP_MS : CLOCK_STEP_MS / 12);
      const content = await readContent(real, stats.size);
      const hash = await hashInChunks(content);
      if (hash === version?.hash) {
        if (isSettled) checkedStamps.set(version, stampOf(stats));
        continue;
      }
      if (!(await isLostWrite(runner, path, { content, hash, stats }))) {
        edits.push(await fileChanged(runner, path, content));
        continue;
      }
    }
    await restoreFile(runner, path, version?.hash);
  }
  return [...edits, ...(await lapsedByEdits(runner, edits))];
}

/** The decisions whose evidence someone else has changed. What the session itself does to it is judged at its next effect. */
async function lapsedByEdits(runner: Runner, edits: EventOf<'file.changed'>[]): Promise<SessionEvent[]> {
  const { route, files, mountFilesChanged, status, justDecided } = runner.session;
  // A decision that was made on another machine could not be held against this one's mounts.
  const justMade = runner.workspace.machine && status === 'running' ? justDecided : undefined;
  const events: SessionEvent[] = [];
  for (const { park, evidence = [], lapse } of approvalsOn(route)) {
    if ((park.delegation && park.id !== justMade) || lapse === 'evidence') continue;
    const paths: string[] = [];
    for (const { path: written, hash } of evidence) {
      const path = normalisePath(written) ?? '';
      const mount = runner.files().mountOf(path);
      // The worker that has the mount looks, before the session goes on. A sub-workflow has session files of its own.
      if (mount ? mount.isElsewhere : park.delegation) continue;
      const isOwn = files.has(path)
        ? !edits.some((edit) => edit.path === path)
        : mountFilesChanged.has(path) && park.id !== justMade;
      if (!isOwn && (await versionOf(runner, path, new Map()))?.hash !== hash) paths.push(written);
    }
    if (paths.length > 0) events.push({ type: 'approval.lapsed', request: park.id, paths });
  }
  return events;
}

async function restoreFile(runner: Runner, path: string, hash?: string): Promise<void> {
  const { workspace, session } = runner;
  const journal = journalOf(workspace);
  const content = hash ? await journal.blob(hash) : null;
  if (content && (await hashInChunks(content)) !== hash) throw lostSecret(path, content.toString('latin1'));
  // If another process has taken the session on meanwhile, the files are its to write, and this runner will commit nothing.
  await writeSessionFile(runner, path, content, async () => (await journal.session(session.id))?.seq === session.seq);
}

/** `reconcileFiles` as a step of its own, for a runner that holds the lease. */
export async function recoverFiles(runner: Runner): Promise<void> {
  const edits = await reconcileFiles(runner);
  if (edits.length > 0) await runner.commit(edits);
}

export interface EvidenceRead {
  evidence: Evidence[];
  /** For the event that names it. A file too large to keep is only hashed. */
  blobs?: Blobs;
}

/** Evidence as it is now. What is on another machine is taken to be as it was `asked` about. */
export async function readEvidence(
  runner: Runner,
  paths: readonly string[],
  asked: Evidence[] = [],
): Promise<EvidenceRead> {
  const evidence: Evidence[] = [];
  const blobs = new Map<string, Uint8Array>();
  for (const [index, path] of paths.entries()) {
    const name = normalisePath(path) ?? '';
    const version = runner.files().mountOf(name)?.isElsewhere ? asked[index] : await versionOf(runner, name, blobs);
    evidence.push({ path, ...version });
  }
  return { evidence, blobs };
}

async function versionOf(
  runner: Runner,
  path: string,
  blobs: Map<string, Uint8Array>,
): Promise<Omit<Evidence, 'path'> | undefined> {
  const found = runner.files().find(path);
  // A session file that is gone from the disk comes back before the session goes on, so that is what is decided on.
  if (found?.kind !== 'file' || !found.stats) return runner.session.files.get(path);
  const bytes = found.stats.size;
  if (bytes > MAX_FILE_BYTES) return { hash: await hashFile(found.real, runner.signal), bytes };
  const content = await readContent(found.real, bytes);
  const hash = await hashInChunks(content);
  const isLost =
    runner.session.status !== 'running' && (await isLostWrite(runner, path, { content, hash, stats: found.stats }));
  if (isLost) return runner.session.files.get(path);
  blobs.set(hash, content);
  return { hash, bytes: content.length };
}

async function hashFile(real: string, signal: AbortSignal): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(real, { highWaterMark: CHUNK_BYTES, signal })) hash.update(chunk);
  return hash.digest('hex');
}

/** Reads a small file at once, which is the quicker, and a large one with the thread kept free. */
export function readContent(real: string, bytes: number): Buffer | Promise<Buffer> {
  return bytes > CHUNK_BYTES ? readFile(real) : readFileSync(real);
}
