import type { LanguageModelV4FunctionTool } from '@ai-sdk/provider';
import { isObject, itemsIn, parseJson, valueAt, type Json, type JsonObject } from '#core/domain/basics/json.ts';
import { getOrMake } from '#core/domain/basics/maps.ts';
import type { ToolDefinition } from '#core/domain/session/model.ts';
import { sha256 } from '#core/platform/storage/files.ts';

/** What every provider takes. Gemini alone wants a letter or an underscore first. */
const PORTABLE_NAME = /^[A-Za-z_][\w-]{0,63}$/;

/** The name under which a model sees a tool. The hash keeps apart names that differ only in what is replaced. */
export function portableName(name: string): string {
  if (PORTABLE_NAME.test(name)) return name;
  return `_${name.replaceAll(/[^\w-]/g, '_').slice(0, 56)}_${sha256(name).slice(0, 6)}`;
}

const portableSchemas = new WeakMap<JsonObject, JsonObject>();

/** Tools in the form that every provider takes. */
export function toTools(tools: readonly ToolDefinition[]): LanguageModelV4FunctionTool[] {
  return tools.map(({ name, description, inputSchema: given }) => {
    const inputSchema = getOrMake(portableSchemas, given, () => withItems(asPlainObject(given)));
    return { type: 'function', name: portableName(name), description, inputSchema };
  });
}

/**
 * Anthropic and OpenAI want an object with properties at the root, and no combination of schemas there. The result
 * allows all that the original does; the tool itself still checks its arguments.
 */
export function asPlainObject(schema: JsonObject, root: JsonObject = schema, depth = 0): JsonObject {
  const { anyOf, oneOf, allOf, $ref, not: _not, enum: _enum, ...rest } = schema;
  const plain = (parts: Json | undefined): JsonObject[] =>
    Array.isArray(parts) && depth < 4 ? parts.filter(isObject).map((part) => asPlainObject(part, root, depth + 1)) : [];
  const all = [rest, ...plain(allOf), ...plain([referredTo($ref, root)])];
  const choices = [...plain(anyOf), ...plain(oneOf)];
  if (all.length === 1 && choices.length === 0) return { type: 'object', properties: {}, ...rest };

  const forms = Map.groupBy(
    [...all, ...choices].flatMap(({ properties }) => Object.entries(isObject(properties) ? properties : {})),
    ([name]) => name,
  );
  const properties = [...forms].map(([name, found]): [string, Json] => {
    const distinct = [...new Map(found.map(([, form]) => [JSON.stringify(form), form])).values()];
    return [name, distinct.length === 1 ? distinct[0]! : { anyOf: distinct }];
  });
  const ofChoices = choices.map(requiredBy);
  const always = ofChoices[0]?.filter((name) => ofChoices.every((names) => names.includes(name))) ?? [];
  const sets = ofChoices.filter((names) => names.length > always.length).map((names) => `(${names.join(', ')})`);
  const hint = sets.length > 1 && sets.length === choices.length && `Give one of these sets: ${sets.join(' or ')}.`;
  return {
    ...rest,
    ...(hint && { description: typeof rest.description === 'string' ? `${rest.description} ${hint}` : hint }),
    type: 'object',
    properties: Object.fromEntries(properties),
    required: [...new Set([...all.flatMap(requiredBy), ...always])],
  };
}

function requiredBy({ required }: JsonObject): string[] {
  return itemsIn(required).filter((name) => typeof name === 'string');
}

function referredTo(ref: Json | undefined, root: JsonObject): Json {
  if (typeof ref !== 'string' || !ref.startsWith('#/')) return null;
  return valueAt(root, ref.split('/').slice(1)) ?? null;
}

/** OpenAI and Gemini refuse an array whose schema does not mention its items. */
function withItems(schema: JsonObject): JsonObject {
  const text = JSON.stringify(schema, (_key, value: Json) =>
    isObject(value) && value.type === 'array' && value.items === undefined ? { ...value, items: {} } : value,
  );
  return parseJson<JsonObject>(text);
}
