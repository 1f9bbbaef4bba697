import { RE2JS } from 're2js';

/** Whether `text` holds a match of a JavaScript regular expression, found in time linear in the text. */
export function matchesPattern(pattern: string, text: string): boolean {
  return RE2JS.compile(RE2JS.translateRegExp(pattern)).matcher(text).find();
}
