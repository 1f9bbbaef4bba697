import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { journalOf } from '#core/adapters/journal/open.ts';
import type { AgentFiles } from '#core/adapters/tools/files/agent-files.ts';
import { overtaken } from '#core/adapters/tools/files/change.ts';
import { realPathOf } from '#core/adapters/tools/files/protection.ts';
import { runFileTool } from '#core/adapters/tools/files/run.ts';
import type { FileChange, FileToolResult } from '#core/adapters/tools/tool.ts';
import { messageOf } from '#core/domain/basics/errors.ts';
import { isVisible } from '#core/domain/kernel/calls.ts';
import { pathUsesOf } from '#core/domain/kernel/path-uses.ts';
import type { Policy } from '#core/domain/kernel/policy.ts';
import { foldPath, isWithin } from '#core/domain/resources/paths.ts';
import { CHANGING_TOOLS } from '#core/domain/resources/tool-names.ts';
import type { PlannedChange, SavedFile } from '#core/domain/session/events.ts';
import { hashInChunks, isLarge } from '#core/platform/large-content.ts';
import { Queues } from '#core/platform/queues.ts';
import { service } from '#core/platform/scope.ts';
import { replaceLargeFile } from '#core/platform/storage/renames.ts';
import type { Core } from '#core/workspace/core.ts';
import { blocked, type Call, type Done, failed, ok } from '../session/call.ts';
import type { Runner } from '../session/runner.ts';
import { fileChanged, filesChanged, readContent } from '../session/session-files.ts';
import { beginEffect, settleEarlierAttempt } from './effects.ts';
import { withImages, withImagesScaled } from './pictures.ts';

/** By file. Sessions share mounts, and two edits that planned from the same bytes would lose one. */
const mountQueuesOf = service((_core: Core) => new Queues());

/** Runs a file tool. Its changes to session files are journal events; those to a mount are an outside effect. */
export function callFileTool(runner: Runner, call: Call, policy: Policy): Promise<Done> {
  const uses = CHANGING_TOOLS.includes(call.tool) ? pathUsesOf(policy.catalog, call.tool, call.args) : [];
  const shared = (Array.isArray(uses) ? uses : []).flatMap(({ path }) => {
    const mount = runner.files().mountOf(path);
    return mount ? join(realPathOf(mount.source), path.slice(mount.name.length)).normalize().toLowerCase() : [];
  });
  // Taken in one order, so that two moves never wait for each other.
  const inQueues = ([file, ...rest]: string[]): Promise<Done> =>
    file === undefined
      ? runInTurn(runner, call, policy)
      : mountQueuesOf(runner.workspace.core).run(file, () => inQueues(rest));
  return inQueues(shared.sort());
}

async function runInTurn(runner: Runner, call: Call, policy: Policy): Promise<Done> {
  const files = runner.files();
  const recovered = await recoverMountChange(runner, call, files);
  if (recovered) return recovered;

  const { caller, tool, args } = call;
  const asker = { state: runner.session.state, caller, variables: runner.variables, tool };
  const {
    text,
    isError,
    pictures,
    changes = [],
  } = await runFileTool(tool, args, {
    files,
    isVisible: (path, kind) => isVisible(policy, asker, path, kind),
    forScript: caller === 'script' || caller === 'hook' || caller === 'code',
    signal: runner.signal,
  });
  if (isError) return failed(text);
  if (pictures) return { ...ok(text), ...withImages(pictures) };

  const locked = changes.find(({ path }) => isLocked(runner, path));
  if (locked)
    return blocked({ rule: 'file.locked', reason: `'${locked.path}' is locked, as an approver corrected it` });

  const inMounts = changes.filter(({ path }) => files.mountOf(path));
  const writes = changes.filter((change) => !inMounts.includes(change));
  if (inMounts.length === 0) return ok(text, ...(await filesChanged(runner, writes)));

  // A large file takes a while to hash and write. What others write meanwhile is neither replaced nor removed.
  const paths = changes.map(({ path }) => path);
  const isTouched = files.watch(paths);
  const planned: PlannedChange[] = [];
  const blobs = new Map<string, Uint8Array>();
  for (const { path, content } of changes) {
    const after = content && (await hashInChunks(content));
    planned.push({ path, before: await hashAt(files, path), after });
    // A move out of a mount must not lose the only copy, so the journal gets the content along with the intent.
    if (after && !files.mountOf(path)) blobs.set(after, content);
  }

  const refusal = await beginEffect(runner, call, { repeatable: false, changes: planned, text, blobs });
  if (refusal) return refusal;
  try {
    for (const [index, change] of inMounts.entries()) {
      const made = inMounts.slice(0, index).map(({ path }) => path);
      const touched = paths.find((path) => !made.includes(path) && isTouched(path));
      if (touched)
        return failed(`Error: ${overtaken(touched)}${made.map((path) => ` '${path}' was written.`).join('')}`);
      await changeMount(files, change);
    }
  } catch (error) {
    return failed(`Error: '${tool}' could not change the mount (${messageOf(error).split(',')[0]}).`);
  }
  return ok(text, ...(await filesChanged(runner, writes)));
}

