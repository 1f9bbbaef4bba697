import { encodingOf } from '#core/domain/basics/text.ts';
import { documentFormatOf } from '#core/domain/resources/documents.ts';

export type Format = 'markdown' | 'json' | 'table' | 'text' | 'image' | 'pdf' | 'document';

/** In characters. Laying out more Markdown at once would stall the window. */
export const MARKDOWN_AT_FIRST = 12_000;

const IMAGE_TYPES = new Map([
  ['png', 'image/png'],
  ['jpg', 'image/jpeg'],
  ['jpeg', 'image/jpeg'],
  ['gif', 'image/gif'],
  ['webp', 'image/webp'],
  ['avif', 'image/avif'],
  ['bmp', 'image/bmp'],
  ['svg', 'image/svg+xml'],
]);

const FORMATS = new Map<string, Format>([
  ['md', 'markdown'],
  ['markdown', 'markdown'],
  ['json', 'json'],
  ['csv', 'table'],
  ['tsv', 'table'],
  ['pdf', 'pdf'],
]);

function extensionOf(path: string): string {
  return /\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? '';
}

export function imageTypeOf(path: string): string | undefined {
  return IMAGE_TYPES.get(extensionOf(path));
}

export function formatOf(path: string): Format {
  return imageTypeOf(path)
    ? 'image'
    : (FORMATS.get(extensionOf(path)) ?? (documentFormatOf(path) ? 'document' : 'text'));
}

/** Whether the start of such a file can be shown without the rest. */
export function isText(format: Format): boolean {
  return format !== 'image' && format !== 'pdf' && format !== 'document';
}

/** A character that the end of a partial read has cut in two is left out. */
export function textOf(bytes: Uint8Array, isPartial: boolean): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes, { stream: isPartial });
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}
