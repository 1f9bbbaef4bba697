import { isNumber, isObject, type Json, type JsonObject } from '#core/domain/basics/json.ts';
import { magnitude, TYPES } from '#core/domain/workflow/value-types.ts';
import { formatCount } from '../format.ts';

/** The part of JSON Schema that trigger signatures and sign-off results use. */
export interface Schema {
  type?: string;
  title?: string;
  description?: string;
  format?: string;
  const?: Json;
  default?: Json;
  enum?: string[];
  enumNames?: string[];
  contentMediaType?: string;
  minLength?: number;
  maxLength?: number;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
  multipleOf?: number;
  formatMinimum?: string;
  formatMaximum?: string;
  items?: Schema;
  minItems?: number;
  maxItems?: number;
  properties?: Record<string, Schema>;
  required?: string[];
  'x-accept'?: string[];
  'x-maxSize'?: number;
}

/** What is wrong with a value, by the dotted path of each field at fault, as in `findings.0.line`. */
export type Issues = Record<string, string | undefined>;

export function pathTo(parent: string, key: string | number): string {
  return parent === '' ? String(key) : `${parent}.${key}`;
}

export function memberOf(object: Json | undefined, name: string): Json | undefined {
  return isObject(object) && Object.hasOwn(object, name) ? object[name] : undefined;
}

/** The value of an untouched form: its constants and defaults, and an empty list for each that is required. */
export function initialValue(schema: Schema | JsonObject): JsonObject {
  const { properties = {}, required = [] } = schema as Schema;
  return Object.fromEntries(
    Object.entries(properties).flatMap(([name, property]): [string, Json][] => {
      if (property.const !== undefined) return [[name, property.const]];
      if (property.default !== undefined) return [[name, property.default]];
      return property.type === 'array' && property.items && required.includes(name) ? [[name, []]] : [];
    }),
  );
}

/** Empty when the value may be sent. The core has the last word, and alone checks `pattern` and string formats. */
export function schemaIssues(schema: Schema | JsonObject, value: JsonObject): Issues {
  return Object.fromEntries(issuesAt(schema as Schema, value, ''));
}

function issuesAt(schema: Schema, value: Json, path: string): [string, string][] {
  const expected = unmet(schema, value);
  if (expected) return [[path, expected]];
  const { items, properties = {}, required = [] } = schema;
  if (Array.isArray(value))
    return items ? value.flatMap((item, index) => issuesAt(items, item, pathTo(path, index))) : [];
  return Object.entries(properties).flatMap(([name, property]): [string, string][] => {
    const member = memberOf(value, name);
    if (member !== undefined) return issuesAt(property, member, pathTo(path, name));
    return required.includes(name) ? [[pathTo(path, name), 'This is required.']] : [];
  });
}

function unmet(schema: Schema, value: Json): string | undefined {
  const typeName = [schema.format, schema.type].find((name) => name !== undefined && Object.hasOwn(TYPES, name));
  const type = typeName && TYPES[typeName as keyof typeof TYPES];
  if (type && !type.conforms(value)) {
    return `Enter ${type.noun}${schema.type === 'object' || schema.type === 'array' ? ' as JSON' : ''}.`;
  }
  if (schema.enum && !schema.enum.includes(value as string)) return 'Choose one of the options.';
  if (Array.isArray(value)) return outside(value.length, schema.minItems, schema.maxItems, 'Give', 'item');
  if (isNumber(value)) return unmetByNumber(schema, Number(value));
  if (typeof value !== 'string') return undefined;
  const { formatMinimum: earliest, formatMaximum: latest, 'x-accept': accept } = schema;
  const time = (text: string): number | bigint => magnitude(text, Date.now());
  if (earliest && time(value) < time(earliest)) return `Choose ${earliest} or later.`;
  if (latest && time(value) > time(latest)) return `Choose ${latest} or earlier.`;
  if (accept && !accept.some((end) => value.toLowerCase().endsWith(end.toLowerCase())))
    return `Choose a ${accept.join(' or ')} file.`;
  return outside(Array.from(value).length, schema.minLength, schema.maxLength, 'Enter', 'character');
}

function unmetByNumber(
  { minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf }: Schema,
  value: number,
): string | undefined {
  if (exclusiveMinimum !== undefined && value <= exclusiveMinimum) return `Enter more than ${exclusiveMinimum}.`;
  if (exclusiveMaximum !== undefined && value >= exclusiveMaximum) return `Enter less than ${exclusiveMaximum}.`;
  if (multipleOf && Math.abs(value / multipleOf - Math.round(value / multipleOf)) > 1e-9)
    return `Enter a multiple of ${multipleOf}.`;
  return outside(value, minimum, maximum, 'Enter');
}

function outside(amount: number, least = -Infinity, most = Infinity, verb: string, unit?: string): string | undefined {
  const bound = (limit: number): string => (unit ? formatCount(limit, unit) : String(limit));
  if (amount < least) return `${verb} at least ${bound(least)}.`;
  return amount > most ? `${verb} at most ${bound(most)}.` : undefined;
}
