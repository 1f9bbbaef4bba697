export const DOCUMENT_FORMATS = ['pdf', 'docx', 'xlsx', 'xls', 'pptx', 'eml'] as const;
export type DocumentFormat = (typeof DOCUMENT_FORMATS)[number];

/** A page, sheet, slide or other part of a document. */
export interface Section {
  /** Such as `Page 2 of 3`. The body of a letter or an email has none. */
  title?: string;
  text: string;
  /** A sheet is CSV, and spaces hold a page's columns in place. Otherwise a line is a paragraph, or a row as `| a | b |`. */
  layout?: 'csv' | 'columns';
  /** The number of a PDF's page that is mostly a picture. */
  scannedPage?: number;
}

const FORMATS = new Map<string, DocumentFormat>([
  ...DOCUMENT_FORMATS.map((format) => [format, format] as const),
  ['docm', 'docx'],
  ['xlsm', 'xlsx'],
  ['pptm', 'pptx'],
]);

export function documentFormatOf(path: string): DocumentFormat | undefined {
  return FORMATS.get(/\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? '');
}

/** A section as `read_file` gives it: under its title, with a line end after every line. */
export function textOfSection({ title, text }: Section): string {
  return `${title ? `[${title}]\n` : ''}${text && `${text}\n`}`;
}

export function textOfDocument(sections: readonly Section[]): string {
  return sections.map(textOfSection).join('');
}
