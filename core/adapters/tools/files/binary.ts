import { extname } from 'node:path';

// A list rather than a table of media types, in which `.ts` is a video and `.sql` an application.
const BINARY_EXTENSIONS = new Set(
  `png jpg jpeg gif webp bmp ico tif tiff heic heif avif mp3 wav aac aiff flac ogg m4a mp4 mov avi mpeg mpg webm mkv
  wmv pdf doc docx docm xls xlsx xlsm ppt pptx pptm odt ods odp epub zip gz tgz bz2 xz 7z rar tar jar woff woff2 ttf otf wasm exe dll
  sqlite parquet`.split(/\s+/),
);

export function hasBinaryExtension(path: string): boolean {
  return BINARY_EXTENSIONS.has(extname(path).slice(1).toLowerCase());
}

export function isImage(path: string): boolean {
  return /\.(png|jpe?g|gif|webp|bmp|tiff?|heic|heif|avif)$/i.test(path);
}
