import { randomUUID } from 'node:crypto';
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { nextCommit } from '#core/adapters/journal/commits.ts';
import type { Commit } from '#core/adapters/journal/journal.ts';
import { journalOf } from '#core/adapters/journal/open.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import type { Entry, SessionEvent } from '#core/domain/session/events.ts';
import type { Environment } from '#core/platform/environment.ts';
import { faultPoint } from '#core/platform/fault-points.ts';
import { isLarge, UNCLAIMED_MS } from '#core/platform/large-content.ts';
import { service } from '#core/platform/scope.ts';
import { explainStorageError } from '#core/platform/storage/database.ts';
import { rename } from '#core/platform/storage/renames.ts';
import type { Core } from '#core/workspace/core.ts';
import { sessionsFolderOf } from '#core/workspace/sessions-folder.ts';
import type { Runner } from './runner.ts';

/** What to append to which session. */
export type Change = [runner: Runner, events: SessionEvent[]];

export interface CommitOptions extends Pick<Commit, 'copyOf'> {
  /** Wait for the disk. Needed for a decision, and before an outside effect. */
  sync?: boolean;
}

/** The entry that this process appended last, secrets and all, for whoever hears of it and would else read it back. */
export const lastCommitOf = service((_core: Core): { session?: string; entry?: Entry } => ({}));

/**
 * Commits to several sessions of a tree at once, in the queue of the first, and then writes the session files that the
 * events change. The others must not be running. After a throw, the sessions must be read again.
 */
export async function commitTogether(changes: readonly Change[], { sync, copyOf }: CommitOptions = {}): Promise<void> {
  const [[first] = []] = changes;
  await first?.inQueue(async () => {
    const { workspace, tree } = first;
    const last = lastCommitOf(workspace.core);
    if (tree.isOver) throw new SignalboxError('conflict', `The turn of session ${first.session.id} is over.`);
    tree.unwritten = (tree.unwritten ?? 0) + 1;
    const commits = changes.map(([{ session }, events]): Commit => {
      const plain = events.map(({ blobs: _blobs, ...event }) => event);
      return { ...nextCommit(session, plain), blobs: blobsOf(events), copyOf };
    });
    const exporter = isTraced(workspace.core.env) && (await import('#core/adapters/traces/exporter.ts')).exporterOf;
    await faultPoint('before-commit', commits);
    tree.lease = await journalOf(workspace).append(commits, { lease: tree.lease, sync });
    tree.unwritten--;
    await faultPoint('after-commit', commits);

    for (const [index, [runner, events]] of changes.entries()) {
      if (exporter && !workspace.closing.aborted)
        exporter(workspace).record(runner.session, commits[index]!.entries[0]!);
      await runner.findFolder();
      // The journal goes first, so a file on disk can be behind it after a crash but never ahead.
      for (const event of events) {
        if (event.type !== 'file.changed') continue;
        await writeSessionFile(runner, event.path, commits[index]?.blobs?.get(event.content?.hash ?? '') ?? null);
      }
      const { id, seq } = runner.session;
      Object.assign(last, { session: id, entry: commits[index]!.entries[0] });
      workspace.changed('sessions', id, seq);
      if (commits[index]?.inbox) workspace.changed('inbox');
    }
  });
}

/** Only the process's own variables count, so that no folder's `.env` can send its sessions elsewhere. */
function isTraced(env: Environment): boolean {
  const hasEndpoint = Boolean(env.OTEL_EXPORTER_OTLP_ENDPOINT || env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT);
  return hasEndpoint && env.OTEL_SDK_DISABLED?.toLowerCase() !== 'true' && env.OTEL_TRACES_EXPORTER !== 'none';
}

function blobsOf(events: SessionEvent[]): Map<string, Uint8Array> {
  const all = events.flatMap(({ blobs = [] }) => [...blobs]);
  return new Map(all.map(([hash, content]) => [hash, typeof content === 'string' ? Buffer.from(content) : content]));
}

/** A large file is written beside the journal with the thread kept free, and moved to its place in one go. */
export async function writeSessionFile(
  runner: Runner,
  path: string,
  content: Uint8Array | null,
  isWanted = async (): Promise<boolean> => true,
): Promise<void> {
  if (!isLarge(content)) return (await isWanted()) ? runner.files().apply({ path, content }) : undefined;
  const folder = join(sessionsFolderOf(runner.workspace), '.journal', 'drafts');
  const draft = join(folder, `${Date.now()}-${randomUUID()}`);
  try {
    await mkdir(folder, { recursive: true });
    const unclaimed = (await readdir(folder)).filter((name) => Number.parseInt(name) < Date.now() - UNCLAIMED_MS);
    await Promise.all(unclaimed.map((name) => rm(join(folder, name), { force: true })));
    await writeFile(draft, content);
    if (!(await isWanted())) return await rm(draft);
    const { real } = runner.files().resolve(path, 'write');
    runner.files().make(real, () => rename(draft, real));
  } catch (error) {
    await rm(draft, { force: true });
    throw explainStorageError(error, folder);
  }
}
