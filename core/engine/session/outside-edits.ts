import type { Stats } from 'node:fs';
import { uptime } from 'node:os';
import { journalOf } from '#core/adapters/journal/open.ts';
import type { Runner } from './runner.ts';

/** A file is written right after its commit. One that changed later than this was not left so by that write. */
const WRITE_MS = 10_000;

/**
 * Whether a session file that differs from the journal's is a write that was lost, and not a person's edit. Content
 * decides: a lost write leaves an earlier version or the start of the new one, and anything else is an edit. A person can
 * leave those too, so they count only where a crash could have done it.
 */
export async function isLostWrite(
  { session, workspace }: Runner,
  path: string,
  onDisk: { content: Buffer; hash: string; stats: Stats },
): Promise<boolean> {
  const { content, hash, stats } = onDisk;
  const version = session.files.get(path);
  const history = session.fileHistories.get(path);
  if (!history || hash === version?.hash) return false;
  // Several machines each have a folder, which is only a cache.
  if (workspace.machine) return true;
  const hasRebooted = Date.now() - uptime() * 1000 > history.changedAt;
  if (session.status !== 'running' && !hasRebooted) return false;
  // A file that is moved or copied into place may keep its old `mtime`.
  if (Math.max(stats.mtimeMs, stats.ctimeMs) > history.changedAt + WRITE_MS) return false;
  if (history.hashes.has(hash)) return true;
  // After a power cut, what never reached the disk may read as zeros.
  const written = content.subarray(0, content.findLastIndex((byte) => byte !== 0) + 1);
  if (written.length === 0) return true;
  if (!version || written.length >= version.bytes) return false;
  return written.equals(await journalOf(workspace).blob(version.hash, { offset: 0, length: written.length }));
}
