import { diffArrays } from 'diff';
import { headerIndex, isFilled, readCsv, SAMPLE_ROWS, widthOf } from '#core/domain/basics/csv.ts';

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

const COMPARE_MS = 200;
const FIGURE = /^[-−+(]?\p{Sc}?\s?-?\d[\d.,'\s]*(%|\p{Sc}|\))?$/u;

/** CSV as spreadsheets save it. Cells stay the text that they are: nothing is converted, and no formula is worked out. */
export function sheetOf(source: string, isPartial: boolean): Sheet {
  const { cells: data, unclosedRow } = readCsv(source);
  if (isPartial) data.pop();
  const lines = data.filter((cells) => cells.some(isFilled));
  const width = widthOf(lines);
  const start = headerIndex(lines);
  const [header = [], ...rows] = lines.slice(start);
  const columns = Array.from({ length: width }, (_, column) => column);
  const sample = rows.slice(0, SAMPLE_ROWS);
  const isRagged = rows.some((cells) => cells.findLastIndex(isFilled) >= header.length);
  return {
    captions: lines.slice(0, start).map((cells) => cells.filter(isFilled).join(' · ')),
    header: columns.map((column) => header[column] ?? ''),
    rows,
    numeric: columns.map((column) => {
      const cells = sample.map((row) => row[column]?.trim() ?? '').filter(Boolean);
      return cells.length > 0 && cells.every((cell) => FIGURE.test(cell));
    }),
    problem:
      unclosedRow !== undefined && unclosedRow <= data.length
        ? `Row ${unclosedRow} has a quotation mark that is not closed properly.`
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