function isLocked({ session }: Runner, path: string): boolean {
  return session.lockedFiles.some((locked) => isWithin(foldPath(locked), foldPath(path)));
}

/** The result of an outside tool that brings files. Its effect has happened, so one that cannot be saved is only told of. */
export async function withSavedFiles(runner: Runner, result: FileToolResult): Promise<Done> {
  const { isError, changes = [] } = result;
  const done: Done = { status: isError ? 'error' : 'ok', events: [], ...(await withImagesScaled(runner, result)) };
  if (changes.length === 0) return done;
  const files = runner.files();
  const saved: SavedFile[] = [];
  const blobs = new Map(done.blobs);
  for (const change of changes) {
    const { path, content } = change;
    const event = await fileChanged(runner, path, content);
    const [hash, inMount] = [event.content?.hash, files.mountOf(path) && true];
    try {
      if (isLocked(runner, path)) throw new Error('it is locked');
      files.resolve(path, content ? 'write' : 'remove');
      if (inMount) await changeMount(files, change);
      else done.events?.push(event);
      // For a recording of the call.
      if (inMount && content) blobs.set(hash!, content);
      saved.push({ path, hash, inMount });
    } catch (error) {
      done.status = 'error';
      done.text += `\nError: '${path}' was not saved (${messageOf(error).split(',')[0]}).`;
    }
  }
  return { ...done, saved, blobs };
}

/** `files.apply`, with the thread kept free while a large file is written and synced. */
async function changeMount(files: AgentFiles, { path, content }: FileChange): Promise<void> {
  if (!isLarge(content)) return files.apply({ path, content });
  const { real } = files.resolve(path, 'write');
  await mkdir(dirname(real), { recursive: true });
  await replaceLargeFile(real, Buffer.from(content.buffer, content.byteOffset, content.byteLength));
}

/** A file tool can check its own effect: each file is as it was before the call, as the call left it, or neither. */
async function recoverMountChange(runner: Runner, call: Call, files: AgentFiles): Promise<Done | undefined> {
  const { changes, text = '' } = runner.session.steps.get(call.key)?.started ?? {};
  if (!changes) return undefined;
  const inMounts = changes.filter(({ path }) => files.mountOf(path));
  const now = new Map<PlannedChange, string | null>();
  for (const change of inMounts) now.set(change, await hashAt(files, change.path));
  const is =
    (side: 'before' | 'after') =>
    (change: PlannedChange): boolean =>
      now.get(change) === change[side];
  // A move writes before it removes, so one that is half done has only its removal left.
  const left = inMounts.filter((change) => !is('after')(change));
  if (left.length === inMounts.length || !left.every((change) => change.after === null && is('before')(change))) {
    return settleEarlierAttempt(runner, call, inMounts.every(is('before')));
  }
  for (const { path } of left) files.apply({ path, content: null });
  const writes: FileChange[] = [];
  for (const { path, after } of changes.filter((change) => !inMounts.includes(change))) {
    writes.push({ path, content: after === null ? null : await journalOf(runner.workspace).blob(after) });
  }
  return ok(text, ...(await filesChanged(runner, writes)));
}

async function hashAt(files: AgentFiles, path: string): Promise<string | null> {
  const found = files.find(path);
  return found?.kind === 'file' ? hashInChunks(await readContent(found.real, found.stats?.size ?? 0)) : null;
}
