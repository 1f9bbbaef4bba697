import { lstatSync, realpathSync } from 'node:fs';
import { isAbsolute, join, posix } from 'node:path';
import { codeOf, SignalboxError } from '#core/domain/basics/errors.ts';
import { didYouMean } from '#core/domain/basics/suggest.ts';
import type { Artifact, Eval, Project } from '../declarations/model.ts';
import { isLogicalPath, parseOperand } from '../declarations/references.ts';

// Whatever is refused here throws a `SignalboxError` whose message holds no absolute path, so a model may read it.

/** What a command or tool may be pointed at, by name. */
export type ArtifactScope = Map<string, Artifact>;
type Artifacts = Pick<Project, 'root' | 'artifacts'>;

export interface ResolvedPath {
  /** The Artifact that owns it: the starting one, or the deepest child on the way. */
  artifact: Artifact;
  /** Relative to that Artifact's folder; empty for the Artifact itself. */
  path: string;
  absolute: string;
}

export function artifactNamed({ artifacts }: Pick<Project, 'artifacts'>, name: string): Artifact {
  const artifact = artifacts.get(name);
  if (artifact) return artifact;
  throw new SignalboxError(
    'unknown-artifact',
    `There is no Artifact named "${name}".${didYouMean(name, artifacts.keys())}`,
  );
}

export function evalNamed({ evals }: Project, id: string): Eval {
  const evaluation = evals.get(id);
  if (evaluation) return evaluation;
  throw new SignalboxError('unknown-eval', `There is no eval named "${id}".${didYouMean(id, evals.keys())}`);
}

/** The named Artifacts and all their descendants. */
export function scopeOf(project: Pick<Project, 'artifacts'>, names: Iterable<string>): ArtifactScope {
  const scope: ArtifactScope = new Map();
  for (const name of names) scope.set(name, artifactNamed(project, name));
  for (const artifact of scope.values()) {
    for (const child of artifact.children.values()) scope.set(child, artifactNamed(project, child));
  }
  return scope;
}

/** An eval's target, which comes first, the Artifacts that it references, and all their descendants. */
export function evalScope(project: Artifacts, { target, inputs }: Eval): ArtifactScope {
  return scopeOf(project, [target, ...inputs]);
}

/** The Artifacts that a model has no tool for: neither their own, nor one of a folder that holds them. */
export function unreadableIn(scope: ArtifactScope): string[] {
  const withTools = [...scope.values()].filter(({ agentTools }) => Object.keys(agentTools).length > 0);
  const readable = scopeOf(
    { artifacts: scope },
    withTools.map(({ name }) => name),
  );
  return [...scope.keys()].filter((name) => !readable.has(name)).sort();
}

/** Each input of an Agent eval that its model has no tool to read, with the declaration that the eval is `in`. */
export function unreadableInputs(project: Project): (Pick<Artifact, 'declaration' | 'kind'> & { in: string })[] {
  const reviews = [...project.evals.values()].filter(({ profile }) => profile.kind === 'agent');
  return reviews.flatMap((evaluation) =>
    unreadableIn(evalScope(project, evaluation))
      .filter((name) => evaluation.inputs.includes(name))
      .map((name) => {
        const { declaration, kind } = artifactNamed(project, name);
        return { declaration, kind, in: artifactNamed(project, evaluation.target).declaration };
      }),
  );
}

/** Where an Artifact's commands run. */
export function workingDirectory(project: Artifacts, artifact: Artifact): string {
  return join(project.root, artifact.folder);
}

/**
 * Follows a logical path from an Artifact into its children, without touching the disk. `''` and `'.'` mean the
 * Artifact itself. In a file Artifact the only other path is the file's name.
 */
