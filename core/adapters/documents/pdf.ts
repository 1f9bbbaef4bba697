import { fileURLToPath } from 'node:url';
import { createCanvas } from '@napi-rs/canvas';
import { getDocument, OPS, type PDFDocumentProxy, type PDFPageProxy, Util } from 'pdfjs-dist/legacy/build/pdf.mjs';
// Once this is loaded, the library parses in the thread that it is in.
import 'pdfjs-dist/legacy/build/pdf.worker.mjs';
import type { Section } from '#core/domain/resources/documents.ts';
import { MAX_SIDE_PX, type Picture, pictureOf } from './images.ts';
import { encrypted } from './limits.ts';
import { layOut, type Phrase } from './page-layout.ts';
import { failsChecksum } from './pdf-checksums.ts';

/** Character maps, fonts and image decoders. The build copies them beside the bundle. */
const RESOURCES = fileURLToPath(
  new URL(import.meta.url.endsWith('.ts') ? '../../../node_modules/pdfjs-dist/' : 'pdfjs/', import.meta.url),
).replaceAll('\\', '/');
/** A scanner's stamp or a page number is not the page's text. */
const MOST_CHARS_OF_A_SCAN = 120;
const PICTURES = new Set([OPS.paintImageXObject, OPS.paintImageMaskXObject, OPS.paintInlineImageXObject]);

/** Left to itself, the library passes over what it cannot parse. So it reads strictly first, and such a page says so. */
export async function readPdf(bytes: Uint8Array): Promise<Section[]> {
  const warning = failsChecksum(bytes) ? ', in a damaged file, so text may be wrong' : '';
  const strictly = (pdf: PDFDocumentProxy): Promise<(Section | undefined)[]> =>
    Array.fromAsync({ length: pdf.numPages }, (_, index) => readPage(pdf, index + 1, warning).catch(() => undefined));
  const sound = await withPdf(bytes, strictly, { stopAtErrors: true });
  if (sound.every((section) => section !== undefined)) return sound;
  return withPdf(bytes, (pdf) =>
    Array.fromAsync(
      sound,
      (section, index) => section ?? readPage(pdf, index + 1, ', damaged, so text may be missing'),
    ),
  );
}

async function readPage(pdf: PDFDocumentProxy, number: number, warning = ''): Promise<Section> {
  const page = await pdf.getPage(number);
  const text = layOut(await phrasesOf(page));
  const isScan = await isPicture(page, text.replaceAll(/\s/g, ''));
  page.cleanup();
  const title = `Page ${number} of ${pdf.numPages}${warning}${isScan ? ': a scan or picture' : ''}`;
  return { title, text, layout: 'columns', ...(isScan && { scannedPage: number }) };
}

export function drawPages(bytes: Uint8Array, numbers: number[]): Promise<Picture[]> {
  return withPdf(bytes, (pdf) => Array.fromAsync(numbers, async (number) => drawPage(await pdf.getPage(number))));
}

async function drawPage(page: PDFPageProxy): Promise<Picture> {
  const { width, height } = page.getViewport({ scale: 1 });
  const viewport = page.getViewport({ scale: MAX_SIDE_PX / Math.max(width, height) });
  const canvas = createCanvas(Math.round(viewport.width) || 1, Math.round(viewport.height) || 1);
  await page.render({ canvas: canvas as never, viewport }).promise;
  page.cleanup();
  return pictureOf(canvas);
}

async function withPdf<T>(
  bytes: Uint8Array,
  read: (pdf: PDFDocumentProxy) => Promise<T>,
  { stopAtErrors = false } = {},
): Promise<T> {
  const task = getDocument({
    data: new Uint8Array(bytes),
    cMapUrl: `${RESOURCES}cmaps/`,
    standardFontDataUrl: `${RESOURCES}standard_fonts/`,
    wasmUrl: `${RESOURCES}wasm/`,
    verbosity: 0,
    stopAtErrors,
  });
  try {
    return await read(await task.promise);
  } catch (error) {
    throw (error as Error).name === 'PasswordException' ? encrypted() : error;
  } finally {
    await task.destroy();
  }
}

/** The page's text and what was typed into its form or onto it, placed as a reader sees them. */
async function phrasesOf(page: PDFPageProxy): Promise<Phrase[]> {
  const viewport = page.getViewport({ scale: 1 });
  const printed = (await page.getTextContent()).items.flatMap((item): Phrase[] => {
    if (!('str' in item) || item.str.trim() === '') return [];
    const [a = 0, b = 0, c = 0, d = 0, x = 0, y = 0] = Util.transform(viewport.transform, item.transform);
    return [{ text: item.str, x, y, width: item.width, size: Math.hypot(c, d), angle: Math.atan2(b, a) }];
  });
  const typed = (await page.getAnnotations()).flatMap((field): Phrase[] => {
    const isTicked = field.fieldValue === (field.exportValue ?? field.buttonValue);
    const value = field.checkBox || field.radioButton ? (isTicked ? '☒' : '☐') : field.fieldValue;
    const text = [value ?? field.contentsObj?.str ?? []].flat().join(', ').replaceAll(/\s+/g, ' ');
    if (text === '' || field.hidden || ['Link', 'Popup'].includes(field.subtype)) return [];
    const [x, y] = viewport.convertToViewportPoint(field.rect[0], field.rect[1] + 3);
    return [{ text, x, y, width: text.length * 5, size: 10, angle: 0 }];
  });
  return [...printed, ...typed];
}

async function isPicture(page: PDFPageProxy, letters: string): Promise<boolean> {
  // A font that does not say which letters it draws gives codes that mean nothing.
  if ((letters.match(/[\p{Cc}\p{Co}\uFFFD]/gu)?.length ?? 0) > letters.length / 4) return true;
  if (letters.length > MOST_CHARS_OF_A_SCAN) return false;
  const { fnArray } = await page.getOperatorList();
  // Letters that were turned into outlines are a picture too.
  return fnArray.some((operator) => PICTURES.has(operator) || (letters === '' && operator === OPS.constructPath));
}
