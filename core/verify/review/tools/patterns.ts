import { RE2JS } from 're2js';
import { messageOf } from '#core/domain/basics/errors.ts';
import { toolError } from './output.ts';

// A model writes these patterns, so they go to an engine that takes linear time whatever they say.

export function regexMatcher(pattern: string, caseInsensitive = false): (text: string) => boolean {
  const compiled = compile(pattern, caseInsensitive ? RE2JS.CASE_INSENSITIVE : 0, 'regular expression');
  return (text) => compiled.test(text);
}

/** `*` and `?` stay within one folder, and `**` crosses folders. `[a-z]` and `{a,b}` work as in a shell. */
export function globMatcher(glob: string): (path: string) => boolean {
  let braces = 0;
  const source = glob.replace(/^\.\//, '').replaceAll(/\*\*\/|\*\*|\[[^\]]+\]|[^]/gu, (token) => {
    if (token === '**/') return '(?:.*/)?';
    if (token === '**') return '.*';
    if (token === '*') return '[^/]*';
    if (token === '?') return '[^/]';
    if (token.length > 2) return token.replace(/^\[!/, '[^');
    if (token === '{' && ++braces) return '(?:';
    if (token === '}' && braces > 0 && braces--) return ')';
    return token === ',' && braces > 0 ? '|' : RE2JS.quote(token);
  });
  const compiled = compile(source, RE2JS.DOTALL, 'glob');
  return (path) => compiled.testExact(path);
}

function compile(source: string, flags: number, what: string): RE2JS {
  try {
    return RE2JS.compile(source, flags);
  } catch (error) {
    throw toolError(`The pattern is not a valid ${what}: ${messageOf(error)}`);
  }
}
