import { isObject, type Json, type JsonObject } from '#core/domain/basics/json.ts';
import { type Report, rules, table } from './values.ts';

const MAX_SCHEMA_BYTES = 8 * 1024 * 1024;
/** Each takes some 40 KB to compile. */
const MAX_SCHEMA_TABLES = 5000;
const RESERVED = new Set(
  'verdict reference reusedFrom executionProvenance attemptId provider model stdout stderr durationMs exitCode'.split(
    ' ',
  ),
);

const anySchema = table
  .refine((schema) => Buffer.byteLength(JSON.stringify(schema)) <= MAX_SCHEMA_BYTES, 'A schema may be at most 8 MiB.')
  .refine((schema) => tablesIn(schema) <= MAX_SCHEMA_TABLES, 'A schema may hold at most 5,000 tables.');

function tablesIn(value: Json): number {
  if (typeof value !== 'object' || value === null) return 0;
  return Object.values(value).reduce((sum: number, item) => sum + tablesIn(item), Number(isObject(value)));
}

/** A tool's `input_schema`. */
export const inputSchema = anySchema.refine((schema) => schema.type === 'object', {
  path: ['type'],
  error: 'An input schema needs type = "object".',
});

/** A `pass_schema` or `fail_schema`: the owner's fields of a result, which is always a closed object. */
export const resultSchema = anySchema.check(
  rules((schema: JsonObject, report) => {
    checkClosedObject(schema, report);
    for (const keyword of ['allOf', 'anyOf', 'oneOf', 'not']) {
      if (keyword in schema)
        report([keyword], `A result cannot use ${keyword} at its top level. Use it inside a field.`);
    }
    const reserved = (name: string): string => `"${name}" is a reserved name. Give the field another one.`;
    for (const name of Object.keys(propertiesOf(schema))) {
      if (RESERVED.has(name)) report(['properties', name], reserved(name));
    }
    for (const [index, name] of requiredOf(schema).entries()) {
      if (typeof name === 'string' && RESERVED.has(name)) report(['required', index], reserved(name));
    }
  }),
);

function checkClosedObject(schema: JsonObject, report: Report): void {
  if ((schema.type ?? 'object') !== 'object') report(['type'], 'The type must be "object".');
  if ((schema.additionalProperties ?? false) !== false) {
    report(['additionalProperties'], 'This must be false. Declare each field under properties.');
  }
}

function propertiesOf(schema: JsonObject): JsonObject {
  return isObject(schema.properties) ? schema.properties : {};
}

function requiredOf(schema: JsonObject): Json[] {
  return Array.isArray(schema.required) ? schema.required : [];
}

const TEXT = ['type', 'minLength', 'maxLength'];
const NUMBER = ['type', 'minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'];
const SCALARS = 'a string, an integer, a number, a boolean, an enum of strings or a const';

/** Refuses whatever a person could not enter in the form that is built from a Human result schema. */
export function checkFormSchema(schema: JsonObject, report: Report): void {
  checkForm(schema, report, false);
}

function checkForm(schema: JsonObject, report: Report, inGroup: boolean): void {
  allowOnly(schema, ['type', 'properties', 'required', 'additionalProperties'], report);
  const properties = propertiesOf(schema);
  for (const [index, name] of requiredOf(schema).entries()) {
    if (typeof name !== 'string' || !Object.hasOwn(properties, name)) {
      report(['required', index], `${JSON.stringify(name)} is required, but is not declared under properties.`);
    }
  }
  for (const [name, field] of Object.entries(properties)) {
    checkField(isObject(field) ? field : {}, below(['properties', name], report), inGroup);
  }
}

function checkField(field: JsonObject, report: Report, inGroup: boolean): void {
  if ('const' in field) {
    allowOnly(field, ['const', 'type'], report);
  } else if ('enum' in field) {
    allowOnly(field, ['enum', 'type'], report);
    const choices = Array.isArray(field.enum) ? field.enum : [];
    const strings = choices.length > 0 && choices.every((choice) => typeof choice === 'string');
    if (!strings || (field.type ?? 'string') !== 'string') report(['enum'], 'A form offers only an enum of strings.');
  } else if (field.type === 'string') {
    allowOnly(field, TEXT, report);
  } else if (field.type === 'integer' || field.type === 'number') {
    allowOnly(field, NUMBER, report);
  } else if (field.type === 'boolean') {
    allowOnly(field, ['type'], report);
  } else if (field.type === 'array' && !inGroup) {
    allowOnly(field, ['type', 'items', 'minItems', 'maxItems'], report);
    checkItems(isObject(field.items) ? field.items : {}, below(['items'], report));
  } else {
    const lists = inGroup ? '' : ', or an array of strings or of objects with such fields';
    report([], `A person cannot enter this in a form. Use ${SCALARS}${lists}.`);
  }
}

function checkItems(items: JsonObject, report: Report): void {
  if (items.type === 'string') {
    allowOnly(items, TEXT, report);
  } else if (items.type === 'object') {
    checkClosedObject(items, report);
    checkForm(items, report, true);
  } else {
    report([], 'A person cannot enter this in a form. Give the items type = "string" or type = "object".');
  }
}

function allowOnly(schema: JsonObject, keywords: string[], report: Report): void {
  const allowed = [...keywords, 'title', 'description', '$comment'];
  for (const keyword of Object.keys(schema)) {
    if (!allowed.includes(keyword)) {
      report([keyword], `A form cannot use "${keyword}" here. Allowed: ${allowed.join(', ')}.`);
    }
  }
}

export function below(prefix: PropertyKey[], report: Report): Report {
  return (path, message) => report([...prefix, ...path], message);
}
