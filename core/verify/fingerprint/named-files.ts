import { realpathSync, statSync } from 'node:fs';
import { join, posix, relative, resolve, sep } from 'node:path';
import { orNothing } from '#core/domain/basics/errors.ts';
import type { Artifact, Eval, Project } from '../declarations/model.ts';
import { parseOperand } from '../declarations/references.ts';
import { ignoreRules } from '../project/ignore-rules.ts';
import { artifactNamed, evalScope } from '../project/scope.ts';
import { digestOf } from './artifactsum.ts';
import { Gitignores } from './exclusions.ts';
import type { Fingerprints } from './fingerprinter.ts';
import { splitPaths } from './stamps.ts';

/**
 * The digests of the project's files that a runtime eval's command line names and that no fingerprint in its scope
 * covers, by their paths from its working folder. Nothing, if there are none.
 */
export function namedFilesOf(
  project: Project,
  evaluation: Eval,
  current: Fingerprints,
): Record<string, string> | undefined {
  const { profile, target } = evaluation;
  if (profile.kind !== 'runtime') return undefined;
  const owner = artifactNamed(project, target);
  const isHashed = (path: string): boolean =>
    evalScope(project, evaluation)
      .values()
      .some(({ name, folder }) =>
        splitPaths(current.get(name)?.snapshot?.paths).includes(posix.relative(folder, path)),
      );

  const args = profile.args.map((arg) => {
    const { prefix = '', name = '', path = '' } = parseOperand(arg) ?? {};
    return name ? prefix + join(project.root, artifactNamed(project, name).path, path) : arg;
  });
  const digests: [string, string][] = [];
  for (const { word, isOption } of wordsIn(/[/\\]/.test(profile.command) ? [profile.command, ...args] : args)) {
    const absolute = resolve(project.root, owner.folder, word);
    if (!absolute.startsWith(join(project.root, sep))) continue;
    const path = relative(project.root, absolute).replaceAll(sep, '/');
    const size = sizeOfFile(absolute);
    // As with `--report out.xml`, an ignored file after an option is one that the command writes.
    if (size === undefined || isHashed(path) || (isOption && isIgnored(project, owner, path))) continue;
    digests.push([posix.relative(owner.folder, path), digestOf(realpathSync.native(absolute), size)]);
  }
  return digests.length > 0 ? Object.fromEntries(digests) : undefined;
}

/** What may be a path: each argument, and each word of one, as in `--config=a.js` or `sh -c "node a.js > log"`. */
function wordsIn(args: string[]): { word: string; isOption: boolean }[] {
  return args.flatMap((arg, index) => {
    const parts = arg.replaceAll(/>\s*\S+/g, ' ').match(/(?:"[^"]*"|'[^']*'|[^\s;&|<="'])+/g) ?? [];
    const previous = args[index - 1];
    const value = /^-[\w-]+=(.*)/.exec(arg)?.[1];
    return [
      { word: value ?? arg, isOption: value !== undefined || isFlag(previous) },
      ...parts.map((part, place) => ({
        word: part.replace(/^(["'])(.*)\1$/, '$2'),
        isOption: isFlag(parts[place - 1] ?? previous),
      })),
    ];
  });
}

const isFlag = (word = ''): boolean => /^--?\w[\w-]*$/.test(word);

function sizeOfFile(path: string): number | undefined {
  // Most words are no path, and some cannot be one.
  const stats = orNothing(() => statSync(path, { throwIfNoEntry: false }));
  return stats?.isFile() ? stats.size : undefined;
}

function isIgnored({ root }: Project, { fingerprint, folder }: Artifact, path: string): boolean {
  const own = fingerprint.kind === 'artifactsum' ? fingerprint.ignore : undefined;
  if (own && ignoreRules(own).ignores(posix.relative(folder, path))) return true;
  // Seen as a directory, the file has all of its `.gitignore` files above it.
  return new Gitignores().above(root, path).some(({ text, prefix }) => ignoreRules(text).ignores(prefix.slice(0, -1)));
}
