import { isObject, type Json } from '../basics/json.ts';

/** A session's variables, name to value. */
export type Variables = Readonly<Record<string, Json>>;

export const VARIABLE_NAME = /^[a-z][a-z0-9_]*$/;
export const VARIABLE_NAME_RULE = 'start with a lowercase letter and hold only lowercase letters, digits and "_"';

/** A variable's name, then keys and indexes: `order.lines.-1.sku`. */
export const DOTTED_PATH = /^[a-z][a-z0-9_]*(\.[^.\s{}]+)*$/;

/** The runtime sets `trigger`, and `title` labels the session. */
export const RESERVED_VARIABLES: readonly string[] = ['trigger', 'title'];

/** Why `name` cannot name a variable, if it cannot. */
export function variableNameIssue(name: string): string | undefined {
  return VARIABLE_NAME.test(name) ? undefined : `'${name}' is not a variable name: it must ${VARIABLE_NAME_RULE}`;
}

/** Why `value` cannot be a session's title, if it cannot. A title is stored trimmed. */
export function titleIssue(value: Json): string | undefined {
  const title = typeof value === 'string' ? value.trim() : '';
  const fits = title !== '' && title.length <= 200 && !/[\r\n]/.test(title);
  return fits ? undefined : `'title' must be one non-empty line of at most 200 characters`;
}

/** Follows a dotted path: objects by own key, arrays by index only, negative from the end. */
export function readPath(root: Json | Variables | undefined, path: string): Json | undefined {
  let value = root as Json | undefined;
  for (const key of path.split('.')) {
    if (Array.isArray(value)) value = /^-?\d+$/.test(key) ? value.at(Number(key)) : undefined;
    else value = isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  }
  return value;
}
