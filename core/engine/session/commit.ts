import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, renameSync } from 'node:fs';
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { nextCommit } from '#core/adapters/journal/commits.ts';
import type { Commit } from '#core/adapters/journal/journal.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import type { Entry, SessionEvent } from '#core/domain/session/events.ts';
import type { Session } from '#core/domain/session/session.ts';
import { Emitter } from '#core/platform/events.ts';
import { faultPoint } from '#core/platform/fault-points.ts';
import { chunksOf, isLarge, UNCLAIMED_MS } from '#core/platform/large-content.ts';
import { maskedBytes } from '#core/platform/masks.ts';
import { service } from '#core/platform/scope.ts';
import { explainStorageError } from '#core/platform/storage/database.ts';
import { startWorker } from '#core/platform/workers.ts';
import { redactorOf, secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { sessionsFolderOf } from '#core/workspace/sessions-folder.ts';
import type { Masking } from './mask.worker.ts';
import type { Runner } from './runner.ts';

/** What to append to which session. */
export type Change = [runner: Runner, events: SessionEvent[]];

type Redact = (text: string) => string;

export interface CommitOptions extends Pick<Commit, 'copyOf'> {
  /** Wait for the disk. Needed for a decision, and before an outside effect. */
  sync?: boolean;
}

/** Every entry that this process appends, once it is committed. */
export const appendsOf = service(
  (_workspace: Workspace) => new Emitter<{ runner: Runner; session: Session; entry: Entry }>(),
);

/**
 * Commits to several sessions of a tree at once, in the queue of the first, and then writes the session files that the
 * events change. The others must not be running. After a throw, the sessions must be read again.
 */
export async function commitTogether(changes: readonly Change[], { sync, copyOf }: CommitOptions = {}): Promise<void> {
  const [[first] = []] = changes;
  await first?.inQueue(async () => {
    const { workspace, tree } = first;
    const { redact } = secretsOf(workspace).masks;
    const commits: Commit[] = [];
    for (const [{ session }, events] of changes) {
      const blobs = await blobsOf(workspace, events, redact);
      commits.push({ ...nextCommit(session, asStored(events, redact)), blobs, copyOf });
    }
    await faultPoint('before-commit', commits);
    tree.lease = await journalOf(workspace).append(commits, { lease: tree.lease, sync });
    await faultPoint('after-commit', commits);

    for (const [index, [runner, events]] of changes.entries()) {
      await runner.findFolder();
      // The journal goes first, so a file on disk can be behind it after a crash but never ahead.
      for (const event of events) {
        if (event.type !== 'file.changed') continue;
        await writeSessionFile(runner, event.path, commits[index]?.blobs?.get(event.content?.hash ?? '') ?? null);
      }
      for (const entry of commits[index]?.entries ?? [])
        appendsOf(workspace).emit({ runner, session: runner.session, entry });
    }
  });
}

/** The session goes on from what is stored, so a secret that the journal masks never reaches a model either. */
function asStored(written: SessionEvent[], redact: Redact): SessionEvent[] {
  const events = written.map(({ blobs: _blobs, ...event }) => event);
  const json = JSON.stringify(events);
  const redacted = redact(json);
  return redacted === json ? events : JSON.parse(redacted);
}

async function blobsOf(workspace: Workspace, events: SessionEvent[], redact: Redact): Promise<Map<string, Uint8Array>> {
  const all = new Map<string, Uint8Array>();
  for (const { type, blobs = [] } of events) {
    for (const [hash, content] of blobs) {
      // A session file was masked before it was hashed.
      const isMasked = type === 'file.changed' && typeof content !== 'string';
      all.set(hash, isMasked ? content : await masked(workspace, content, redact));
    }
  }
  return all;
}

/** The content without the workspace's secrets. A large one is masked whole in a worker, so that no chunk's edge can hide one. */
export async function masked(
  workspace: Workspace,
  content: string | Uint8Array,
  redact: Redact = redactorOf(workspace),
): Promise<Uint8Array> {
  if (!isLarge(content)) return maskedBytes(content, redact);
  const secrets = new Set(secretsOf(workspace).all.map(({ value }) => value));
  if (secrets.size === 0) return content;
  const copy = new Uint8Array(content.length);
  for await (const [start, chunk] of chunksOf(content)) copy.set(chunk, start);
  const workerData: Masking = { content: copy, secrets };
  const [result] = await once(
    startWorker('engine/session/mask', { workerData, transferList: [copy.buffer] }),
    'message',
  );
  return result ?? content;
}

/** A large file is written beside the journal with the thread kept free, and moved to its place in one go. */
export async function writeSessionFile(runner: Runner, path: string, content: Uint8Array | null): Promise<void> {
  if (!isLarge(content)) return runner.files().apply({ path, content });
  const folder = join(sessionsFolderOf(runner.workspace), '.journal', 'drafts');
  const draft = join(folder, `${Date.now()}-${randomUUID()}`);
  try {
    await mkdir(folder, { recursive: true });
    const unclaimed = (await readdir(folder)).filter((name) => Number.parseInt(name) < Date.now() - UNCLAIMED_MS);
    await Promise.all(unclaimed.map((name) => rm(join(folder, name), { force: true })));
    await writeFile(draft, content);
    const { real } = runner.files().resolve(path, 'write');
    mkdirSync(dirname(real), { recursive: true });
    renameSync(draft, real);
  } catch (error) {
    await rm(draft, { force: true });
    throw explainStorageError(error, folder);
  }
}
