import { SignalboxError } from '../basics/errors.ts';
import type { Json } from '../basics/json.ts';
import type { ValueType } from './spec.ts';
import { valueFromText } from './value-types.ts';

const TRUTHS = new Map(Object.entries({ yes: true, y: true, 1: true, no: false, n: false, 0: false }));
const DECIMAL_POINT = /^-?(\d+|[1-9]\d{0,2}([, ']\d{3})+)?(\.\d+)?$/;
const DECIMAL_COMMA = /^-?(\d+|[1-9]\d{0,2}([. ']\d{3})+)?(,\d+)?$/;

/** "Order ID" and "orderId" are `order_id`. Empty for a heading with no Latin letter. */
export function nameFromHeading(heading: string): string {
  const plain = heading.normalize('NFKD').replaceAll(/\p{M}/gu, '');
  const words =
    plain
      .replaceAll(/([a-z])([A-Z])/g, '$1 $2')
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  return words.join('_').replace(/^(?=\d)/, 'column_');
}

/**
 * What a spreadsheet's cell means as a value of this type. One that means none stays text, to be refused as that, and a
 * number that may mean two things throws `invalid-variable`.
 */
export function valueFromCell(type: ValueType | undefined, cell: Json, mayGroupByDots = false): Json {
  if (typeof cell !== 'string') return cell;
  if (type === 'boolean') return TRUTHS.get(cell.toLowerCase()) ?? valueFromText(type, cell);
  if (type === 'date') return isoDate(cell);
  if (type !== 'number' && type !== 'integer') return valueFromText(type, cell);
  const value = valueFromText(type, plainNumber(cell, mayGroupByDots));
  return typeof value === 'string' ? cell : value;
}

function plainNumber(cell: string, mayGroupByDots: boolean): string {
  const text = cell.normalize('NFKC').replace(/^\+/, '').replace('−', '-').replaceAll('’', "'");
  const byPoint = DECIMAL_POINT.test(text) ? text.replaceAll(/[, ']/g, '') : undefined;
  const byComma = DECIMAL_COMMA.test(text) ? text.replaceAll(/[. ']/g, '').replace(',', '.') : undefined;
  if (byPoint && byComma && byPoint !== byComma && (mayGroupByDots || text.includes(','))) {
    throw new SignalboxError(
      'invalid-variable',
      `"${cell}" may mean ${byPoint} or ${byComma}. Write it without a thousands separator or with a fourth decimal, or save the file as .xlsx.`,
    );
  }
  return (byPoint ?? byComma ?? text).replace(/^(-?)0*(?=\d)/, '$1').replace(/^(-?)\./, '$10.');
}

/** Only the forms that have one meaning: 03/04/2026 has two. */
function isoDate(cell: string): string {
  const { year, month, day } =
    (
      /^(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)([ T]00:00(:00)?)?$/.exec(cell) ??
      /^(?<day>\d\d?)\.(?<month>\d\d?)\.(?<year>\d{4})$/.exec(cell)
    )?.groups ?? {};
  return year && month && day ? `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}` : cell;
}
