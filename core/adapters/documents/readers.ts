import type { DocumentFormat, Section } from '#core/domain/resources/documents.ts';
import type { Picture } from './images.ts';
import { MAX_TEXT_CHARS, tooMuchText, unreadable } from './limits.ts';
import type { Sheet } from './spreadsheet.ts';

interface Input {
  bytes: Uint8Array;
}

/** Each library is loaded when its format is first met. */
async function sectionsOf(format: DocumentFormat, bytes: Uint8Array, depth = 0): Promise<Section[]> {
  if (bytes.length === 0) throw unreadable('is empty.');
  switch (format) {
    case 'pdf':
      return (await import('./pdf.ts')).readPdf(bytes);
    case 'docx':
      return (await import('./word.ts')).readWord(bytes);
    case 'pptx':
      return (await import('./slides.ts')).readSlides(bytes);
    case 'xls':
    case 'xlsx':
      return (await import('./spreadsheet.ts')).sheetsAsSections(bytes, format);
    case 'eml':
      if (depth > 5) throw unreadable('is nested too deeply.');
      return (await import('./email.ts')).readEmail(bytes, (...attached) => sectionsOf(...attached, depth + 1));
  }
}

export const readers = {
  async sections({ format, bytes }: Input & { format: DocumentFormat }): Promise<Section[]> {
    const sections = await sectionsOf(format, bytes);
    if (sections.reduce((sum, { text }) => sum + text.length, 0) > MAX_TEXT_CHARS) throw tooMuchText();
    return sections.map(({ title, text, ...rest }) => ({
      ...rest,
      title: title?.replaceAll(/\s+/g, ' '),
      text: text.replaceAll(/\r\n?/g, '\n').replaceAll('\0', '\uFFFD').trimEnd(),
    }));
  },
  sheets: async ({ format, bytes, asData }: Input & { format: 'xls' | 'xlsx'; asData?: boolean }): Promise<Sheet[]> =>
    (await import('./spreadsheet.ts')).readSheets(bytes, format, asData),
  picture: async ({ bytes }: Input): Promise<Picture> => (await import('./images.ts')).fitForModels(bytes),
  pages: async ({ bytes, pages }: Input & { pages: number[] }): Promise<Picture[]> =>
    (await import('./pdf.ts')).drawPages(bytes, pages),
};
