import { diffArrays } from 'diff';
import Papa from 'papaparse';

export interface Sheet {
  /** The lines above the header, such as a title. */
  captions: string[];
  header: string[];
  rows: string[][];
  /** For each column, whether it holds figures alone. */
  numeric: boolean[];
  /** Why the table may not be what the file meant. */
  problem?: string;
}

const DELIMITERS = ['\t', ';', ',', '|'];
const SAMPLE_ROWS = 50;
const COMPARE_MS = 200;
const FIGURE = /^[-−+(]?\p{Sc}?\s?-?\d[\d.,'\s]*(%|\p{Sc}|\))?$/u;

/** CSV as spreadsheets save it. Cells stay the text that they are: nothing is converted, and no formula is worked out. */
export function sheetOf(source: string, isPartial: boolean): Sheet {
  const [hint = '', declared] = /^"?sep=(.)"?[\r\n]+/i.exec(source) ?? [];
  const text = source.slice(hint.length).replaceAll(/\r\n?/g, '\n');
  const { data, errors } = Papa.parse<string[]>(text, { delimiter: declared ?? delimiterOf(text), newline: '\n' });
  if (isPartial) data.pop();
  const lines = data.filter((cells) => cells.some(isFilled));
  const width = lines.reduce((widest, cells) => Math.max(widest, cells.findLastIndex(isFilled) + 1), 0);
  // A header may leave columns unnamed, but a caption stays at the left.
  const isWide = (cells: string[]): boolean =>
    cells.filter(isFilled).length > 1 && cells.findLastIndex(isFilled) + 1 > width / 2;
  const start = Math.max(0, lines.slice(0, SAMPLE_ROWS).findIndex(isWide));
  const [header = [], ...rows] = lines.slice(start);
  const columns = Array.from({ length: width }, (_, column) => column);
  const sample = rows.slice(0, SAMPLE_ROWS);
  const fault = errors.find(({ type, row = 0 }) => type === 'Quotes' && row < data.length);
  const isRagged = rows.some((cells) => cells.findLastIndex(isFilled) >= header.length);
  return {
    captions: lines.slice(0, start).map((cells) => cells.filter(isFilled).join(' · ')),
    header: columns.map((column) => header[column] ?? ''),
    rows,
    numeric: columns.map((column) => {
      const cells = sample.map((row) => row[column]?.trim() ?? '').filter(Boolean);
      return cells.length > 0 && cells.every((cell) => FIGURE.test(cell));
    }),
    problem: fault
      ? `Row ${(fault.row ?? 0) + 1} has a quotation mark that is not closed properly.`
      : isRagged
        ? 'Some rows have more cells than the header, so a value may stand under the wrong heading.'
        : undefined,
  };
}

/** A row that was edited has both sides; one that was removed or added, one. */
export interface RowChange {
  before?: string[];
  after?: string[];
}

/** Nothing when the two are too different to align in time. */
export function changedRows(before: string[][], after: string[][]): RowChange[] | undefined {
  const [from = [], to = []] = [before, after].map((rows) => rows.map((cells) => JSON.stringify(cells)));
  const runs = diffArrays(from, to, { timeout: COMPARE_MS });
  return runs?.flatMap(({ added, removed, value }, index): RowChange[] => {
    if (!added && !removed) return [];
    const other = runs[removed ? index + 1 : index - 1];
    const isEdit = other && (other.added || other.removed) && other.value.length === value.length;
    return value.flatMap((row, place): RowChange[] => {
      if (added) return isEdit ? [] : [{ after: JSON.parse(row) }];
      return [{ before: JSON.parse(row), after: isEdit ? JSON.parse(other.value[place] ?? '') : undefined }];
    });
  });
}

function isFilled(cell: string): boolean {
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
