import { type CellObject, read, set_cptable, SSF, utils, type WorkBook, type WorkSheet } from '@e965/xlsx';
import * as codePages from '@e965/xlsx/dist/cpexcel';
import { zipSync } from 'fflate';
import Papa from 'papaparse';
import { messageOf } from '#core/domain/basics/errors.ts';
import { decodeText } from '#core/domain/basics/text.ts';
import type { Section } from '#core/domain/resources/documents.ts';
import { encrypted, MAX_TEXT_CHARS, tooMuchText, unreadable } from './limits.ts';
import { isCompoundFile, unpack } from './office.ts';

set_cptable(codePages);

export interface Sheet {
  name: string;
  isHidden: boolean;
  /** From row 1 and column A, so that an index is a place in the sheet. A row ends at its last value. */
  rows: string[][];
}

/**
 * Every cell as Excel shows it. The date whose form depends on the reader's country is given as `2026-03-31`.
 * With `asData`, so is every date, and a number is its whole value, without rounding, grouping or unit.
 */
export function readSheets(bytes: Uint8Array, format: 'xls' | 'xlsx', asData = false): Sheet[] {
  const { SheetNames, Sheets, Workbook } = open(bytes, format);
  const date1904 = Workbook?.WBProps?.date1904;
  const textOf = asData ? (cell: CellObject): string => valueOf(cell, date1904) : shown;
  return SheetNames.map((name, index) => {
    const sheet = Sheets[name];
    if (!sheet) throw new Error(`its sheet "${name}" cannot be read`);
    return { name, isHidden: Boolean(Workbook?.Sheets?.[index]?.Hidden), rows: rowsOf(sheet, textOf) };
  });
}

export function sheetsAsSections(bytes: Uint8Array, format: 'xls' | 'xlsx'): Section[] {
  return readSheets(bytes, format).map(({ name, isHidden, rows }) => {
    const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
    const filled = rows.filter((row, index) => row.length > 0 || rows[index - 1]?.length);
    if (filled.length * width > MAX_TEXT_CHARS) throw tooMuchText();
    const even = filled.map((row) => (row.length > 0 ? row.concat(Array(width - row.length).fill('')) : row));
    return {
      title: `Sheet "${name}"${isHidden ? ', hidden' : ''}`,
      text: Papa.unparse(even, { newline: '\n' }),
      layout: 'csv',
    };
  });
}

function open(bytes: Uint8Array, format: 'xls' | 'xlsx'): WorkBook {
  const options = { dateNF: 'yyyy-mm-dd', cellNF: true, cellHTML: false, sheetStubs: true, raw: true };
  try {
    if (isCompoundFile(bytes)) return read(bytes, options);
    // Packed again as it is, since the library would unpack without a limit.
    if (format === 'xlsx' || (bytes[0] === 0x50 && bytes[1] === 0x4b))
      return read(zipSync(unpack(bytes), { level: 0 }), options);
  } catch (error) {
    throw /password|encrypt/i.test(messageOf(error)) ? encrypted() : error;
  }
  // Many systems export a web page or tab-separated text under this name.
  try {
    return read(decodeText(bytes), { ...options, type: 'string' });
  } catch {
    throw unreadable('is neither a workbook nor UTF-8 text. Open it in Excel, and save it as .xlsx.');
  }
}

/** By the cells that exist: the range that a sheet declares may be the whole grid. */
function rowsOf(sheet: WorkSheet, textOf: (cell: CellObject) => string): string[][] {
  const rows: string[][] = [];
  let room = MAX_TEXT_CHARS;
  for (const address in sheet) {
    const text = address.startsWith('!') ? '' : textOf(sheet[address]);
    if (text === '') continue;
    const { r, c } = utils.decode_cell(address);
    if ((room -= text.length + Math.max(0, r - rows.length) + Math.max(0, c - (rows[r]?.length ?? 0))) < 0)
      throw tooMuchText();
    while (rows.length <= r) rows.push([]);
    const row = rows[r]!;
    while (row.length < c) row.push('');
    row[c] = text;
  }
  return rows;
}

function shown({ t: type, v: value, w: text, z: format = 'General', f: formula }: CellObject): string {
  // Written by a program that works no formulas out.
  if (type === 'z' || value === undefined) return formula ? `=${formula}` : '';
  // A narrow column would show an account number as 1.23457E+11.
  if (type === 'n' && format === 'General')
    return String(Number(Number(value).toPrecision(Number.isInteger(value) ? 17 : 15)));
  return type === 'n' ? (text ?? String(value)).trim() : (text ?? String(value));
}

function valueOf(cell: CellObject, date1904?: boolean): string {
  const format = String(cell.z ?? 'General');
  // Such a format pads a code, as a postcode's 00000 does.
  if (cell.t !== 'n' || /^0[0\\ -]+$/.test(format)) return shown(cell);
  if (!SSF.is_date(format)) return shown({ ...cell, z: 'General' });
  if (Number(cell.v) < 1 || /\[[hms]+\]/i.test(format)) return shown(cell);
  return SSF.format(Number.isInteger(cell.v) ? 'yyyy-mm-dd' : 'yyyy-mm-dd"T"hh:mm:ss', cell.v, { date1904 });
}
