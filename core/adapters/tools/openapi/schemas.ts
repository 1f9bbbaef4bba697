import { isObject, itemsIn, type Json, type JsonObject } from '#core/domain/basics/json.ts';
import { abridged } from '#core/domain/basics/text.ts';
import { type Description, textOf } from './description.ts';

/** A tool's schema is sent with every request to the model, and some that real APIs publish unfold to megabytes. */
const MAX_CHARS = 12_000;
const MAX_DEPTH = 6;
const MAX_NOTE_CHARS = 200;
const KEPT = [
  'type',
  'enum',
  'const',
  'format',
  'default',
  'minimum',
  'maximum',
  'minLength',
  'maxLength',
  'minItems',
  'maxItems',
];

class TooLarge extends Error {}

/** A JSON Schema with no references, unfolded as deep as fits. Below that, only the type is told. */
export function unfolded(description: Description, schema: JsonObject): JsonObject {
  for (let depth = MAX_DEPTH; ; depth--) {
    let room = depth > 1 ? MAX_CHARS : Infinity;
    const unfold = (written: Json | undefined, levels: number): JsonObject => {
      const node = merged(description, written);
      const result: JsonObject = Object.fromEntries(Object.entries(node).filter(([key]) => KEPT.includes(key)));
      if (typeof node.type === 'string' && node.nullable === true && !node.enum) result.type = [node.type, 'null'];
      if (node.description) result.description = shortened(node.description, MAX_NOTE_CHARS);
      room -= JSON.stringify(result).length + 20;
      if (room < 0) throw new TooLarge();
      // Some providers refuse a list that does not say what it holds.
      if (node.type === 'array') result.items = levels < 0 ? {} : unfold(node.items, levels - 1);
      if (levels <= 0) return result;
      const choices = node.anyOf ?? node.oneOf;
      if (Array.isArray(choices)) result.anyOf = choices.map((choice) => unfold(choice, levels - 1));
      if (!isObject(node.properties)) return result;
      const writable = Object.entries(node.properties).filter(([, member]) => !description.resolve(member).readOnly);
      const properties = Object.fromEntries(writable.map(([name, member]) => [name, unfold(member, levels - 1)]));
      const required = itemsIn(node.required).filter((name) => Object.hasOwn(properties, textOf(name)));
      return { type: 'object', ...result, properties, ...(required.length > 0 && { required }) };
    };
    try {
      return unfold(schema, depth + 1);
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
    }
  }
}

/** A schema with the parts of its `allOf` taken in. `seen` ends a schema that includes itself. */
export function merged(description: Description, written: Json | undefined, seen = new Set<Json>()): JsonObject {
  const { allOf, ...own } = description.resolve(written);
  if (!allOf || seen.has(allOf)) return own;
  seen.add(allOf);
  const parts = [...itemsIn(allOf).map((part) => merged(description, part, seen)), own];
  const properties = Object.assign({}, ...parts.map((part) => part.properties));
  const required = [...new Set(parts.flatMap((part) => itemsIn(part.required)))];
  return Object.assign({}, ...parts, Object.keys(properties).length > 0 && { properties, required });
}

export function shortened(value: Json | undefined, maxChars: number): string {
  const text = textOf(value)
    .replace(/<\/?(p|a|code|strong|em|br)\b[^>]*>/g, '')
    .replace(/\s+/g, ' ');
  return abridged(text, maxChars);
}
