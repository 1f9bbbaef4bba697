import { extname } from 'node:path';
import { headerIndex, isFilled, readCsv, SAMPLE_ROWS } from '#core/domain/basics/csv.ts';
import { codeOf, messageOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { isObject, type Json, type JsonObject, nestsTooDeep, parseJson } from '#core/domain/basics/json.ts';
import { decodeText, encodingOf } from '#core/domain/basics/text.ts';
import { nameFromHeading } from '#core/domain/workflow/cells.ts';
import type { Scope } from '#core/platform/scope.ts';
import { readWith } from './documents.ts';
import { unreadable } from './limits.ts';

const TOTAL = /^(grand )?(totals?|sum):?$/i;
const MAX_COLUMNS = 1000;
/** The unit separator, which no text has. */
const NO_DELIMITER = '\u001F';

export interface Table {
  columns: string[];
  /** `number` is the row's place in the file, from 1. `cells` go by column, and leave out the empty ones. */
  rows: { number: number; cells: JsonObject }[];
  /** What was passed over, in sentences for the user. */
  notes: string[];
  /** It may come from a country where `1.234` is over a thousand. */
  mayGroupByDots: boolean;
}

export interface RowOptions {
  /** Variable names that the header is likely to have, which tell it from a title. */
  expected?: readonly string[];
  sheet?: string;
  encoding?: string;
}

/** The rows of a CSV, TSV, Excel or JSON Lines file. Only the last has cells that are not text. Throws `usage`. */
export async function readRows(
  scope: Scope,
  { name, content }: { name: string; content: Uint8Array },
  options: RowOptions = {},
): Promise<Table> {
  try {
    const table = await tableIn(scope, extname(name).slice(1).toLowerCase(), content, options);
    if (table.rows.length === 0) throw unreadable('has no rows. It needs a header, and a row below it.');
    return table;
  } catch (error) {
    if (codeOf(error) !== 'unreadable-document') throw error;
    throw new SignalboxError('usage', `${name} ${messageOf(error)}`);
  }
}

async function tableIn(scope: Scope, format: string, bytes: Uint8Array, options: RowOptions): Promise<Table> {
  if (format === 'jsonl' || format === 'ndjson') return jsonLines(textOf(bytes, options));
  if (['csv', 'tsv', 'txt'].includes(format)) return csvTable(textOf(bytes, options), options);
  if (format !== 'xlsx' && format !== 'xls') throw unreadable('is not a .csv, .tsv, .xlsx, .xls or .jsonl file.');

  const sheets = await readWith(scope, 'sheets', { format, bytes, asData: true });
  const filled = sheets.filter(({ isHidden, rows }) => !isHidden && rows.length > 0);
  const sheet =
    options.sheet === undefined
      ? (filled.find(({ rows }) => rows.slice(0, SAMPLE_ROWS).some((row) => matches(row, options))) ?? filled[0])
      : sheets.find(({ name }) => name === options.sheet);
  const names = filled.map(({ name }) => `"${name}"`).join(', ');
  if (!sheet) throw unreadable(options.sheet ? `has no sheet "${options.sheet}". It has ${names}.` : 'is empty.');
  const table = tableOf(sheet.rows, options);
  if (filled.length > 1 && !options.sheet) table.notes.unshift(`Of the sheets ${names}, only "${sheet.name}" is read.`);
  return table;
}

function textOf(bytes: Uint8Array, { encoding }: RowOptions): string {
  try {
    return decodeText(bytes, encodingOf(bytes, encoding));
  } catch {
    throw unreadable(
      `is not ${encoding ?? 'UTF-8'} text. Save it as "CSV UTF-8" or as .xlsx, or name its encoding, such as windows-1252.`,
    );
  }
}

/** Throws `unreadable-document`, with a message that goes on from the file's name. */
export function csvTable(text: string, options: RowOptions): Table {
  let csv = readCsv(text);
  // With one column, a comma or a semicolon is part of the text.
  if (csv.cells[findHeader(csv.cells, options)]?.length === 1) csv = readCsv(text, NO_DELIMITER);
  if (csv.unclosedRow) throw unreadable(`has a quotation mark in row ${csv.unclosedRow} that is not closed properly.`);
  const hasDecimalComma = csv.cells.some((row) => row.some((cell) => /^-?[\d.]+,\d\d?$/.test(cell)));
  return { ...tableOf(csv.cells, options), mayGroupByDots: csv.delimiter === ';' || hasDecimalComma };
}

function matches(row: string[], { expected = [] }: RowOptions): number {
  return row.filter((cell) => expected.includes(nameFromHeading(cell))).length;
}

function findHeader(grid: string[][], options: RowOptions): number {
  const filled = grid.filter((row) => row.some(isFilled));
  const header = filled
    .slice(0, SAMPLE_ROWS)
    .reduce((best, row) => (matches(row, options) > matches(best, options) ? row : best), filled[headerIndex(filled)]!);
  return grid.indexOf(header);
}

function tableOf(grid: string[][], options: RowOptions): Table {
  const start = findHeader(grid, options);
  const header = (grid[start] ?? []).map((cell) => cell.trim());
  const columns = checked(header.filter(Boolean));
  const notes = grid.slice(0, Math.max(0, start)).some((row) => row.some(isFilled))
    ? [`Row ${start + 1} is the header. What stands above it is left out.`]
    : [];
  const rows: Table['rows'] = [];
  for (const [index, row] of grid.entries()) {
    const number = index + 1;
    // A report repeats its header on each page.
    if (index <= start || !row.some(isFilled) || header.every((name, at) => name === (row[at] ?? '').trim())) continue;
    const stray = row.findIndex((cell, at) => isFilled(cell) && !header[at]);
    if (stray >= 0) {
      throw unreadable(
        `has "${row[stray]?.slice(0, 40)}" in row ${number}, column ${stray + 1}, which has no heading. Name the column, or put a value that holds the separator in quotation marks.`,
      );
    }
    const cells = row.flatMap((cell, at) => (isFilled(cell) ? [[header[at], cell.trim()]] : []));
    rows.push({ number, cells: Object.fromEntries(cells) });
  }
  const last = rows.at(-1);
  const [label, ...sums] = Object.values(last?.cells ?? {}).map(String);
  if (TOTAL.test(label ?? '') && sums.length > 0 && !sums.some((sum) => /\p{L}/u.test(sum)))
    notes.push(`Row ${rows.pop()?.number} holds totals, and is left out.`);
  return { columns, rows, notes, mayGroupByDots: false };
}

function jsonLines(text: string): Table {
  const rows = text.split(/\r\n?|\n/).flatMap((line, index) => {
    if (!isFilled(line)) return [];
    const cells = Object.entries(objectOn(line, index + 1)).filter(([, value]) => value !== null);
    return { number: index + 1, cells: Object.fromEntries(cells) };
  });
  const columns = checked([...new Set(rows.flatMap(({ cells }) => Object.keys(cells)))]);
  return { columns, rows, notes: [], mayGroupByDots: false };
}

function objectOn(line: string, number: number): JsonObject {
  let value: Json;
  try {
    value = parseJson(line);
  } catch (error) {
    throw unreadable(`has no JSON on line ${number}: ${messageOf(error)}.`);
  }
  if (nestsTooDeep(value)) throw unreadable(`nests too deeply on line ${number}.`);
  if (isObject(value)) return value;
  throw unreadable(`needs an object on each line, such as {"order": 7}. Line ${number} is something else.`);
}

function checked(columns: string[]): string[] {
  if (columns.length > MAX_COLUMNS) throw unreadable(`has over ${MAX_COLUMNS} columns.`);
  const repeated = columns.find((name, index) => columns.indexOf(name) < index);
  if (repeated) throw unreadable(`has two columns named "${repeated}". Rename one.`);
  return columns;
}
