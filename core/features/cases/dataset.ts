import { csvTable } from '#core/adapters/documents/rows.ts';
import { hasCode, messageOf } from '#core/domain/basics/errors.ts';
import {
  isObject,
  jsonAsText,
  nestsTooDeep,
  parseJson,
  textsIn,
  type Json,
  type JsonObject,
} from '#core/domain/basics/json.ts';
import { didYouMean } from '#core/domain/basics/suggest.ts';
import { nameFromHeading, valueFromCell } from '#core/domain/workflow/cells.ts';
import type { ValueType } from '#core/domain/workflow/spec.ts';
import { TYPES } from '#core/domain/workflow/value-types.ts';

const MAX_ROWS = 10_000;
const PLACEHOLDER = /\$\{\{\s*row\.([^{}]*)\}\}/g;
const TYPED_HEADING = new RegExp(`:\\s*(${Object.keys(TYPES).join('|')})$`);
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

/** The rows of a CSV or JSONL file, for the case `template`. `typeOf` gives the type of a CSV column whose heading names none. */
export function parseDataset(file: string, text: string, template: Json, typeOf: TypeOf): Row[] {
  const rows = /\.csv$/i.test(file) ? csvRows(text, template, typeOf) : jsonRows(text);
  if (rows.length === 0) throw new DatasetError(1, 'The dataset has no rows, so its case would show nothing.');
  if (rows.length > MAX_ROWS) throw new DatasetError(1, `A dataset has at most ${MAX_ROWS} rows.`);
  const taken = new Set<string>();
  return rows.map(({ line, values }, index) => {
    const id = jsonAsText(values.id ?? index + 1);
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
      if (nestsTooDeep(values)) throw new Error('this nests too deeply');
      if (isObject(values)) return { line: index + 1, values };
      throw new Error('this is another kind of value');
    } catch (error) {
      throw new DatasetError(index + 1, `Each line must be one JSON object: ${messageOf(error)}.`);
    }
  });
}

/** The table is read as a batch's is. A column goes by its heading, and by the variable that it is named after. */
function csvRows(text: string, template: Json, typeOf: TypeOf): Omit<Row, 'id'>[] {
  const named = textsIn(template).flatMap((each) => Array.from(each.matchAll(PLACEHOLDER), ([, name = '']) => name));
  let line = 1;
  try {
    const { columns, rows, mayGroupByDots } = csvTable(text, { expected: named.map(nameFromHeading) });
    let linesInCells = 0;
    return rows.map(({ number, cells }) => {
      line = number + linesInCells;
      linesInCells += textsIn(cells).join('').split('\n').length - 1;
      const written = columns.map((heading): [string, Json] => {
        const declared = TYPED_HEADING.exec(heading)?.[1];
        const name = heading.replace(TYPED_HEADING, '');
        const type = (declared as ValueType | undefined) ?? typeOf(nameFromHeading(name));
        return [name, Object.hasOwn(cells, heading) ? valueFromCell(type, cells[heading]!, mayGroupByDots) : ''];
      });
      const plain = written.map(([name, value]) => [nameFromHeading(name) || name, value]);
      return { line, values: Object.fromEntries([...plain, ...written]) };
    });
  } catch (error) {
    if (!hasCode(error, ['unreadable-document', 'invalid-variable'])) throw error;
    throw new DatasetError(line, messageOf(error).replace(/^has /, 'The dataset has '));
  }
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
  return template.replaceAll(PLACEHOLDER, (_, column: string) => jsonAsText(cell(column)));
}
