import { isObject, jsonAsText, type Json, type JsonObject } from '../basics/json.ts';
import { abridged } from '../basics/text.ts';
import { DOTTED_PATH, readPath, type Variables } from './variables.ts';

/** One `${{path}}`. `path` is as written, less the spaces around it, and may be malformed. */
export interface Reference {
  path: string;
}

export type Resolved<T> = { ok: true; value: T } | { ok: false; reference: string; reason: string };

/** A few bytes that name a long value many times over could fill the memory. */
const MAX_CHARACTERS = 50_000_000;
const MAX_SHOWN_CHARACTERS = 10_000;
const REFERENCE = /(\$?)\$\{\{([^{}]*)\}\}/g;

/** Text as its literal pieces and references, in order. `$${{x}}` is the literal `${{x}}`. No piece is empty. */
export function splitReferences(text: string): (string | Reference)[] {
  const parts: (string | Reference)[] = [];
  let from = 0;
  for (const { 0: whole, 1: escape, 2: path = '', index } of text.matchAll(REFERENCE)) {
    parts.push(text.slice(from, index), escape ? whole.slice(1) : { path: path.trim() });
    from = index + whole.length;
  }
  parts.push(text.slice(from));
  return parts.filter((part) => part !== '');
}

export function referencesIn(text: string): Reference[] {
  return splitReferences(text).filter((part) => typeof part !== 'string');
}

export function variableOf({ path }: Reference): string {
  return path.split('.', 1)[0]!;
}

export function unresolved({ path }: Reference, why: string): Resolved<never> {
  const reference = `\${{${path}}}`;
  return { ok: false, reference, reason: `${reference} does not resolve: ${why}` };
}

function lookUp(reference: Reference, variables: Variables): Resolved<Json> {
  if (!DOTTED_PATH.test(reference.path)) {
    return unresolved(reference, 'it is not a variable name or a dotted path. Write $${{…}} for the literal text');
  }
  const value = readPath(variables, reference.path);
  if (value !== undefined) return { ok: true, value };
  const name = variableOf(reference);
  return unresolved(
    reference,
    Object.hasOwn(variables, name) ? `'${name}' has nothing at that path` : `'${name}' is not set`,
  );
}

/** A reference's value as text. Only a string, number or boolean has one. */
export function resolveReference(reference: Reference, variables: Variables): Resolved<string> {
  const found = lookUp(reference, variables);
  if (!found.ok) return found;
  if (typeof found.value === 'object') return unresolved(reference, 'its value is not a string, number or boolean');
  return { ok: true, value: String(found.value) };
}

/** What a person is shown for each reference in `text`, by path. A value that is missing or cut short says so. */
export function shownValues(text: string, variables: Variables): Record<string, string> {
  const entries = referencesIn(text).flatMap(({ path }) => {
    if (!DOTTED_PATH.test(path)) return [];
    const value = readPath(variables, path);
    const shown = typeof value === 'string' ? value : (JSON.stringify(value) ?? `(${path} is not set)`);
    const rest = shown.length - MAX_SHOWN_CHARACTERS;
    return [[path, rest > 0 ? `${abridged(shown, MAX_SHOWN_CHARACTERS)} (and ${rest} more characters)` : shown]];
  });
  return Object.fromEntries(entries);
}

/** Puts in the texts that `shownValues` gave. Any other reference stays as it is written. */
export function fillIn(text: string, values: Readonly<Record<string, string>>): string {
  return text.replaceAll(REFERENCE, (whole, escape: string, path: string) => {
    if (escape) return whole.slice(1);
    return Object.hasOwn(values, path.trim()) ? values[path.trim()]! : whole;
  });
}

function tooLong(reference: Reference): Resolved<never> {
  return unresolved(reference, `with it the text would pass the limit of ${MAX_CHARACTERS} characters`);
}

/** Substitutes in one pass: a value that itself looks like a reference stays as it is. */
export function substituteText(text: string, variables: Variables, room: number = MAX_CHARACTERS): Resolved<string> {
  let value = '';
  for (const part of splitReferences(text)) {
    const piece: Resolved<string> =
      typeof part === 'string' ? { ok: true, value: part } : resolveReference(part, variables);
    if (!piece.ok) return piece;
    value += piece.value;
    if (typeof part !== 'string' && value.length > room) return tooLong(part);
  }
  return { ok: true, value };
}

/**
 * Substitutes in every string of a call's arguments, at any depth. With `keepTypes`, the form for
 * sub-workflows, a string that is one reference and nothing else becomes the value itself.
 */
export function substituteArguments(
  args: JsonObject,
  variables: Variables,
  { keepTypes = false }: { keepTypes?: boolean } = {},
): Resolved<JsonObject> {
  let failure: Resolved<never> | undefined;
  let room = MAX_CHARACTERS;

  function whole(reference: Reference): Resolved<Json> {
    const found = lookUp(reference, variables);
    return found.ok && JSON.stringify(found.value).length > room ? tooLong(reference) : found;
  }

  function substitute(value: Json): Json {
    if (Array.isArray(value)) return value.map(substitute);
    if (isObject(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, substitute(item)]));
    if (failure || typeof value !== 'string' || !value.includes('${{')) return value;
    const [first, second] = keepTypes ? splitReferences(value) : [];
    const result = typeof first === 'object' && !second ? whole(first) : substituteText(value, variables, room);
    if (!result.ok) {
      failure = result;
      return value;
    }
    room -= jsonAsText(result.value).length;
    return result.value;
  }

  const value = substitute(args) as JsonObject;
  return failure ?? { ok: true, value };
}
