import { hash } from 'node:crypto';
import { lstatSync, readFileSync } from 'node:fs';
import type { Ignore } from 'ignore';
import { decode } from '#core/platform/storage/files.ts';
import { childPath, ignoreRules } from '../project/ignore-rules.ts';

const MAX_GITIGNORE_BYTES = 1024 * 1024;

/** Rules in gitignore syntax, as seen from one directory: `prefix` leads there from the rules' own folder. */
export interface Layer {
  text: string;
  /** Empty, or ending with `/`. */
  prefix: string;
}

/** Which of a directory's names were excluded, by a digest of the rules and the names. */
export type Exclusions = Record<string, number[]>;

/** The `.gitignore` files of a project, each read once. Keep one only for as long as one pass over the project. */
export class Gitignores {
  readonly #texts = new Map<string, string>();

  /** `place` is relative to `root`. */
  in(root: string, place: string, prefix = ''): Layer[] {
    const path = childPath(place, '.gitignore');
    const absolute = `${root}/${path}`;
    let text = this.#texts.get(absolute);
    if (text === undefined) {
      const stats = lstatSync(absolute, { throwIfNoEntry: false });
      if (stats && (!stats.isFile() || stats.size > MAX_GITIGNORE_BYTES)) {
        throw new Error(`"${path}" must be a regular file of at most 1 MiB.`);
      }
      text = stats ? decode(readFileSync(absolute)) : '';
      this.#texts.set(absolute, text);
    }
    return text === '' ? [] : [{ text, prefix }];
  }

  /** Deepest first. */
  above(root: string, place: string): Layer[] {
    const segments = place === '.' ? [] : place.split('/');
    const layers = segments.flatMap((_, depth) =>
      this.in(root, segments.slice(0, depth).join('/') || '.', `${segments.slice(depth).join('/')}/`),
    );
    return layers.reverse();
  }
}

/**
 * The indexes of the `names` (a directory's end with `/`) that the layers exclude; the first layer with a match decides.
 * Matching costs more than all else in a walk, so an answer is taken from `known` when rules and names are the same.
 */
export function excludedAmong(names: string[], layers: Layer[], known: Exclusions, found: Exclusions): number[] {
  if (layers.length === 0) return [];
  const digest = hash('sha256', JSON.stringify(layers) + names.join('\0'), 'base64url');
  return (found[digest] = known[digest] ?? match(names, layers));
}

/** The layers without rules such as `*` and `/gen/*`, which exclude whatever is in their directory. */
export function withoutCatchAlls(layers: Layer[]): Layer[] {
  const anyName = '\u0001';
  return layers.map(({ text, prefix }) => {
    if (match([anyName], [{ text, prefix }]).length === 0) return { text, prefix };
    const others = text.split('\n').filter((rule) => !ignoreRules(rule).ignores(prefix + anyName));
    return { text: others.join('\n'), prefix };
  });
}

function match(names: string[], layers: Layer[]): number[] {
  const matchers = layers.map((layer) => ({ rules: rulesForEntries(layer), prefix: layer.prefix }));
  return [...names.keys()].filter((index) => {
    for (const { rules, prefix } of matchers) {
      const { ignored, unignored } = rules.test(prefix + names[index]);
      if (ignored || unignored) return ignored;
    }
    return false;
  });
}

/**
 * The library excludes whatever lies in an excluded directory. The walk is in one only when a declaration or a deeper
 * rule put it there, and then each entry must be judged alone: otherwise none of them would be hashed.
 */
function rulesForEntries({ text, prefix }: Layer): Ignore {
  // A copy shares the compiled rules, but not the library's cache of every path that it was asked about.
  const rules = ignoreRules([]).add(compiled(text));
  if (prefix === '' || !rules.ignores(prefix)) return rules;
  const depths = prefix.split('/').slice(1);
  return rules.add(depths.map((_, depth) => `!/${'*/'.repeat(depth + 1)}`));
}

const compiledByText = new Map<string, Ignore>();

function compiled(text: string): Ignore {
  if (compiledByText.size > 256) compiledByText.clear();
  const rules = compiledByText.get(text) ?? ignoreRules(text);
  compiledByText.set(text, rules);
  return rules;
}
