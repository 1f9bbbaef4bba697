import type { Environment } from '#core/platform/environment.ts';

/** A quotation ends only where its line does, so one that is left open takes no other line along. */
const ASSIGNMENT =
  /^[ \t\u00A0]*(?:export[ \t\u00A0]+)?([\w.-]+)[ \t\u00A0]*(?:=|:(?=[ \t\u00A0]))[ \t\u00A0]*(?:(["'`])((?:\\[^]|(?!\2)[^\\])*\\?)\2(?=[ \t\u00A0]*(?:#|$))|(.*))/gm;
const REFERENCE = /\$\{(\w+)(?::?-([^}$]*))?\}/g;
const MAX_EXPANDED_CHARS = 100_000;

export interface DotEnv {
  values: Environment;
  /** By name, the variables that a value is made from. */
  references: Map<string, string[]>;
  /** Why a variable that the file names is left unset. */
  problems: string[];
}

/**
 * Takes `KEY=value` and `KEY: value`. Outside single quotes `${OTHER}` is filled in, from `outer` or an earlier line.
 * With no `outer`, a reference that the file cannot fill in by itself stays as it is written.
 */
export function parseDotEnv(text: string, outer?: Environment): DotEnv {
  const values = new Map<string, string>();
  const references = new Map<string, string[]>();
  const problems: string[] = [];
  for (const [, name = '', quote, quoted = '', bare = ''] of text.replaceAll('\r\n', '\n').matchAll(ASSIGNMENT)) {
    const used: string[] = [];
    let problem = /^\s*["'`“”‘’]/.test(bare)
      ? 'its quotation marks are not a plain pair around the whole value'
      : undefined;
    let added = 0;
    const plain =
      quote === '"'
        ? quoted.replaceAll('\\n', '\n').replaceAll('\\"', '"')
        : quote
          ? quoted
          : bare.split('#', 1)[0]!.trim();
    const fill = (reference: string, other: string, fallback?: string): string => {
      const known = outer && Object.hasOwn(outer, other) ? outer[other] : values.get(other);
      const value = outer ? known || (fallback ?? known) : known || reference;
      used.push(other);
      added += value?.length ?? 0;
      if (value === undefined) problem = `it needs ${other}, which neither the environment nor an earlier line sets`;
      if (added > MAX_EXPANDED_CHARS) problem = `it grows past ${MAX_EXPANDED_CHARS} characters`;
      return problem ? '' : value!;
    };
    values.set(name, quote && quote !== '"' ? plain : plain.replace(REFERENCE, fill));
    if (used.length > 0) references.set(name, used);
    if (!problem) continue;
    values.delete(name);
    problems.push(`.env leaves ${name} unset: ${problem}. Single quotes keep a value as it is written.`);
  }
  return { values: Object.fromEntries(values), references, problems };
}
