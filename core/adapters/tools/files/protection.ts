import { existsSync, readlinkSync, lstatSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { tolerating } from '#core/domain/basics/errors.ts';
import { fold, foldPath, isWithin } from '#core/domain/resources/paths.ts';
import type { PathAccess } from '#core/domain/resources/resources.ts';
import { namesIn } from '#core/platform/storage/files.ts';
import { descriptionFilesOf } from '#core/workspace/config/config.ts';
import type { Workspace } from '#core/workspace/core.ts';

const RULES = ['.mcp.json', 'signalbox.toml', 'workflows', 'skills', 'AGENTS.md', '.platform'];
const VERIFICATION_FILE = /(\.artf|^\.artfignore|^\.gitignore)$/;

/** The places that no agent may even read, as folded real paths. Plain data, so that a worker can have it. */
export interface Secrets {
  root: string;
  /** The state directory. The sample workspace may lie inside it. */
  home: string;
  /** `sessions/`, and wherever the workspace's `.env*` files lead. */
  places: string[];
}

/** The folder on a worker's own disk has its `.env`, and may be the one that is published next. */
function rootsOf({ root, machine }: Workspace): string[] {
  return machine ? [root, machine.root] : [root];
}

export function secretsOf(workspace: Workspace): Secrets {
  const { root, core } = workspace;
  const places = rootsOf(workspace).flatMap((folder) => {
    // A worker may be started in a folder that it cannot list.
    const listed = tolerating(() => namesIn(folder)) ?? ['.env'];
    const names = ['sessions', ...listed.filter((name) => isEnvFile(fold(name)))];
    return names.map((name) => folded(realPathOf(join(folder, name))));
  });
  return { root: folded(root), home: folded(realPathOf(core.home)), places };
}

/** Whether a walk must pass over this entry of a folder that is itself no secret. */
export function isSecretEntry({ home, places }: Secrets, realPath: string, name: string): boolean {
  const path = folded(realPath);
  return isEnvFile(fold(name)) || path === home || places.includes(path) || holdsSessions(realPath);
}

/**
 * Why no grant lets an agent use `path`, an absolute path on this machine, in this way. It is judged by its real
 * path, in any letter case. `wholeFolder` is for a tool that may reach everything below a folder that it is given.
 */
export function protectionOf(
  workspace: Workspace,
  path: string,
  access: PathAccess,
  { wholeFolder = false, known = placesOf(workspace) } = {},
): string | undefined {
  const realPath = realPathOf(path);
  const real = folded(realPath);
  const { root, home, places } = known;
  const inWorkspace = isWithin(real, root);
  const names = (inWorkspace ? real.slice(root.length) : real).split('/');
  const reaches = (place: string): boolean => isWithin(real, place) || (wholeFolder && isWithin(place, real));

  const isOwnFolder = inWorkspace && root !== home && isWithin(root, home);
  if (names.some(isEnvFile) || places.some(reaches) || isInSessions(realPath) || (reaches(home) && !isOwnFolder)) {
    return "no agent may reach .env files, stored sessions or Signalbox's own state";
  }
  if (access !== 'write' && access !== 'remove') return undefined;
  const isVerification = (inWorkspace || workspace.machine) && names.some((name) => VERIFICATION_FILE.test(name));
  if (isVerification || names.includes('.git') || known.rules().some(reaches)) {
    return "no agent may change the workspace's own rules and settings";
  }
  return undefined;
}

/** What `protectionOf` looks up on disk, for a caller with many paths to look up once. */
export function placesOf(workspace: Workspace): Secrets & { rules: () => string[] } {
  let rules: string[] | undefined;
  return { ...secretsOf(workspace), rules: () => (rules ??= rulesOf(workspace)) };
}

/** Where the rules really are: any of them, and any one workflow or skill, may be a link. */
function rulesOf(workspace: Workspace): string[] {
  return rootsOf(workspace).flatMap((root) => rulesIn(workspace, root));
}

function rulesIn(workspace: Workspace, root: string): string[] {
  const members = ['workflows', 'skills'].flatMap((folder) =>
    namesIn(join(root, folder)).map((name) => join(folder, name)),
  );
  return [...RULES, ...members, ...descriptionFilesOf(workspace)].map((name) =>
    folded(realPathOf(resolve(root, name))),
  );
}

/** The real path of something that need not exist yet, or of what a dangling link would create. */
export function realPathOf(path: string, linksLeft = 40): string {
  if (existsSync(path)) return realpathSync.native(path);
  const parent = dirname(path);
  if (parent === path) return path;
  const folder = realPathOf(parent, linksLeft);
  const real = join(folder, basename(path));
  const isLink =
    existsSync(folder) &&
    statSync(folder).isDirectory() &&
    lstatSync(real, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink && linksLeft > 0 ? realPathOf(resolve(folder, readlinkSync(real)), linksLeft - 1) : real;
}

function folded(realPath: string): string {
  return foldPath(realPath.replace(/^(\w):/, '$1').replaceAll(sep, '/')).replace(/\/$/, '');
}

/** The `sessions/` of any workspace, which a wide mount may take in. */
function holdsSessions(folder: string): boolean {
  return fold(basename(folder)) === 'sessions' && existsSync(join(folder, '.journal'));
}

function isInSessions(path: string): boolean {
  return holdsSessions(path) || (dirname(path) !== path && isInSessions(dirname(path)));
}

function isEnvFile(name: string): boolean {
  return name.startsWith('.env');
}
