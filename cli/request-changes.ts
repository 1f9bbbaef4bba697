import { structuredPatch } from 'diff';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { decodeText } from '#core/domain/basics/text.ts';
import type { Evidence } from '#core/domain/session/parks.ts';
import type { Deciding } from '#core/engine/inputs/decide.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import { redactorOf } from '#core/workspace/config/secrets.ts';
import type { CommandLine } from './command-line.ts';
import { printable } from './printable.ts';

const MAX_COMPARED_BYTES = 2 ** 20;
const MAX_CHANGED_LINES = 500;

/**
 * Prints how a session's request differs from when it was asked. `seen` binds a decision to just that, and `id` names
 * it, so that a second command can tell whether more has changed.
 */
export async function showChanges(
  line: CommandLine,
  session: string,
): Promise<{ id: string; seen: Pick<Deciding, 'evidence' | 'messages'> }> {
  const { pending } = await line.call('sessions.get', { session });
  if (!pending) throw new SignalboxError('session-not-parked', `Session ${session} is no longer waiting.`);
  const request = pending.id;
  const evidence = await line.call('inbox.evidence', { request });
  const messages = (await line.call('inbox.request', { request }))?.conversation?.lateMessages ?? [];
  const lines: string[] = [];
  for (const asked of 'evidence' in pending ? pending.evidence : []) {
    const now = evidence.find(({ path }) => path === asked.path);
    if (now && now.hash !== asked.hash)
      lines.push(`${now.path} has changed since it was asked:`, ...(await difference(line, asked, now)));
  }
  for (const { at, by, text } of messages)
    lines.push(
      `A message came${by ? ` from ${by}` : ''} at ${new Date(at).toISOString()}:`,
      text.replaceAll(/^/gm, '  '),
    );
  console.error(printable(redactorOf(line.workspace)(lines.join('\n'))));
  const seen = { evidence, messages: messages.length };
  return { id: sha256(JSON.stringify([request, seen])).slice(0, 12), seen };
}

async function difference(line: CommandLine, before: Evidence, after: Evidence): Promise<string[]> {
  const [old, now] = [await textOf(line, before), await textOf(line, after)];
  const options = { context: 2, maxEditLength: MAX_CHANGED_LINES };
  const patch = old !== undefined && now !== undefined ? structuredPatch('', '', old, now, '', '', options) : undefined;
  if (!patch?.hunks.length) return [`  it was ${sizeOf(before)}, and is now ${sizeOf(after)}`];
  return patch.hunks.flatMap(({ newStart, lines }) => [
    `  line ${newStart}`,
    ...lines.flatMap((text) => (text.startsWith('\\') ? [] : `  ${text}`)),
  ]);
}

/** Nothing for a file that cannot be compared line by line. */
async function textOf(line: CommandLine, { hash, bytes = 0 }: Evidence): Promise<string | undefined> {
  if (!hash) return '';
  if (bytes > MAX_COMPARED_BYTES) return undefined;
  const { base64 } = await line.call('inbox.content', { hash, offset: 0, length: MAX_COMPARED_BYTES });
  return Promise.try(decodeText, Buffer.from(base64, 'base64')).catch(() => undefined);
}

function sizeOf({ hash, bytes }: Evidence): string {
  return hash ? `${bytes} bytes (sha256 ${hash.slice(0, 12)})` : 'missing';
}
