import { readFile, stat } from 'node:fs/promises';
import { type Block, MIB, toolError } from './output.ts';

const IMAGE_BYTES = 4 * MIB;
const TOO_LARGE = 'The image is larger than 4 MiB.';

export async function readImage(path: string, declaredType?: string): Promise<Block> {
  const entry = await stat(path);
  if (!entry.isFile()) throw toolError('The image is not a regular file.');
  if (entry.size > IMAGE_BYTES) throw toolError(TOO_LARGE);
  return imageBlock(await readFile(path), declaredType);
}

/** The type comes from the bytes. A declared one has to agree with it. */
export function imageBlock(bytes: Buffer, declaredType?: string): Block {
  if (bytes.length > IMAGE_BYTES) throw toolError(TOO_LARGE);
  const mimeType = typeOf(bytes);
  if (!mimeType) throw toolError('The image is not a PNG, JPEG or WebP.');
  if (mimeType === 'image/png' && isAnimated(bytes)) throw toolError('The image is an animated PNG.');
  if (declaredType !== undefined && declaredType !== mimeType) {
    throw toolError(`The image is ${mimeType}, which is not its declared mimeType.`);
  }
  return { type: 'image', mimeType, data: bytes.toString('base64') };
}

function typeOf(bytes: Buffer): string | undefined {
  const head = bytes.toString('latin1', 0, 12);
  if (head.startsWith('\x89PNG\r\n\x1a\n')) return 'image/png';
  if (head.startsWith('\xff\xd8\xff')) return 'image/jpeg';
  return head.startsWith('RIFF') && head.endsWith('WEBP') ? 'image/webp' : undefined;
}

/** After the signature, each chunk is a length, a name, the data and a checksum. */
function isAnimated(png: Buffer): boolean {
  for (let at = 8; at + 8 <= png.length; at += png.readUInt32BE(at) + 12) {
    if (png.toString('latin1', at + 4, at + 8) === 'acTL') return true;
  }
  return false;
}
