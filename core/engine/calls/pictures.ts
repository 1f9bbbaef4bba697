import { readWith } from '#core/adapters/documents/documents.ts';
import type { Picture } from '#core/adapters/documents/images.ts';
import type { ToolResult } from '#core/adapters/tools/tool.ts';
import { messageOf } from '#core/domain/basics/errors.ts';
import { sha256 } from '#core/platform/storage/files.ts';
import type { Done } from '../session/call.ts';
import type { Runner } from '../session/runner.ts';

const MAX_PER_RESULT = 8;

/** The part of a result that names its pictures by hash, and carries them to the journal. */
export function withImages(pictures: readonly Picture[] = []): Pick<Done, 'images' | 'blobs'> {
  if (pictures.length === 0) return {};
  const images = pictures.map(({ mediaType, bytes }) => ({ mediaType, hash: sha256(bytes), bytes: bytes.length }));
  return { images, blobs: new Map(images.map(({ hash }, index) => [hash, pictures[index]!.bytes])) };
}

/** An outside tool's text and images, made fit for a model. It never throws: the call has happened, whatever they hold. */
export async function withImagesScaled(
  { workspace }: Runner,
  { text, pictures = [] }: ToolResult,
): Promise<Pick<Done, 'text' | 'images' | 'blobs'>> {
  const scaled: Picture[] = [];
  const notes = pictures.length > MAX_PER_RESULT ? [`[Only the first ${MAX_PER_RESULT} images are shown.]`] : [];
  for (const [index, { bytes }] of pictures.slice(0, MAX_PER_RESULT).entries()) {
    try {
      scaled.push(await readWith(workspace.core, 'picture', { bytes }));
    } catch (error) {
      notes.push(`[Image ${index + 1} is not shown: it ${messageOf(error)}]`);
    }
  }
  return { text: [text, ...notes].join('\n'), ...withImages(scaled) };
}
