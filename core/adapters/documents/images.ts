import { type Canvas, createCanvas, loadImage } from '@napi-rs/canvas';
import { imageMeta } from 'image-meta';
import { unreadable } from './limits.ts';

/** What every provider takes, so that one stored copy serves any model that a session may use. */
export const MAX_SIDE_PX = 2000;
const MAX_BYTES = 3_500_000;
const MAX_MEGAPIXELS = 120;

const MEDIA_TYPES: Record<string, string> = { png: 'image/png', jpg: 'image/jpeg' };

export interface Picture {
  mediaType: string;
  bytes: Uint8Array;
}

/** An upright PNG or JPEG within the limits. One that is so already keeps its bytes. */
export async function fitForModels(bytes: Uint8Array): Promise<Picture> {
  // From the header, since a small file can unpack to gigabytes.
  const { type = '', width, height, orientation = 1 } = imageMeta(bytes);
  if (!['png', 'jpg', 'gif', 'webp', 'bmp'].includes(type)) {
    throw unreadable(`is a ${type.toUpperCase()} image, which cannot be shown. Save it as PNG or JPEG.`);
  }
  if (width * height > MAX_MEGAPIXELS * 1e6) {
    throw unreadable(`is too large: ${width} × ${height} is over ${MAX_MEGAPIXELS} million pixels.`);
  }
  // Decoded even when it fits: a provider would refuse a damaged one in every later request.
  const image = await loadImage(bytes);
  const scale = Math.min(1, MAX_SIDE_PX / Math.max(image.width, image.height));
  const mediaType = MEDIA_TYPES[type];
  if (mediaType && scale === 1 && orientation === 1 && bytes.length <= MAX_BYTES) return { mediaType, bytes };
  const canvas = createCanvas(Math.ceil(image.width * scale - 0.01), Math.ceil(image.height * scale - 0.01));
  const context = Object.assign(canvas.getContext('2d'), { fillStyle: 'white', imageSmoothingQuality: 'high' });
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  return pictureOf(canvas);
}

export function pictureOf(canvas: Canvas, quality = 85): Picture {
  const bytes = canvas.encodeSync('jpeg', quality);
  return bytes.length > MAX_BYTES ? pictureOf(canvas, quality >> 1) : { mediaType: 'image/jpeg', bytes };
}
