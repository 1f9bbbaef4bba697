import { isUtf8 } from 'node:buffer';
import { journalOf } from '#core/adapters/journal/open.ts';
import { readTree } from '#core/adapters/journal/read.ts';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { parseJson } from '#core/domain/basics/json.ts';
import { MAX_SESSION_FILE_BYTES } from '#core/domain/session/limits.ts';
import { rootOf } from '#core/domain/session/session.ts';
import { type Secret } from '#core/platform/secrets.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { secretsOf } from '#core/workspace/config/secrets.ts';
import type { Workspace } from '#core/workspace/core.ts';
import { FORMAT, HASHES, type SessionFile, VERSION } from './format.ts';

/** A session, its sub-workflows' sessions and their contents as one file, with `secrets` masked. */
export async function exportSession(workspace: Workspace, id: string, secrets: readonly Secret[]): Promise<Uint8Array> {
  // This thread cannot open the keychain.
  for (const { name, value } of secrets) secretsOf(workspace).add(value, name);
  const journal = journalOf(workspace);
  const tree = await readTree(workspace, rootOf(id));
  const sessions = [...tree].map(([id, entries]) => ({ id, entries }));
  const events = sessions.flatMap(({ entries }) => entries.flatMap((entry) => entry.events));
  // Its folders are this machine's, and mean nothing elsewhere.
  for (const event of events) if (event.type === 'session.created') delete event.rehearsal;
  const manifests = new Set(events.flatMap((event) => (event.type === 'sources.pinned' ? event.sources : [])));
  const held = new Set(await journal.heldBy([...tree.keys()]));
  const { redact } = secretsOf(workspace).masks;

  const contents: SessionFile['contents'] = {};
  const rehashed = new Map<string, string>();
  let bytes = 0;
  /** Takes in the content that a text names, and gives the text with the hash of each as it is once masked. */
  async function withContent(text: string): Promise<string> {
    for (const [hash] of text.matchAll(HASHES)) if (held.has(hash) && !rehashed.has(hash)) await take(hash);
    return text.replaceAll(HASHES, (hash) => rehashed.get(hash) ?? hash);
  }
  async function take(hash: string): Promise<void> {
    const stored = await journal.blob(hash);
    checkSize(id, (bytes += stored.length));
    // Latin-1 keeps all the other bytes of a file that is not text.
    const encoding = isUtf8(stored) ? 'utf8' : 'latin1';
    const masked = redact(stored.toString(encoding));
    const text = manifests.has(hash) ? await withContent(masked) : masked;
    const content = Buffer.from(text, encoding);
    const fresh = sha256(content);
    contents[fresh] = encoding === 'utf8' ? { text } : { base64: content.toString('base64') };
    rehashed.set(hash, fresh);
  }

  const carried: SessionFile['sessions'] = parseJson(await withContent(redact(JSON.stringify(sessions))));
  const file = JSON.stringify({ format: FORMAT, version: VERSION, sessions: carried, contents } satisfies SessionFile);
  checkSize(id, Buffer.byteLength(file));
  return Buffer.from(file);
}

function checkSize(id: string, bytes: number): void {
  if (bytes <= MAX_SESSION_FILE_BYTES) return;
  throw new SignalboxError(
    'too-large',
    `Session ${id} and its files come to more than ${MAX_SESSION_FILE_BYTES / 1e6} MB, the limit for an export.`,
  );
}
