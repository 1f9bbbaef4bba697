import { isAbsolute, posix, win32 } from 'node:path';
import { SignalboxError } from '#core/domain/basics/errors.ts';
import { isWithin } from '#core/domain/resources/paths.ts';
import type { Need, Workspace } from '../core.ts';
import type { Config } from './config.ts';

/** In a published copy: the last text of each workflow that is no longer published, as `<slug>.yaml`. */
export const REMOVED_WORKFLOWS = 'sessions/.removed';

/** A path of `signalbox.toml` as a path from the workspace's root, if it names something below that. */
export function insidePath(path: string): string | undefined {
  if (isAbsolute(path) || win32.isAbsolute(path) || path.startsWith('~')) return undefined;
  const plain = posix.normalize(path.replaceAll('\\', '/')).replace(/\/$/, '');
  return plain === '.' || isWithin(plain, '..') ? undefined : plain;
}

/** Whether a copy of a mount is as good as the mount: it is part of the folder, and nothing writes in it. */
export function isPublished({ mounts, watches }: Pick<Config, 'mounts' | 'watches'>, name: string): boolean {
  const path = insidePath(mounts[name]!.path);
  const changing = [...Object.values(mounts).filter(({ writable }) => writable), ...Object.values(watches)];
  const overlaps = ({ path: written }: { path: string }): boolean => {
    const other = insidePath(written);
    return other === undefined
      ? posix.normalize(`${written}/`) === './'
      : isWithin(path!, other) || isWithin(other, path!);
  };
  return path !== undefined && !changing.some(overlaps);
}

/** On several machines, only a worker that was started with it has it. */
export function has({ machine }: Workspace, need: Need): boolean {
  return machine?.has.includes(need) ?? true;
}

/** The folder on this machine's disk in which something that is never published is found. */
export function localRoot(workspace: Workspace, need: Need): string {
  if (has(workspace, need)) return workspace.ownRoot;
  throw new SignalboxError('elsewhere', `Only a worker that is started with "--has ${need}" can do this.`);
}
