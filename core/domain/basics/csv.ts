import Papa from 'papaparse';

const DELIMITERS = ['\t', ';', ',', '|'];
/** How many rows show what a table is like. */
export const SAMPLE_ROWS = 50;
/** What a spreadsheet may take for a formula, also after white space or in full-width forms. A negative number is none. */
const FORMULA = /^(?!-\d+(\.\d+)?$)([\t\r\n]|\s*[=+\-@＝＋－＠])/;

export interface Csv {
  /** Empty rows too, so that an index is a place in the file. */
  cells: string[][];
  delimiter: string;
  /** The first row, from 1, with a quotation mark that is not closed properly. */
  unclosedRow?: number;
}

/** CSV as spreadsheets save it. Cells stay the text that they are. */
export function readCsv(source: string, given?: string): Csv {
  const [hint = '', declared] = /^"?sep=(.)"?[\r\n]+/i.exec(source) ?? [];
  const text = source.slice(hint.length).replaceAll(/\r\n?/g, '\n');
  const delimiter = given ?? declared ?? delimiterOf(text);
  const { data, errors } = Papa.parse<string[]>(text, { delimiter, newline: '\n' });
  const fault = errors.find(({ type }) => type === 'Quotes');
  return { cells: data, delimiter, unclosedRow: fault && (fault.row ?? 0) + 1 };
}

/** Every cell is quoted, so no other separator can split one, and none is a formula. */
export function csvLines(rows: string[][]): string {
  return `${Papa.unparse(rows, { quotes: true, escapeFormulae: FORMULA })}\r\n`;
}

/** It makes Excel read a file as UTF-8. */
export const BYTE_ORDER_MARK = '\uFEFF';

export function widthOf(rows: readonly string[][]): number {
  return rows.reduce((widest, cells) => Math.max(widest, cells.findLastIndex(isFilled) + 1), 0);
}

/** Which of these filled rows is the header. It may leave columns unnamed, but a title above it stays at the left. */
export function headerIndex(rows: readonly string[][]): number {
  const width = widthOf(rows);
  const isWide = (cells: string[]): boolean => cells.filter(isFilled).length > 1 && widthOf([cells]) > width / 2;
  return Math.max(0, rows.slice(0, SAMPLE_ROWS).findIndex(isWide));
}

export function isFilled(cell: string): boolean {
  return cell.trim() !== '';
}

/**
 * The separator under which most rows have the same number of cells. The parser's own guess goes by the first ten
 * rows' average, which a title or decimal commas lead astray.
 */
function delimiterOf(text: string): string {
  const scores = DELIMITERS.map((delimiter) => {
    const { data } = Papa.parse<string[]>(text, { delimiter, newline: '\n', preview: SAMPLE_ROWS });
    const byWidth = Map.groupBy(
      data.filter((cells) => cells.length > 1),
      (cells) => cells.length,
    );
    // Of two that fit as many rows, the one that finds more columns.
    return Math.max(0, ...[...byWidth].map(([width, rows]) => rows.length + 1 - 1 / width));
  });
  const best = Math.max(...scores);
  return (best > 0 && DELIMITERS[scores.indexOf(best)]) || ',';
}
