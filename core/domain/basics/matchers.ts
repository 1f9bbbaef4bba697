import { isObject, jsonAsText, type Json } from './json.ts';

/** The regular expression that a string shaped `/pattern/flags` stands for. Throws when it is malformed. */
export function regexOf(token: string): RegExp | undefined {
  const [, pattern, flags] = /^\/(.*)\/([a-z]*)$/.exec(token) ?? [];
  return pattern === undefined ? undefined : new RegExp(pattern, flags);
}

/** A case's matcher: mappings match on the keys that they name, lists by position, the rest by regex or equality. */
export function matches(expected: Json, actual: Json | undefined): boolean {
  if (actual === undefined) return false;
  if (Array.isArray(expected)) {
    return (
      Array.isArray(actual) &&
      actual.length === expected.length &&
      expected.every((item, i) => matches(item, actual[i]))
    );
  }
  if (isObject(expected)) {
    return (
      isObject(actual) &&
      Object.entries(expected).every(([key, item]) => Object.hasOwn(actual, key) && matches(item, actual[key]))
    );
  }
  const regex = typeof expected === 'string' ? regexOf(expected) : undefined;
  return regex ? regex.test(jsonAsText(actual)) : expected === actual;
}
