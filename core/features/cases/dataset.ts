import { isFilled, readCsv } from '#core/domain/basics/csv.ts';
import { messageOf } from '#core/domain/basics/errors.ts';
import { isObject, type Json, type JsonObject, parseJson } from '#core/domain/basics/json.ts';
import { didYouMean } from '#core/domain/basics/suggest.ts';
import type { ValueType } from '#core/domain/workflow/spec.ts';
import { TYPES, valueFromText } from '#core/domain/workflow/value-types.ts';

const MAX_ROWS = 10_000;
const PLACEHOLDER = /\$\{\{\s*row\.([^{}]*)\}\}/g;
/** It becomes part of a recording's file name. */
const ROW_ID = /^[\p{L}\p{M}\p{N}_.-]{1,60}$/u;

export interface Row {
  /** Its `id` column, else its number from 1. */
  id: string;
  line: number;
  values: JsonObject;
}

/** What is wrong with a dataset, and where. */
export class DatasetError extends Error {
  readonly line: number;

  constructor(line: number, message: string) {
    super(message);
    this.line = line;
  }
}

type TypeOf = (column: string) => ValueType | undefined;

/** The rows of a CSV or JSONL file. `typeOf` gives the type of a CSV column whose heading names none. */
export function parseDataset(file: string, marked: string, typeOf: TypeOf): Row[] {
  const text = marked.replace(/^\uFEFF/, '');
  const rows = /\.csv$/i.test(file) ? csvRows(text, typeOf) : jsonRows(text);
  if (rows.length === 0) throw new DatasetError(1, 'The dataset has no rows, so its case would show nothing.');
  if (rows.length > MAX_ROWS) throw new DatasetError(1, `A dataset has at most ${MAX_ROWS} rows.`);
  const taken = new Set<string>();
  return rows.map(({ line, values }, index) => {
    const id = asText(values.id ?? index + 1);
    if (!ROW_ID.test(id))
      throw new DatasetError(line, `The id "${id}" must be 1 to 60 letters, digits, "_", "." or "-".`);
    if (taken.has(id.toLowerCase())) throw new DatasetError(line, `An earlier row has the id "${id}" too.`);
    taken.add(id.toLowerCase());
    return { id, line, values };
  });
}

function jsonRows(text: string): Omit<Row, 'id'>[] {
  return text.split('\n').flatMap((written, index) => {
    if (written.trim() === '') return [];
    try {
      const values: Json = parseJson(written);
      if (isObject(values)) return { line: index + 1, values };
      throw new Error('this is another kind of value');
    } catch (error) {
      throw new DatasetError(index + 1, `Each line must be one JSON object: ${messageOf(error)}.`);
    }
  });
}

function csvRows(text: string, typeOf: TypeOf): Omit<Row, 'id'>[] {
  const { cells: data, delimiter, unclosedRow } = readCsv(text);
  let next = 1;
  const records = data.map((cells) => {
    const line = next;
    next += cells.join('').split('\n').length;
    return { line, cells };
  });
  if (unclosedRow) throw new DatasetError(records[unclosedRow - 1]?.line ?? 1, 'A quotation mark is not closed.');
  const [head, ...body] = records.filter(({ cells }) => cells.some(isFilled));
  const columns = (head?.cells ?? []).map((heading) => {
    const [, name = '', type] = new RegExp(`^(.*?)(?::\\s*(${Object.keys(TYPES).join('|')}))?$`, 's').exec(
      heading.trim(),
    )!;
    return { name, type: (type as ValueType | undefined) ?? typeOf(name) };
  });
  const twice = columns.find(({ name }, index) => name && columns.findIndex((other) => other.name === name) < index);
  if (twice) throw new DatasetError(head!.line, `Two columns are called "${twice.name}".`);
  return body.map(({ line, cells }) => {
    if (cells.length !== columns.length) {
      const counts = `This row has ${cells.length} cells, and there are ${columns.length} headings`;
      throw new DatasetError(line, `${counts}. Put a cell that holds "${delimiter}" in double quotes.`);
    }
    const entries = columns.map(({ name, type }, index) => [name, valueFromText(type, cells[index]!)]);
    return { line, values: Object.fromEntries(entries) };
  });
}

/** A case's document with each `${{row.column}}` filled in. One that stands alone keeps its type, and a list joins the list that it is in. */
export function filledWith(row: Row, template: Json): Json {
  const cell = (written: string): Json => {
    const column = written.trimEnd();
    if (Object.hasOwn(row.values, column)) return row.values[column]!;
    throw new DatasetError(row.line, `This row has no "${column}".${didYouMean(column, Object.keys(row.values))}`);
  };
  if (Array.isArray(template))
    return template.flatMap((item) => (typeof item === 'string' ? filledWith(row, item) : [filledWith(row, item)]));
  if (isObject(template))
    return Object.fromEntries(Object.entries(template).map(([key, value]) => [key, filledWith(row, value)]));
  if (typeof template !== 'string') return template;
  const [first] = template.matchAll(PLACEHOLDER);
  if (first?.[0] === template) return cell(first[1]!);
  return template.replaceAll(PLACEHOLDER, (_, column: string) => asText(cell(column)));
}

function asText(value: Json): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}