export function resolvePath(project: Artifacts, from: Artifact, path: string): ResolvedPath {
  if (path === '' || path === '.') return { artifact: from, path: '', absolute: join(project.root, from.path) };
  requireLogical(path);
  if (from.kind !== 'folder' && (from.kind === 'graph' || path !== posix.basename(from.path))) {
    throw new SignalboxError('bad-path', `"${path}" is not part of the ${from.kind} Artifact "${from.name}".`);
  }
  let artifact = from;
  let rest = '';
  for (const segment of path.split('/')) {
    rest = rest === '' ? segment : `${rest}/${segment}`;
    const child = artifact.children.get(rest);
    if (child !== undefined) [artifact, rest] = [artifactNamed(project, child), ''];
  }
  return { artifact, path: rest, absolute: join(project.root, from.folder, path) };
}

/** As `resolvePath`, for a file or directory that exists, spelled as on disk, with no link on the way. */
export function resolveInput(
  project: Artifacts,
  from: Artifact,
  path: string,
): ResolvedPath & { type: 'file' | 'directory' } {
  const resolved = resolvePath(project, from, path);
  return {
    ...resolved,
    type: inspect(project.root, resolved.path === '' ? resolved.artifact.path : posix.join(from.folder, path)),
  };
}

/** What is at `path` below `root`, which is a real path. Refuses links, special files and other spellings. */
export function inspect(root: string, path: string): 'file' | 'directory' {
  const absolute = join(root, path);
  let real: string;
  try {
    real = realpathSync.native(absolute);
  } catch (error) {
    const missing = ['ENOENT', 'ENOTDIR'].includes(codeOf(error) ?? '');
    throw new SignalboxError(
      'bad-path',
      `"${path}" ${missing ? 'does not exist' : `cannot be read (${codeOf(error)})`}.`,
    );
  }
  if (real !== absolute) {
    throw new SignalboxError('bad-path', `"${path}" goes through a symbolic link, or is spelled differently on disk.`);
  }
  const stats = lstatSync(absolute);
  if (stats.isDirectory()) return 'directory';
  if (stats.isFile()) return 'file';
  throw new SignalboxError('bad-path', `"${path}" is neither a regular file nor a folder.`);
}

/** Throws unless the target of every file Artifact among these is still a regular file. */
export function checkFileTargets(
  project: Pick<Project, 'root'>,
  artifacts: Iterable<Pick<Artifact, 'kind' | 'path'>>,
): void {
  for (const { kind, path } of artifacts) {
    if (kind === 'file' && inspect(project.root, path) !== 'file') {
      throw new SignalboxError('bad-path', `"${path}" is a folder, but a file Artifact needs a regular file.`);
    }
  }
}

/**
 * Replaces each operand with the absolute path of an existing input, and leaves other arguments as they are.
 * For a Human tool, pass the declaring Artifact as `self`: `{artifactPath}` stands for it.
 */
export function resolveArgv(
  project: Artifacts,
  scope: ArtifactScope,
  args: readonly string[],
  self?: Artifact,
): string[] {
  return args.map((arg) => {
    const operand = parseOperand(arg);
    if (!operand) return arg;
    const artifact = self && operand.name === 'artifactPath' ? self : scope.get(operand.name);
    if (!artifact)
      throw new SignalboxError('out-of-scope', `The Artifact "${operand.name}" is outside this eval's scope.`);
    return operand.prefix + resolveInput(project, artifact, operand.path).absolute;
  });
}

/** A bare or absolute command as it is; a relative one as a file below the Artifact's working directory. */
export function resolveCommand(project: Artifacts, owner: Artifact, command: string): string {
  if (isAbsolute(command) || !/[/\\]/.test(command)) return command;
  const relative = command.replace(/^\.\//, '');
  requireLogical(relative);
  const path = posix.join(owner.folder, relative);
  if (inspect(project.root, path) !== 'file')
    throw new SignalboxError('bad-path', `"${path}" is a folder, not a program.`);
  return join(project.root, path);
}

function requireLogical(path: string): void {
  if (isLogicalPath(path)) return;
  throw new SignalboxError(
    'bad-path',
    `${JSON.stringify(path.slice(0, 200))} is not a logical path. Use a relative one with "/" between its parts, and no "..", ":" or "\\".`,
  );
}
