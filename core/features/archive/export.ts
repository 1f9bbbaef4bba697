import { isUtf8 } from 'node:buffer';
import { readBlob } from '#core/adapters/journal/blobs.ts';
import { journalFileOf } from '#core/adapters/journal/connection.ts';
import { findSummary, readEntries } from '#core/adapters/journal/read.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { MAX_SESSION_FILE_BYTES } from '#core/domain/session/limits.ts';
import { rootOf } from '#core/domain/session/session.ts';
import { type Secret } from '#core/platform/secrets.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { FORMAT, HASHES, type SessionFile, VERSION } from './format.ts';

/** A session, its sub-workflows' sessions and their contents as one file, with `secrets` masked. */
export function exportSession(workspace: Workspace, id: string, secrets: readonly Secret[]): Uint8Array {
  // This thread cannot open the keychain.
  for (const { name, value } of secrets) secretsOf(workspace).add(value, name);
  // One snapshot, since the session may be running on another thread.
  return Buffer.from(journalFileOf(workspace).read(({ db }) => db.transaction(textOf)(workspace, id)));
}

function textOf(workspace: Workspace, id: string): string {
  const sessions = treeOf(workspace, rootOf(id));
  const events = sessions.flatMap(({ entries }) => entries.flatMap((entry) => entry.events));
  // Its folders are this machine's, and mean nothing elsewhere.
  for (const event of events) if (event.type === 'session.created') delete event.rehearsal;
  const manifests = new Set(events.flatMap((event) => (event.type === 'sources.pinned' ? event.sources : [])));
  const held = heldBy(
    workspace,
    sessions.map((session) => session.id),
  );
  const { redact } = secretsOf(workspace).masks;

  const contents: SessionFile['contents'] = {};
  const rehashed = new Map<string, string>();
  let bytes = 0;
  /** Takes in the content that a text names, and gives the text with the hash of each as it is once masked. */
  const withContent = (text: string): string => text.replaceAll(HASHES, (hash) => (held.has(hash) ? take(hash) : hash));
  function take(hash: string): string {
    const known = rehashed.get(hash);
    if (known) return known;
    const stored = readBlob(workspace, hash);
    checkSize(id, (bytes += stored.length));
    // Latin-1 keeps all the other bytes of a file that is not text.
    const encoding = isUtf8(stored) ? 'utf8' : 'latin1';
    const masked = redact(stored.toString(encoding));
    const text = manifests.has(hash) ? withContent(masked) : masked;
    const content = Buffer.from(text, encoding);
    const fresh = sha256(content);
    contents[fresh] = encoding === 'utf8' ? { text } : { base64: content.toString('base64') };
    rehashed.set(hash, fresh);
    return fresh;
  }

  const carried: SessionFile['sessions'] = JSON.parse(withContent(redact(JSON.stringify(sessions))));
  const file = JSON.stringify({ format: FORMAT, version: VERSION, sessions: carried, contents } satisfies SessionFile);
  checkSize(id, Buffer.byteLength(file));
  return file;
}

/** A fork's earlier children are still those of the session that it came from, which may be gone. */
function treeOf(workspace: Workspace, id: string): SessionFile['sessions'] {
  const entries = readEntries(workspace, id);
  const children = entries.flatMap(({ events }) =>
    events.flatMap((event) => (event.type === 'child.started' ? event.child : [])),
  );
  const present = [...new Set(children)].filter((child) => findSummary(workspace, child));
  return [{ id, entries }, ...present.flatMap((child) => treeOf(workspace, child))];
}

function heldBy(workspace: Workspace, ids: string[]): Set<string> {
  const hashes = journalFileOf(workspace).read(({ sql }) =>
    sql<string>(
      `SELECT lower(hex(hash)) FROM sessions JOIN holdings ON session = key JOIN blobs ON blobs.id = blob
       WHERE sessions.id IN (SELECT value FROM json_each(?))`,
    )
      .pluck()
      .all(JSON.stringify(ids)),
  );
  return new Set(hashes);
}

function checkSize(id: string, bytes: number): void {
  if (bytes <= MAX_SESSION_FILE_BYTES) return;
  throw new SignalboxError(
    'too-large',
    `Session ${id} and its files come to more than ${MAX_SESSION_FILE_BYTES / 1e6} MB, the limit for an export.`,
  );
}
