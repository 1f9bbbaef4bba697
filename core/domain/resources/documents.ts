export type DocumentFormat = 'pdf' | 'docx' | 'xlsx' | 'xls' | 'pptx' | 'eml';

/** A page, sheet, slide or other part of a document. */
export interface Section {
  /** Such as `Page 2 of 3`. The body of a letter or an email has none. */
  title?: string;
  text: string;
  /** Its text is CSV. */
  isSheet?: boolean;
  /** The number of a PDF's page that is mostly a picture. */
  scannedPage?: number;
}

const FORMATS = new Map<string, DocumentFormat>([
  ...(['pdf', 'docx', 'xlsx', 'xls', 'pptx', 'eml'] as const).map((format) => [format, format] as const),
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
