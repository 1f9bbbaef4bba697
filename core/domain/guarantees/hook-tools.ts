const COMMENT_LINES = /^[ \t]*(\/\/.*|\/\*[^]*?(\*\/|(?![^])))/gm;
const MEMBER = /\btools\s*\??\.\s*([\w$]+)|\btools\s*\[\s*(?:'([\w-]+)'|"([\w-]+)")\s*\]/g;
const SHORTHAND = /(?<=\{[\w\s,]{0,200})\btools(?=[\w\s,]{0,200}\})/g;

/** A script may spell `read_file` as `readFile`. */
export function lettersOf(name: string): string {
  return name.toLowerCase().replaceAll(/[-_]/g, '');
}

/**
 * The tools that a hook's text calls by name, as `lettersOf` spells them, or nothing when it handles `tools` in any
 * other way. The runtime gives a hook no more than this, so a text that hides a call cannot mislead a proof.
 */
export function toolsNamedBy(source: string): ReadonlySet<string> | undefined {
  const code = source.replace(COMMENT_LINES, '');
  if (/\b(tools|globalThis|eval|Function)\b/.test(code.replace(MEMBER, '').replace(SHORTHAND, ''))) return undefined;
  return new Set([...source.matchAll(MEMBER)].map(([, ...names]) => lettersOf(names.join(''))));
}

/** Whether a hook's text asks for a tool whose name starts so, such as any of one server's. */
export function asksFor(source: string, start: string): boolean {
  const letters = lettersOf(start);
  const named = toolsNamedBy(source);
  if (named) return named.values().some((name) => name.startsWith(letters));
  return new RegExp(`[.'"\`{,]\\s*${RegExp.escape(letters)}`).test(lettersOf(source));
}
