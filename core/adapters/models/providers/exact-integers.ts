import { randomUUID } from 'node:crypto';

// Gemini's arguments, and Anthropic's when not streamed, are JSON within the answer's own, and the SDK's parser rounds
// long integers. So those pass through it as marked strings.

const MARK = randomUUID();
/** A string, which is passed over, or an integer of 16 digits or more. */
const STRING_OR_LONG_INTEGER = /"[^"\\]*(?:\\.[^"\\]*)*"|(?<![\w.+-])(-?\d{16,})(?![\d.eE])/g;
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, 'g');

/** Goes by whole lines, since no string of JSON spans two. */
export async function* withIntegersMarked(pieces: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let unfinished: Buffer[] = [];
  for await (const piece of pieces) {
    const end = piece.lastIndexOf('\n') + 1;
    if (end > 0) {
      yield marked(Buffer.concat([...unfinished, piece.subarray(0, end)]));
      unfinished = [];
    }
    unfinished.push(piece.subarray(end));
  }
  yield marked(Buffer.concat(unfinished));
}

function marked(lines: Buffer): Buffer {
  const text = lines.toString();
  if (!/\d{16}/.test(text)) return lines;
  return Buffer.from(text.replaceAll(STRING_OR_LONG_INTEGER, (all, digits) => (digits ? `"${MARK}${digits}"` : all)));
}

export function withIntegersRestored(json: string): string {
  return json.replaceAll(MARKED, '$1');
}
