import { RE2JS } from 're2js';

/** A piece of a pattern: a group's opening, a count, an escape, a class or one character. */
const TOKEN =
  /\(\?<[^>]*>|\(\?[a-z-]*:|\{[\d,]+\}|\\ud[89ab]..\\ud[c-f]..|\\[pu]\{[^}]*\}|\\u....|\\x..|\\c.|\\.|\[(?:\\.|[^\]\\])*\]|./gisu;

/**
 * Whether `text` holds a match of a JavaScript regular expression with the `u` flag, found in time linear in the text.
 * RE2 reads `.`, `\s` and many escapes differently, so it is given each as the list of this text's characters that
 * JavaScript accepts there.
 */
export function matchesPattern(pattern: string, text: string): boolean {
  const alphabet = [...new Set(text)];
  const translated = pattern.replace(TOKEN, (token) => {
    if (token.startsWith('(?<')) return '(?:';
    if (!/^(\.|\[|\\[^bB])/.test(token)) return token;
    const accepts = new RegExp(token, 'u');
    const members = alphabet.filter((character) => accepts.test(character));
    const listed = members.map((character) => `\\x{${character.codePointAt(0)!.toString(16)}}`).join('');
    return `[${listed || String.raw`^\x00-\x{10ffff}`}]`;
  });
  return RE2JS.compile(translated).matcher(text).find();
}
